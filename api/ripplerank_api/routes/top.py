"""The top lists."""

import hashlib
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Query, Request, Response
from typing_extensions import TypedDict

from ripplerank.catalog import DEFAULT_BOARD
from ripplerank.parameters import DEFAULT_MODEL, MODELS
from ripplerank.rankings import MAX_K, Row
from ripplerank.snapshot import State
from ripplerank.times import format_time
from ripplerank_api.access import BEARER
from ripplerank_api.context import Context

_CACHED_ANSWERS = 256


class Top(TypedDict):
    board: str
    as_of: str | None
    version: int
    model: str
    state: State
    stale_seconds: int | None
    complete_since: str | None
    note: str | None
    results: list[Row]


def add_routes(router: APIRouter, context: Context) -> None:
    @router.get(
        "/v1/top/{ranking}",
        response_model=Top,
        responses={304: {"description": "The list is as `If-None-Match` has it"}},
        openapi_extra=BEARER,
    )
    async def top(
        request: Request,
        ranking: Literal["viral-users", "viral-items", "susceptible-users"],
        k: Annotated[int, Query(ge=1, le=MAX_K)] = 10,
        model: Annotated[str, Query(json_schema_extra={"enum": list(MODELS)})] = DEFAULT_MODEL,
        board: str = DEFAULT_BOARD,
    ) -> Response:
        """The best `k` of a list, from the board's latest snapshot."""
        context.access.require(request, "susceptible" if ranking == "susceptible-users" else "read")
        view, status, snapshot = context.reader.published(board)
        question = (ranking, k, model, stale := view.stale_seconds)
        if question not in view.answers:
            found = snapshot.models[view.spec.parameters.temporal_twin(model)]
            empty = not status.counts.live_instances
            body = msgspec.json.encode(
                Top(
                    board=view.spec.name,
                    as_of=format_time(found.as_of),
                    version=snapshot.version,
                    model=model,
                    state=status.state,
                    stale_seconds=stale,
                    complete_since=format_time(status.complete_since),
                    note=status.counts.why_empty() if empty else None,
                    results=found.lists[ranking.replace("-", "_")].rows(k),
                )
            )
            if len(view.answers) >= _CACHED_ANSWERS:
                view.answers.clear()
            view.answers[question] = body, f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'
        body, tag = view.answers[question]
        headers = {"ETag": tag, "Cache-Control": "private, no-cache"}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(body, headers=headers, media_type="application/json")
