"""Who is viral, who is susceptible and what is spreading, in a stream of posts and reposts."""

# Loaded on first use: numba and Arrow take half a second, which `--help` should not pay.
lazy from ripplerank.errors import RipplerankError
lazy from ripplerank.library import Board, score
lazy from ripplerank.models.library import fit
lazy from ripplerank.models.saved import load, save

__all__ = ["Board", "RipplerankError", "fit", "load", "save", "score"]
