"""Logs go to stderr: as plain lines, or as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

import click

from ripplerank_cli import settings

option: settings.Decorator[Any] = settings.setting(
    "--log-format", "How to write logs.", type=click.Choice(["text", "json"]), default="text"
)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


_FORMATTERS = {
    "plain": logging.Formatter("%(message)s"),
    "text": logging.Formatter("%(asctime)s %(levelname)s %(message)s"),
    "json": _Json(),
}


def configure(style: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_FORMATTERS[style])
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("ripplerank").setLevel(logging.INFO)
    logging.captureWarnings(True)
