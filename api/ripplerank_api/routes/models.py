"""Fitted models: which are published, what each has learnt, and what it knows of a user or item."""

from typing import Annotated, Any, Literal

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request
from typing_extensions import TypedDict

from ripplerank.rankings import MAX_K
from ripplerank_api import fits
from ripplerank_api.access import BEARER
from ripplerank_api.context import Context


class Named(TypedDict):
    kind: Literal["user", "item"]
    id: str
    name: str


class TitledTable(TypedDict):
    title: str
    columns: list[str]
    rows: list[list[Named | str | int | float | None]]
    note: str
    susceptible: bool


class Fit(TypedDict):
    model: str
    format: int
    description: str
    fitted_at: str
    since: str
    until: str
    events: int
    seed: int
    options: dict[str, Any]


class Fits(TypedDict):
    models: list[Fit]


class FitTables(Fit):
    tables: list[TitledTable]
    withheld: int  # tables that need the right to read about susceptible users


def add_routes(router: APIRouter, context: Context) -> None:
    def answer(request: Request, info: Any, tables: list[Any]) -> FitTables:
        trusted = context.access.allows(request, "susceptible")
        shown = [table for table in tables if trusted or not table.susceptible]
        more = {"tables": shown, "withheld": len(tables) - len(shown)}
        found: FitTables = msgspec.to_builtins(msgspec.structs.asdict(info) | more)
        return found

    @router.get("/v1/models", openapi_extra=BEARER)
    def models(request: Request) -> Fits:
        """The fitted models that have been published, each with the time it was fitted."""
        context.access.require(request, "read")
        return Fits(models=msgspec.to_builtins(fits.published(context).infos()))

    @router.get("/v1/models/{name}", openapi_extra=BEARER)
    def summary(
        request: Request, name: str, k: Annotated[int, Query(ge=1, le=MAX_K)] = 10
    ) -> FitTables:
        """What a model has learnt, as titled tables with `k` places in each ranking."""
        context.access.require(request, "read")
        fitted = fits.fitted(context, name)
        return answer(request, fitted.info, fitted.summary(k))

    @router.get("/v1/models/{name}/{subjects}/{id:path}", openapi_extra=BEARER)
    def about(
        request: Request, name: str, subjects: Literal["users", "items"], id: str
    ) -> FitTables:
        """What a model knows of one user or item."""
        context.access.require(request, "read")
        fitted = fits.fitted(context, name)
        tables = fitted.about_user(id) if subjects == "users" else fitted.about_item(id)
        if not tables:
            raise HTTPException(404, f"{name} knows nothing of the {subjects[:-1]} {id!r}")
        return answer(request, fitted.info, tables)
