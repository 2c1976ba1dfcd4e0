"""Who is viral, who is susceptible and what is spreading, in a stream of posts and reposts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ripplerank.errors import RipplerankError
    from ripplerank.library import Board, score
    from ripplerank.models.library import fit
    from ripplerank.models.saved import load, save

__all__ = ["Board", "RipplerankError", "fit", "load", "save", "score"]

# Loaded on first use: numba and Arrow take half a second, which `--help` should not pay.
_HOMES = {"Board": "library", "score": "library", "RipplerankError": "errors"}
_HOMES |= {"fit": "models.library", "load": "models.saved", "save": "models.saved"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ripplerank' has no attribute {name!r}")
    return getattr(import_module(f"ripplerank.{_HOMES[name]}"), name)
