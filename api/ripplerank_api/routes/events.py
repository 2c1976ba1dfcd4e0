"""Taking events in."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from ripplerank import times
from ripplerank.errors import TooLargeError
from ripplerank.events.decode import decode_body
from ripplerank.events.reading import DATE_ORDERS, FORMATS, Reading, parse_columns
from ripplerank_api.access import BEARER
from ripplerank_api.context import Context

MAX_REQUEST_BYTES = 64 << 20

_REFUSALS_LISTED = 1000
_AT_ONCE = 8  # requests being decoded or stored, which bounds the memory that they take
_BODY = {
    "description": "Events in any format that the product reads, such as JSON Lines or an array.",
    "content": {
        "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
        "application/x-ndjson": {"schema": {"type": "string"}},
        "text/csv": {"schema": {"type": "string"}},
    },
}


class RefusedLine(BaseModel):
    line: int
    reason: str


class Receipt(BaseModel):
    accepted: int
    ignored: int
    refused_count: int
    refused: list[RefusedLine]
    warnings: list[str]


def add_routes(router: APIRouter, context: Context) -> None:
    turns = asyncio.Semaphore(_AT_ONCE)

    def take(body: bytes, compression: str | None, reading: Reading) -> Receipt:
        batch = decode_body(body, times.now(), compression, reading)
        context.writable().submit(batch)
        listed = batch.refused[:_REFUSALS_LISTED]
        return Receipt(
            accepted=len(batch.events),
            ignored=len(batch.ignored),
            refused_count=len(batch.refused),
            refused=[RefusedLine(line=one.position, reason=one.reason) for one in listed],
            warnings=batch.warnings,
        )

    @router.post("/v1/events", openapi_extra=BEARER | {"requestBody": _BODY})
    async def post_events(
        request: Request,
        format: Annotated[str | None, Query(description=", ".join(FORMATS))] = None,
        column: Annotated[tuple[str, ...], Query(description="FIELD=HEADER, for a table")] = (),
        date_order: Annotated[str | None, Query(description=", ".join(DATE_ORDERS))] = None,
        encoding: Annotated[str | None, Query(description="Of the text")] = None,
    ) -> Receipt:
        """A 200 means that the accepted events are durable. Sending them again is harmless."""
        context.access.require(request, "write")
        context.writable()
        reading = Reading(format, parse_columns(column), date_order, encoding)
        too_large = TooLargeError(f"a request may hold at most {MAX_REQUEST_BYTES:,} bytes")
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            raise too_large
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > MAX_REQUEST_BYTES:
                raise too_large
        async with turns:
            return await run_in_threadpool(
                take, bytes(body), request.headers.get("content-encoding"), reading
            )
