"""Moderation: excluding an account or an item, undoing that, and the audit trail."""

from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel

from ripplerank.catalog import AUDIT_SHOWN, AuditEntry, Catalog, Subject
from ripplerank.events.batch import MAX_NAME_BYTES
from ripplerank.events.items import item_key
from ripplerank_api.access import BEARER
from ripplerank_api.context import Context

Subjects = Literal["users", "items"]
Id = Annotated[str, Path(min_length=1, max_length=MAX_NAME_BYTES)]
Reason = Annotated[str, Query(max_length=1000)]


class Decision(BaseModel):
    time: str
    by: str
    action: str
    subject: str
    id: str
    reason: str


def _shown(entry: AuditEntry) -> Decision:
    return Decision(**msgspec.structs.asdict(entry))


def add_routes(router: APIRouter, context: Context) -> None:
    def about(request: Request, subjects: Subjects, id: str) -> tuple[Subject, str, str]:
        context.access.require(request, "admin")
        by = f"api from {request.client.host if request.client else 'unknown'}"
        return ("user", id, by) if subjects == "users" else ("item", item_key(id), by)

    def latest() -> Catalog:
        """What this process has just decided has not yet come back through the store."""
        own = context.gateway.decisions.catalog if context.gateway else Catalog()
        return max(context.reader.catalog, own, key=lambda catalog: catalog.version)

    @router.put("/v1/exclusions/{subjects}/{id:path}", openapi_extra=BEARER)
    def exclude(request: Request, subjects: Subjects, id: Id, reason: Reason = "") -> Decision:
        """Make every board's scores what they would be had this never appeared."""
        decision = about(request, subjects, id)
        return _shown(context.writable().decisions.exclude(*decision, reason))

    @router.delete("/v1/exclusions/{subjects}/{id:path}", openapi_extra=BEARER)
    def restore(request: Request, subjects: Subjects, id: Id, reason: Reason = "") -> Decision:
        """Undo an exclusion."""
        decision = about(request, subjects, id)
        return _shown(context.writable().decisions.restore(*decision, reason))

    @router.get("/v1/exclusions", openapi_extra=BEARER)
    async def exclusions(request: Request) -> list[Decision]:
        """The exclusions in force."""
        context.access.require(request, "admin")
        return [_shown(entry) for entry in latest().exclusions]

    @router.get("/v1/audit", openapi_extra=BEARER)
    async def audit(request: Request) -> list[Decision]:
        """The last 1,000 decisions on boards and exclusions, oldest first."""
        context.access.require(request, "admin")
        return [_shown(entry) for entry in latest().audit[-AUDIT_SHOWN:]]
