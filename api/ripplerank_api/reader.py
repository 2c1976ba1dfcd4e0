"""The API's copy of what the store has published. Requests read it and never wait on the store."""

import asyncio
import logging
import threading
from dataclasses import dataclass, field

from fastapi import HTTPException

from ripplerank import times
from ripplerank.catalog import BoardSpec, Catalog
from ripplerank.errors import RipplerankError
from ripplerank.fits import COMMUNITIES, REALMS, fit_space
from ripplerank.snapshot import CATALOG_SPACE, STALE_AFTER, Snapshot, Status, board_space, fetch
from ripplerank.store import Store
from ripplerank_api.past import Past
from ripplerank_api.served import Served

log = logging.getLogger("ripplerank.api")

_POLL_SECONDS = 0.025


@dataclass(frozen=True)
class View:
    """One board, as last seen."""

    spec: BoardSpec
    status: Status | None = None
    snapshot: Snapshot | None = None
    past: Past = field(default_factory=Past)
    served: Served = field(default_factory=Served)
    answers: dict[object, asyncio.Future[tuple[bytes, str]]] = field(default_factory=dict)

    @property
    def stale_seconds(self) -> int | None:
        """How long its scorer has been silent, if that is longer than it should be."""
        if self.status is None or self.status.state == "parked":
            return None
        silence = times.now() - self.status.heartbeat
        return silence // times.SECOND if silence > STALE_AFTER else None


class Reader:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.trouble: str | None = None  # why the last look at the store failed
        self.changes = 0  # goes up whenever a view is replaced
        self.fit_versions = {COMMUNITIES: 0, REALMS: 0}  # 0 until one is published
        # One attribute, so that a promotion and the views change together.
        self._seen: tuple[Catalog, dict[str, View]] = (Catalog(), {})
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="reader", daemon=True)

    @property
    def catalog(self) -> Catalog:
        return self._seen[0]

    @property
    def views(self) -> dict[str, View]:
        return self._seen[1]

    @property
    def versions(self) -> tuple[int, ...]:
        """Of all that an answer depends on besides its board."""
        return self.catalog.version, *self.fit_versions.values()

    def start(self) -> None:
        self._poll()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=2)

    def published(self, name: str) -> tuple[View, Status, Snapshot]:
        """The board that readers of `name` get. Raises 404 or 503 if it has no rankings."""
        catalog, views = self._seen
        view = views.get(catalog.resolve(name))
        if view is None and views:
            raise HTTPException(404, f"there is no board {name!r}")
        if view and view.status and view.status.reason:
            raise HTTPException(503, view.status.reason)
        if not (view and view.status and view.snapshot):
            raise HTTPException(503, self.trouble or f"no scorer has published board {name!r} yet")
        return view, view.status, view.snapshot

    def _run(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS if self.trouble is None else 0.5):
            self._poll()

    def _poll(self) -> None:
        catalog, trouble = self.catalog, None
        try:
            # A store that was wiped or rolled back has less than this reader does: keep ours.
            if self.store.holder(CATALOG_SPACE) > catalog.version:
                catalog = fetch(self.store, CATALOG_SPACE, Catalog) or catalog
            for name in self.fit_versions:
                self.fit_versions[name] = self.store.holder(fit_space(name))
        except RipplerankError as error:
            trouble = str(error)
        views = {}
        for name, spec in catalog.boards.items():
            known = self.views.get(name)
            views[name] = known if known and spec.is_same_board(known.spec) else View(spec)
            try:
                views[name] = self._look(spec, views[name])
            except RipplerankError as error:
                trouble = str(error)
        if trouble and not self.trouble:
            log.warning("serving the last snapshots: %s", trouble)
        changed = any(view is not self.views.get(name) for name, view in views.items())
        self._seen, self.trouble = (catalog, views), trouble
        self.changes += changed

    def _look(self, spec: BoardSpec, view: View) -> View:
        space, snapshot = board_space(spec.name), view.snapshot
        status = fetch(self.store, space, Status)
        if status is None or (status == view.status and spec == view.spec):
            return view
        if status.state == "parked":
            return View(spec, status)
        if snapshot is None or status.version > snapshot.version:
            snapshot = fetch(self.store, space, Snapshot)
        if snapshot is None or status.version < snapshot.version:
            return view
        past, served = view.past, view.served
        if status.timeline != past.timeline.revision:
            past = past.brought_up_to_date(self.store, space)
        if view.status and status.erasures != view.status.erasures:
            served = Served()
        # A sign of life alone changes no answer.
        same = snapshot is view.snapshot and past is view.past
        same &= _shown(status) == _shown(view.status)
        return View(spec, status, snapshot, past, served, view.answers if same else {})


def _shown(status: Status | None) -> object:
    return status and (status.state, status.complete_since, status.erasures)
