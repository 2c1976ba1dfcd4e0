"""Parsing each URL once. Routing it and checking a dozen parameters cost more than the answer."""

from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ripplerank.errors import RipplerankError

Reply = Callable[[Request], Awaitable[Response]]

_URLS = 1024
_REPLIES = "ripplerank.replies"


class ParsedOnce:
    """Middleware that goes straight to the reply that an endpoint has left with `keep`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._replies: dict[object, Reply] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if reply := self._replies.get(url := _url(scope)):
            try:
                response = await reply(Request(scope))
            except HTTPException, RipplerankError:  # the usual way makes a problem document of it
                self._replies.pop(url, None)
            else:
                return await response(scope, receive, send)
        scope[_REPLIES] = self._replies
        return await self._app(scope, receive, send)


async def keep(request: Request, reply: Reply) -> Response:
    """`reply` answers this request and later ones for its URL, so it must check access itself."""
    response, replies = await reply(request), request.scope[_REPLIES]
    if len(replies) >= _URLS:
        replies.clear()
    replies[_url(request.scope)] = reply
    return response


def _url(scope: Scope) -> object:
    return scope.get("method"), scope.get("path"), scope.get("query_string")
