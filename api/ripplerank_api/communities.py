"""What the published communities and realms add to the live answers. Every function blocks."""

from typing import Any

import msgspec
from typing_extensions import TypedDict

from ripplerank.entities import Question
from ripplerank.errors import InputError, StateError
from ripplerank.fits import COMMUNITIES, REALMS
from ripplerank.snapshot import Ranking
from ripplerank_api import fits
from ripplerank_api.context import Context
from ripplerank_api.questions import ask
from ripplerank_api.reader import View
lazy from ripplerank.models.base import Fitted


class Placement(TypedDict):
    name: str
    confidence: float
    placed_by: str


class Interest(TypedDict):
    topic: str
    share: float


def names_of(fitted: Fitted) -> list[str]:
    return list(map(str, fitted.arrays["names"]))


def require_community(context: Context, community: str) -> None:
    if community not in (names := names_of(fits.fitted(context, COMMUNITIES))):
        raise InputError(f"there is no community {community!r}; there are: {', '.join(names)}")


def ranking_of(context: Context, view: View, name: str, model: str, community: str) -> Ranking:
    """One list for one community. The snapshot ends at 1,000 places, so the scorer is asked."""
    require_community(context, community)
    question = Question("community", community, True, ranking=name, model=model)
    return msgspec.json.decode(ask(context, view, question), type=Ranking)


def placement_of(context: Context, user: str) -> Placement | None:
    for name, confidence, basis in _rows(context, COMMUNITIES, user, "Community"):
        return Placement(name=name, confidence=confidence, placed_by=basis)
    return None


def interests_of(context: Context, user: str) -> list[Interest]:
    """Those that are the user's own, if realms are published, and else all that she posts about."""
    rows = _rows(context, REALMS, user, "Personal interests")
    rows = rows or _rows(context, COMMUNITIES, user, "Interests")
    return [Interest(topic=topic, share=share) for topic, share in rows]


def _rows(context: Context, model: str, user: str, title: str) -> list[Any]:
    if not context.reader.fit_versions[model]:
        return []
    try:
        tables = fits.fitted(context, model).about_user(user)
    except StateError:  # /v1/models says why; the live scores do not depend on it
        return []
    return next((table.rows for table in tables if table.title == title), [])
