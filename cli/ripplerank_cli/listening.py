"""The settings of the REST service, shared by `serve` and `api`."""

import logging
import socket
import threading
from typing import Any

import click

from ripplerank_cli import logs
from ripplerank_cli.settings import Decorator, setting, several
lazy from ripplerank.gateway import Gateway
lazy from ripplerank.store import Store
lazy from ripplerank_api import app
lazy from ripplerank_api.access import Access
lazy from ripplerank_api.app import listen
lazy from ripplerank_api.context import Context
lazy from ripplerank_api.reader import Reader

_ACCESS = ("host", "read_token", "write_token", "admin_token", "public_read", "public_susceptible")

options: Decorator[Any] = several(
    setting(
        "--host",
        "Any but loopback needs a token or --public-read.",
        default="127.0.0.1",
        metavar="H",
    ),
    setting(
        "--port", "0 takes any free one.", type=click.IntRange(0, 65535), default=8000, metavar="P"
    ),
    setting("--read-token", "Lets its bearer read.", metavar="SECRET"),
    setting("--write-token", "Lets its bearer send events.", metavar="SECRET"),
    setting("--admin-token", "Lets its bearer do everything.", metavar="SECRET"),
    setting("--public-read", "Let anyone read, except about susceptible users.", is_flag=True),
    setting("--public-susceptible", "With --public-read, that too.", is_flag=True),
    setting("--cors-origins", "Let pages of these origins read: a list, or *.", metavar="URLS"),
    logs.option,
)


def bind(options: dict[str, Any]) -> tuple[Access, socket.socket]:
    """Check the rules and take the port, before anything else is touched."""
    origins = tuple((options["cors_origins"] or "").replace(",", " ").split())
    access = Access(**{name: options[name] for name in _ACCESS}, cors_origins=origins)
    listener = listen(options["host"], options["port"])
    logs.configure(options["log_format"])
    return access, listener


def serve(
    bound: tuple[Access, socket.socket],
    store: Store,
    gateway: Gateway | None,
    stopping: threading.Event,
) -> None:
    access, listener = bound
    host, port = listener.getsockname()[:2]
    address = f"[{host}]" if ":" in host else host
    logging.getLogger("ripplerank").info("listening on http://%s:%d", address, port)
    app.serve(Context(Reader(store), access, gateway, stopping), listener)
