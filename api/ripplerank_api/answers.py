"""Answers as cached bytes: each is worked out once for a view, however many ask for it."""

import asyncio
import hashlib
from collections.abc import Callable, Hashable
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Request, Response

from ripplerank_api.reader import View

NOT_MODIFIED: dict[int | str, dict[str, Any]] = {
    304: {"description": "The answer is as `If-None-Match` has it"}
}

_CACHED = 256


def tagged(body: bytes) -> tuple[bytes, str]:
    return body, f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'


async def cached(
    view: View, key: Hashable, make: Callable[[], bytes], threads: CapacityLimiter | None = None
) -> tuple[bytes, str]:
    """A body and its ETag. `make` runs in a thread, and a failure is not kept."""

    def forget_failure(done: asyncio.Future[Any]) -> None:
        if done.cancelled() or done.exception():
            view.answers.pop(key, None)

    if (answer := view.answers.get(key)) is None:
        if len(view.answers) >= _CACHED:
            view.answers.clear()
        answer = view.answers[key] = asyncio.ensure_future(
            to_thread.run_sync(lambda: tagged(make()), limiter=threads)
        )
        answer.add_done_callback(forget_failure)
    # Shielded, so that one reader who leaves does not cancel it for the rest.
    return answer.result() if answer.done() else await asyncio.shield(answer)


def respond(
    request: Request,
    answer: tuple[bytes, str],
    media_type: str = "application/json",
    file_name: str | None = None,
) -> Response:
    body, tag = answer
    headers = {"ETag": tag, "Cache-Control": "private, no-cache"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if file_name:
        headers["Content-Disposition"] = f'attachment; filename="{file_name}"'
    return Response(body, headers=headers, media_type=media_type)
