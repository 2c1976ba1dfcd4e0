"""A route that parses each URL once. Checking a dozen parameters costs more than the answer."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

Reply = Callable[[Request], Coroutine[Any, Any, Response]]

_URLS = 1024


class ParsedOnce(APIRoute):
    """Its endpoint takes only the URL's parameters, and hands the rest of its work to `keep`."""

    def get_route_handler(self) -> Reply:
        parse = super().get_route_handler()
        replies: dict[tuple[str, bytes], Reply] = {}

        async def handle(request: Request) -> Response:
            url = request.scope["path"], request.scope["query_string"]
            if reply := replies.get(url):
                return await reply(request)
            response = await parse(request)
            if len(replies) >= _URLS:
                replies.clear()
            replies[url] = request.state.reply
            return response

        return handle


async def keep(request: Request, reply: Reply) -> Response:
    """`reply` answers this request and later ones for its URL, so it must check access itself."""
    request.state.reply = reply
    return await reply(request)
