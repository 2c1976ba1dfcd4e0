"""Server-sent events. Each carries whole lists, so a slow or returning client needs only the
latest, and nothing is queued for anyone."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, get_args

import msgspec
from fastapi import APIRouter, Header, HTTPException, Query, Request
from fastapi.responses import StreamingResponse

from ripplerank.catalog import DEFAULT_BOARD
from ripplerank.errors import RipplerankError
from ripplerank.fits import COMMUNITIES
from ripplerank.parameters import DEFAULT_MODEL
from ripplerank_api.access import BEARER
from ripplerank_api.communities import require_community
from ripplerank_api.context import Context
from ripplerank_api.listing import ItemKind, ListName, Wanted
from ripplerank_api.reader import View
from ripplerank_api.routes.status import describe
from ripplerank_api.routes.top import Community, Model, Places, listed, right_to

MAX_CLIENTS = 10_000

_LOOK_SECONDS = 0.02
_SECONDS_PER_CLIENT = 0.0005  # of rest after each round, so that a crowd leaves time for requests
_PULSE_SECONDS = 2
_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}  # the last is for nginx


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


class _Bell:
    """Wakes every client when the reader has seen something new, and every few seconds."""

    def __init__(self, context: Context) -> None:
        self.clients = 0
        self.rung = asyncio.Event()
        self.statuses: dict[str, bytes] = {}  # of this round, by board
        self._context = context
        self._ringer: asyncio.Task[None] | None = None

    def join(self) -> None:
        self.clients += 1
        if self._ringer is None or self._ringer.done():
            self.rung, self.statuses = asyncio.Event(), {}
            self._ringer = asyncio.create_task(self._ring())

    async def _ring(self) -> None:
        reader, clock = self._context.reader, asyncio.get_running_loop().time
        seen, pulse = None, 0.0
        while self.clients:
            await asyncio.sleep(_LOOK_SECONDS)
            if reader.changes != seen or clock() > pulse or self._context.closing.is_set():
                seen, pulse = reader.changes, clock() + _PULSE_SECONDS
                rung, self.rung, self.statuses = self.rung, asyncio.Event(), {}
                rung.set()
                await asyncio.sleep(self.clients * _SECONDS_PER_CLIENT)


def add_routes(router: APIRouter, context: Context) -> None:
    reader, bell = context.reader, _Bell(context)

    def status(view: View) -> bytes:
        if view.spec.name not in bell.statuses:
            data = describe(view, reader.catalog).model_dump_json().encode()
            bell.statuses[view.spec.name] = b"event: status\ndata: %b\n\n" % data
        return bell.statuses[view.spec.name]

    async def lists(view: View, wanted: list[Wanted]) -> bytes:
        bodies = {one.name: msgspec.Raw((await listed(context, view, one))[0]) for one in wanted}
        return msgspec.json.encode(bodies)

    async def events(board: str, wanted: list[Wanted], last: str | None) -> AsyncIterator[bytes]:
        bell.join()
        try:
            news = b"retry: 1000\n\n"
            while not context.closing.is_set():
                rung = bell.rung
                if view := reader.views.get(reader.catalog.resolve(board)):
                    news += status(view)
                # The status has said why there are no lists.
                with suppress(HTTPException, RipplerankError):
                    view, _, snapshot = reader.published(board)
                    id = f"{snapshot.version}-{view.past.timeline.revision}"
                    if wanted[0].community is not None:
                        id += f"-{reader.fit_versions[COMMUNITIES]}"
                    if id != last:
                        data = await lists(view, wanted)
                        news += b"event: top\nid: %b\ndata: %b\n\n" % (id.encode(), data)
                        last = id
                yield news or b":\n\n"
                news = b""
                await rung.wait()
        finally:
            bell.clients -= 1

    @router.get("/v1/live", response_class=EventStream, openapi_extra=BEARER)
    async def live(
        request: Request,
        names: Annotated[
            list[ListName] | None, Query(alias="list", description="By default, all you may read")
        ] = None,
        k: Places = 10,
        model: Model = DEFAULT_MODEL,
        board: str = DEFAULT_BOARD,
        kind: ItemKind | None = None,
        community: Community = None,
        group: bool = False,
        trend: bool = False,
        last_event_id: Annotated[str | None, Header()] = None,
    ) -> EventStream:
        """`top` events hold lists by name, as `/v1/top` gives them. `status` events hold the
        board's entry of `/v1/status`, and come at least every two seconds."""
        access = context.access
        for right in {"read", *map(right_to, names or ())}:
            access.require(request, right)
        allowed = [one for one in get_args(ListName) if access.allows(request, right_to(one))]
        if view := reader.views.get(reader.catalog.resolve(board)):
            view.spec.parameters.temporal_twin(model)
        else:
            reader.published(board)
        if community is not None:
            await asyncio.to_thread(require_community, context, community)
        if bell.clients >= MAX_CLIENTS:
            raise HTTPException(503, f"this process already has {MAX_CLIENTS:,} streams")
        wanted = [
            Wanted(
                name.replace("-", "_"),
                model,
                k,
                kind=kind,
                group=group,
                trend=trend,
                community=community,
            )
            for name in dict.fromkeys(names or allowed)
        ]
        return EventStream(events(board, wanted, last_event_id), headers=_HEADERS)
