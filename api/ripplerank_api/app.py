"""The FastAPI application, and the server that runs it."""

import pkgutil
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module, metadata

import uvicorn
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from ripplerank.errors import InputError
from ripplerank_api import problems, routes
from ripplerank_api.context import Context
from ripplerank_api.parsed import ParsedOnce


def create_app(context: Context) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        context.reader.start()
        yield
        context.reader.stop()

    app = FastAPI(
        title="ripplerank",
        version=metadata.version("ripplerank"),
        summary="Viral users, viral items and susceptible users, live.",
        lifespan=lifespan,
        responses=problems.RESPONSES,
        docs_url=None,  # both pages would load scripts from other hosts
        redoc_url=None,
    )
    problems.install(app)
    app.add_middleware(ParsedOnce)
    if context.access.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=context.access.cors_origins,
            allow_methods=["GET"],
            allow_headers=["Authorization", "If-None-Match", "Last-Event-ID"],
            expose_headers=["ETag", "Retry-After"],
        )
    for module in pkgutil.iter_modules(routes.__path__):
        import_module(f"{routes.__name__}.{module.name}").add_routes(app.router, context)
    schemes = {"token": {"type": "http", "scheme": "bearer"}}
    app.openapi().setdefault("components", {})["securitySchemes"] = schemes
    return app


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything slow, so that a taken port is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise InputError(
            f"cannot listen on {host}:{port}: {cause}; --port chooses another"
        ) from error


class _Server(uvicorn.Server):
    def __init__(self, context: Context) -> None:
        app = create_app(context)
        options = {"log_config": None, "access_log": False, "proxy_headers": False}
        super().__init__(uvicorn.Config(app, timeout_graceful_shutdown=10, **options))  # type: ignore[arg-type]
        self._stopping, self._closing = context.stopping, context.closing

    async def on_tick(self, counter: int) -> bool:
        if await super().on_tick(counter) or self._stopping.is_set():
            self._closing.set()
        return self._closing.is_set()

    def handle_exit(self, sig: int, frame: object) -> None:
        # Uvicorn would raise the signal again after stopping, before the caller could commit.
        self.force_exit = self.should_exit
        self.should_exit = True


def serve(context: Context, listener: socket.socket) -> None:
    """Answer requests until a signal comes or `context.stopping` is set."""
    _Server(context).run([listener])
