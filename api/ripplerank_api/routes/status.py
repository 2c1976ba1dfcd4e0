"""How the service is doing: status, boards, probes and metrics."""

from typing import Any, Literal, get_args

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from pydantic import BaseModel

from ripplerank.catalog import DEFAULT_BOARD, Catalog
from ripplerank.parameters import TEMPORAL_MODELS
from ripplerank.snapshot import State, Status
from ripplerank.times import format_time
from ripplerank_api.access import BEARER, Right
from ripplerank_api.context import Context
from ripplerank_api.metrics import BoardMetrics
from ripplerank_api.reader import View


class BoardStatus(BaseModel):
    name: str
    served_as: list[str]
    state: State | Literal["waiting"]
    reason: str | None
    as_of: str | None
    version: int
    stale_seconds: int | None
    complete_since: str | None
    lag: int | None
    events_per_second: float
    delay_seconds: float
    stored_bytes: int
    history_steps: int
    history_pending: int
    counts: dict[str, int | float]
    parameters: dict[str, Any]


class Boards(BaseModel):
    boards: list[BoardStatus]


class ServiceStatus(Boards):
    store_reachable: bool
    writable: bool
    models: list[str]
    rights: list[Right]  # of whoever asked


def describe(view: View, catalog: Catalog) -> BoardStatus:
    status = view.status or Status(state="catching_up", heartbeat=0)
    return BoardStatus(
        name=view.spec.name,
        served_as=sorted(catalog.names_of(view.spec.name)),
        state=status.state if view.status else "waiting",
        reason=status.reason,
        as_of=format_time(status.clock),
        version=status.version,
        stale_seconds=view.stale_seconds,
        complete_since=format_time(status.complete_since),
        lag=status.lag,
        events_per_second=status.rate,
        delay_seconds=status.delay,
        stored_bytes=status.stored_bytes,
        history_steps=len(view.past.times),
        history_pending=len(view.past.timeline.missing),
        counts=msgspec.structs.asdict(status.counts),
        parameters=view.spec.parameters.describe(),
    )


def add_routes(router: APIRouter, context: Context) -> None:
    reader = context.reader
    registry = CollectorRegistry()
    registry.register(BoardMetrics(reader))

    @router.get("/v1/boards", openapi_extra=BEARER)
    async def boards(request: Request) -> Boards:
        """Every board, with its parameters and its state."""
        context.access.require(request, "read")
        return Boards(boards=[describe(view, reader.catalog) for view in reader.views.values()])

    @router.get("/v1/status", openapi_extra=BEARER)
    async def status(request: Request, board: str | None = None) -> ServiceStatus:
        """Lag, staleness and counts, of every board or of the one that `board` reads."""
        found = (await boards(request)).boards
        if board is not None and not (found := [one for one in found if board in one.served_as]):
            raise HTTPException(404, f"there is no board {board!r}")
        return ServiceStatus(
            boards=found,
            store_reachable=not reader.trouble,
            writable=context.gateway is not None,
            models=list(TEMPORAL_MODELS),
            rights=[right for right in get_args(Right) if context.access.allows(request, right)],
        )

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        """The process answers."""
        return {"status": "ok"}

    @router.get("/readyz")
    async def readyz() -> dict[str, str]:
        """The default board has rankings to serve, even if they are stale, and has caught up."""
        try:
            _, board, _ = reader.published(DEFAULT_BOARD)
        except HTTPException:
            # Probes need no token, so they give no reasons.
            raise HTTPException(503, "no rankings to serve: see /v1/status") from None
        if board.state == "catching_up":
            raise HTTPException(503, "catching up")
        return {"status": "ready"}

    @router.get("/metrics", response_class=PlainTextResponse, openapi_extra=BEARER)
    async def metrics(request: Request) -> Response:
        """For Prometheus."""
        context.access.require(request, "read")
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
