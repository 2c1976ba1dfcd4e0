"""The top lists, now and in the past."""

from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Query, Request, Response
from typing_extensions import TypedDict

from ripplerank.catalog import DEFAULT_BOARD
from ripplerank.exports import as_csv
from ripplerank.parameters import DEFAULT_MODEL, MODELS
from ripplerank.rankings import ITEM_LISTS, MAX_K, flat
from ripplerank.snapshot import HISTORY_DEPTH
from ripplerank.times import SECOND, format_time, parse_time
from ripplerank_api.access import BEARER, Right
from ripplerank_api.answers import NOT_MODIFIED, cached, respond
from ripplerank_api.context import Context
from ripplerank_api.listing import ItemKind, ListName, Top, Wanted, page
from ripplerank_api.parsed import keep
from ripplerank_api.reader import View

Places = Annotated[int, Query(ge=1, le=MAX_K)]
Model = Annotated[str, Query(json_schema_extra={"enum": list(MODELS)})]
Community = Annotated[str | None, Query(description="Only this one of `/v1/communities`")]

_COLUMNS = ("rank", "id", "name", "score", "weight", "reach", "change")
_MORE_COLUMNS = {"rising": ("baseline",), "suspicious": ("members",)}


class History(TypedDict):
    board: str
    step_seconds: float
    depth: int
    pending: int  # steps that are still being worked out
    times: list[str]


def right_to(ranking: ListName) -> Right:
    return "susceptible" if ranking == "susceptible-users" else "read"


async def listed(
    context: Context, view: View, wanted: Wanted, format: str = "json"
) -> tuple[bytes, str]:
    def make() -> bytes:
        top = page(context, view, wanted)
        if format == "json":
            return msgspec.json.encode(top)
        columns = _COLUMNS + _MORE_COLUMNS.get(wanted.name, ())
        if wanted.name in ITEM_LISTS:
            columns += ("kind", "grouped")[: 1 + wanted.group]
        return as_csv(columns, map(flat, top["results"])).encode()

    key = wanted, format, view.stale_seconds, context.reader.versions
    return await cached(view, key, make, None if wanted.community is None else context.askers)


def add_routes(router: APIRouter, context: Context) -> None:
    @router.get(
        "/v1/top/{ranking}",
        response_model=Top,
        responses=NOT_MODIFIED | {200: {"content": {"text/csv": {}}}},
        openapi_extra=BEARER,
    )
    async def top(
        request: Request,
        ranking: ListName,
        k: Places = 10,
        model: Model = DEFAULT_MODEL,
        board: str = DEFAULT_BOARD,
        offset: Annotated[int, Query(ge=0, le=MAX_K)] = 0,
        version: Annotated[int | None, Query(description="Page through this snapshot")] = None,
        at: Annotated[str | None, Query(description="RFC 3339 or Unix time")] = None,
        kind: Annotated[ItemKind | None, Query(description="Only items of this kind")] = None,
        community: Community = None,
        group: Annotated[bool, Query(description="One place for items that spread alike")] = False,
        trend: Annotated[bool, Query(description="Add each row's recent scores")] = False,
        format: Literal["json", "csv"] = "json",
    ) -> Response:
        """The best `k` of a list, from the board's latest snapshot or from its history."""

        async def reply(request: Request) -> Response:
            context.access.require(request, right_to(ranking))
            view, _, _ = context.reader.published(board)
            name, time = ranking.replace("-", "_"), None if at is None else parse_time(at)
            wanted = Wanted(name, model, k, offset, kind, group, trend, time, version, community)
            answer = await listed(context, view, wanted, format)
            if format == "csv":
                return respond(request, answer, "text/csv", f"{ranking}.csv")
            return respond(request, answer)

        return await keep(request, reply)

    @router.get("/v1/history", openapi_extra=BEARER)
    async def history(request: Request, board: str = DEFAULT_BOARD) -> History:
        """The times for which `at` has rankings, oldest first."""
        context.access.require(request, "read")
        view, _, _ = context.reader.published(board)
        return History(
            board=view.spec.name,
            step_seconds=float(view.spec.parameters.step_length / SECOND),
            depth=HISTORY_DEPTH,
            pending=len(view.past.timeline.missing),
            times=[format_time(time) for time in view.past.times],
        )
