"""The models with topics: a draft post's topics and likely reposters, and one topic's rankings."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from typing_extensions import TypedDict

from ripplerank.errors import TooLargeError
from ripplerank.rankings import MAX_K
from ripplerank_api import fits
from ripplerank_api.access import BEARER
from ripplerank_api.context import Context
from ripplerank_api.routes.models import TitledTable
lazy from ripplerank.models.prediction import Topical, first_published

MAX_REQUEST_BYTES = 1 << 18


class Draft(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    text: str
    author: str = Field("", description="An id or a handle.")
    model: str | None = Field(None, description="By default, the first of reposts, v2s and topics.")
    k: int = Field(10, ge=1, le=MAX_K)


class LikelyTopic(TypedDict):
    topic: int
    name: str
    probability: float


class LikelyReposter(TypedDict):
    id: str
    name: str
    probability: float


class Prediction(TypedDict):
    model: str
    fitted_at: str
    topics: list[LikelyTopic]
    reposters: list[LikelyReposter] | None  # null without the right to read of susceptible users
    rated: int
    fallbacks: list[str]


class TopicTables(TypedDict):
    fitted_at: str
    tables: list[TitledTable]
    withheld: int


async def _body(request: Request) -> bytes:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > MAX_REQUEST_BYTES:
            raise TooLargeError(f"a draft's request may hold at most {MAX_REQUEST_BYTES:,} bytes")
    return body


def add_routes(router: APIRouter, context: Context) -> None:
    def fit_named(name: str | None) -> Topical:
        found = first_published(fits.published(context), context.reader.catalog, name)
        if found is None:
            wanted = name or "reposts, v2s or topics"
            raise HTTPException(
                404, f"no fit of {wanted} is published: see `ripplerank fit --help`"
            )
        return found

    def answer(draft: Draft) -> Any:
        return msgspec.to_builtins(
            fit_named(draft.model).predict(draft.text, draft.author, draft.k)
        )

    body = {
        "required": True,
        "content": {"application/json": {"schema": Draft.model_json_schema()}},
    }

    @router.post("/v1/predict", openapi_extra=BEARER | {"requestBody": body})
    async def predict(request: Request) -> Prediction:
        """A draft's topics, and the `k` followers of its author who are likeliest to repost it."""
        context.access.require(request, "read")
        try:
            draft = Draft.model_validate_json(await _body(request))
        except ValidationError as error:
            faults = [one | {"loc": ("body", *one["loc"])} for one in error.errors()]
            raise RequestValidationError(faults) from error
        found: Prediction = await run_in_threadpool(answer, draft)
        if not context.access.allows(request, "susceptible"):
            found["reposters"] = None
        return found

    @router.get("/v1/topics/{topic}", openapi_extra=BEARER)
    def about_topic(
        request: Request,
        topic: int,
        model: str = "v2s",
        k: Annotated[int, Query(ge=1, le=MAX_K)] = 10,
    ) -> TopicTables:
        """A topic's words and, from v2s, its viral and susceptible users."""
        context.access.require(request, "read")
        fitted = fit_named(model)
        tables, trusted = (
            fitted.about_topic(topic, k),
            context.access.allows(request, "susceptible"),
        )
        shown = msgspec.to_builtins([one for one in tables if trusted or not one.susceptible])
        withheld = len(tables) - len(shown)
        return TopicTables(fitted_at=fitted.info.fitted_at, tables=shown, withheld=withheld)
