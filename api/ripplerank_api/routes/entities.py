"""Single users and items, and finding them. The scorer is asked, through the store."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from typing_extensions import TypedDict

from ripplerank.catalog import DEFAULT_BOARD
from ripplerank.entities import ROLES, Explanation, Matches, Question
from ripplerank.events.batch import MAX_NAME_BYTES
from ripplerank.events.items import item_key, kind_of
from ripplerank.parameters import DEFAULT_MODEL, LISTS
from ripplerank.times import format_time
from ripplerank_api import graphml
from ripplerank_api.access import BEARER
from ripplerank_api.answers import NOT_MODIFIED, cached, respond
from ripplerank_api.communities import Interest, Placement, interests_of, placement_of
from ripplerank_api.context import Context
from ripplerank_api.questions import ask
from ripplerank_api.reader import View
from ripplerank_api.routes.top import Model

Id = Annotated[str, Path(min_length=1, max_length=MAX_NAME_BYTES)]
Format = Literal["json", "graphml"]

_ROUTE: dict[str, Any] = {
    "responses": NOT_MODIFIED | {200: {"content": {graphml.MEDIA_TYPE: {}}}},
    "openapi_extra": BEARER,
}


class Series(TypedDict):
    """Null where it was not in the top 100."""

    score: list[float | None]
    rank: list[int | None]


class EntityHistory(TypedDict):
    model: str
    times: list[str]
    roles: dict[str, Series]


class Entity(Explanation):
    board: str
    version: int
    withheld: bool  # who reposts what is left out: it needs the right to the susceptible list
    history: EntityHistory
    community: Placement | None  # users only, as the next is
    interests: list[Interest]


def add_routes(router: APIRouter, context: Context) -> None:
    reader = context.reader

    async def answer(
        view: View, key: tuple[object, ...], make: Callable[[], bytes]
    ) -> tuple[bytes, str]:
        return await cached(view, (*key, reader.versions), make, context.askers)

    def describe(view: View, question: Question, model: str) -> Entity:
        assert view.snapshot
        id, is_item = question.text, question.about == "item"
        twin = view.spec.parameters.temporal_twin(model)
        hidden = reader.catalog.excluded("item" if is_item else "user")
        roles = ["item"] if is_item else ["author", "reposter"][: 1 + question.trusted]
        past: dict[str, Series] = {}
        for role, name in zip(ROLES, LISTS, strict=True):
            if role in roles:
                score, rank = view.past.series(name, twin, id, hidden)
                past |= {str(role): Series(score=score, rank=rank)} if any(rank) else {}
        live: Explanation | None = msgspec.json.decode(ask(context, view, question))
        if id in hidden or not (live or past):
            raise HTTPException(404, f"no {question.about} {id!r} is live or in the history")
        return Entity(
            **(live or _departed(id, kind_of(id) if is_item else "user")),
            board=view.spec.name,
            version=view.snapshot.version,
            community=None if is_item else placement_of(context, id),
            interests=[] if is_item else interests_of(context, id),
            withheld=not question.trusted,
            history=EntityHistory(
                model=model, times=[format_time(time) for time in view.past.times], roles=past
            ),
        )

    async def entity(
        request: Request, about: Literal["user", "item"], id: str, *choices: str
    ) -> Response:
        board, model, format = choices
        context.access.require(request, "susceptible" if format == "graphml" else "read")
        view, _, _ = reader.published(board)
        question = Question(about, id, context.access.allows(request, "susceptible"))

        def make() -> bytes:
            found = describe(view, question, model)
            return (
                msgspec.json.encode(found)
                if format == "json"
                else graphml.as_graphml(found["spread"])
            )

        body = await answer(view, (question, model, format), make)
        if format == "graphml":
            return respond(request, body, graphml.MEDIA_TYPE, "spread.graphml")
        return respond(request, body)

    @router.get("/v1/users/{id:path}", response_model=Entity, **_ROUTE)
    async def user(
        request: Request,
        id: Id,
        board: str = DEFAULT_BOARD,
        model: Model = DEFAULT_MODEL,
        format: Format = "json",
    ) -> Response:
        """A user's scores under every model, what they are made of, and her history under one."""
        return await entity(request, "user", id, board, model, format)

    @router.get("/v1/items/{id:path}", response_model=Entity, **_ROUTE)
    async def item(
        request: Request,
        id: Id,
        board: str = DEFAULT_BOARD,
        model: Model = DEFAULT_MODEL,
        format: Format = "json",
    ) -> Response:
        """The same for an item, in any spelling."""
        return await entity(request, "item", item_key(id), board, model, format)

    @router.get("/v1/search", response_model=Matches, responses=NOT_MODIFIED, openapi_extra=BEARER)
    async def search(
        request: Request,
        q: Annotated[str, Query(min_length=1, max_length=200)],
        board: str = DEFAULT_BOARD,
    ) -> Response:
        """The ten heaviest live users and items whose id or name holds `q`, in any case."""
        context.access.require(request, "read")
        view, _, _ = reader.published(board)
        question = Question("search", q, context.access.allows(request, "susceptible"))
        return respond(
            request, await answer(view, (question,), lambda: ask(context, view, question))
        )


def _departed(id: str, kind: str) -> Explanation:
    return Explanation(
        id=id,
        name=id,
        kind=kind,
        as_of=None,
        first_seen=None,
        last_seen=None,
        roles={},
        spread=[],
        spread_by_community=[],
        examples=[],
    )
