"""The dashboard: static files, which may load nothing but each other and this API."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from ripplerank_api.answers import respond, tagged
from ripplerank_api.context import Context

_FOLDER = Path(__file__).parents[1] / "page"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def add_routes(router: APIRouter, context: Context) -> None:
    files = {
        path.relative_to(_FOLDER).as_posix(): (tagged(path.read_bytes()), _MEDIA_TYPES[path.suffix])
        for path in _FOLDER.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }

    @router.get("/page/{name:path}", include_in_schema=False)
    async def file(request: Request, name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "the page has no such file")
        response = respond(request, *files[name])
        response.headers.update(_HEADERS)
        return response

    @router.get("/", include_in_schema=False)
    async def index(request: Request) -> Response:
        return await file(request, "index.html")
