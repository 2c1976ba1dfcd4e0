"""The communities that the lists can be filtered by."""

from fastapi import APIRouter, Request
from typing_extensions import TypedDict

from ripplerank.fits import COMMUNITIES
from ripplerank_api import fits
from ripplerank_api.access import BEARER
from ripplerank_api.communities import names_of
from ripplerank_api.context import Context


class Community(TypedDict):
    name: str
    users: int


class Communities(TypedDict):
    fitted_at: str | None
    communities: list[Community]


def add_routes(router: APIRouter, context: Context) -> None:
    @router.get("/v1/communities", openapi_extra=BEARER)
    def communities(request: Request) -> Communities:
        """Those of the published fit, or none."""
        context.access.require(request, "read")
        if not context.reader.fit_versions[COMMUNITIES]:
            return Communities(fitted_at=None, communities=[])
        fitted = fits.fitted(context, COMMUNITIES)
        placed = fitted.arrays["community"][fitted.shown_users]
        found = [
            Community(name=name, users=int((placed == number).sum()))
            for number, name in enumerate(names_of(fitted))
        ]
        return Communities(fitted_at=fitted.info.fitted_at, communities=found)
