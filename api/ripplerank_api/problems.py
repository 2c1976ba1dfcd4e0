"""Errors, as RFC 9457 problem documents."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ripplerank.errors import InputError, RipplerankError, TooLargeError

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


# For OpenAPI: any route may answer with one.
RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": meaning,
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    for statuses, meaning in {"4XX": "The request is refused", "503": "Try again shortly"}.items()
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    retry = {"Retry-After": "1"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    return JSONResponse(document.model_dump(), status, retry | dict(headers or {}), MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, "; ".join(f"{one['loc'][-1]}: {one['msg']}" for one in error.errors()))

    @app.exception_handler(RipplerankError)
    async def failed(request: Request, error: RipplerankError) -> JSONResponse:
        if isinstance(error, InputError):
            return problem(413 if isinstance(error, TooLargeError) else 400, str(error))
        return problem(503, str(error))

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> JSONResponse:
        return problem(400, "the request was cut short")
