"""Fitted models (docs/fitted.md). Each is a folder here whose `model.py` defines `MODEL`."""

from importlib import import_module
from pathlib import Path

from ripplerank.errors import InputError
lazy from ripplerank.models.base import Fitted


def names() -> list[str]:
    """The models that there are. This imports none of them."""
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/model.py"))


def model_named(name: str) -> type[Fitted]:
    if name not in names():
        raise InputError(f"there is no fitted model {name!r}: choose from {', '.join(names())}")
    model: type[Fitted] = import_module(f"{__name__}.{name}.model").MODEL
    return model
