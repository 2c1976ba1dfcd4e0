"""The published fits, as routes reach them. No model is imported until it is asked for."""

from functools import cache

from fastapi import HTTPException

from ripplerank.decisions import Decisions
from ripplerank.store import Store
from ripplerank_api.context import Context
lazy from ripplerank.models.base import Fitted
lazy from ripplerank.models.published import Published


def published(context: Context) -> Published:
    return _published(context.reader.store, context.gateway.decisions if context.gateway else None)


@cache
def _published(store: Store, decisions: Decisions | None) -> Published:
    return Published(store, decisions)


def fitted(context: Context, name: str) -> Fitted:
    """The published fit, without erased or excluded accounts. Blocks, and may raise 404."""
    found = published(context).get(name, context.reader.catalog)
    if found is None:
        raise HTTPException(404, f"no fit of {name!r} is published: see `ripplerank fit --help`")
    return found
