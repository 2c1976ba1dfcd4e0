"""Fits in the store: publishing one, and the copies that a reader keeps."""

import threading

import msgspec

from ripplerank.catalog import Catalog
from ripplerank.decisions import Decisions
from ripplerank.errors import InputError, StateError
from ripplerank.events.batch import pack, unpack
from ripplerank.fits import INDEX_SPACE, INFO, USERS, erase_from_fits, fit_space, without_erased
from ripplerank.models.base import Fitted, Info
from ripplerank.models.saved import from_parts, to_parts
from ripplerank.store import Store


def publish(fitted: Fitted, store: Store, decisions: Decisions) -> None:
    """Replace the published fit of this model."""
    parts = to_parts(fitted)
    decisions.sync()
    parts[USERS] = pack(without_erased(unpack(parts[USERS]), decisions.erasures))
    store.offer(INDEX_SPACE, 1, {fitted.name: b""})
    store.offer(fit_space(fitted.name), decisions.token(), parts)
    decisions.sync()
    erase_from_fits(store, decisions.erasures)  # those that came meanwhile


class Published:
    """The published fits, reloaded when they change. Methods block, and any thread may call."""

    def __init__(self, store: Store, decisions: Decisions | None = None) -> None:
        self._store, self._decisions = store, decisions
        self._erasures_seen = 0
        self._held: dict[str, tuple[int, int, Fitted]] = {}  # with its version and the catalog's
        self._lock = threading.Lock()

    def infos(self) -> list[Info]:
        names = sorted(self._store.read_all(INDEX_SPACE))
        found = (self._store.read(fit_space(name), [INFO])[0] for name in names)
        return [msgspec.json.decode(info, type=Info) for info in found if info]

    def get(self, name: str, catalog: Catalog) -> Fitted | None:
        """The fit, without those who are erased or whom the catalog excludes."""
        with self._lock:
            self._follow_erasures()
            if not (version := self._store.holder(fit_space(name))):
                return None
            held, masked, fitted = self._held.get(name, (0, -1, None))
            if fitted is None or held != version:
                try:
                    fitted, masked = from_parts(self._store.read_all(fit_space(name))), -1
                except InputError as error:
                    raise StateError(f"cannot read the published {name}: {error}") from error
            if masked != catalog.version:
                fitted.exclude(catalog.excluded("user"), catalog.excluded("item"))
            self._held[name] = version, catalog.version, fitted
            return fitted

    def _follow_erasures(self) -> None:
        if self._decisions:
            self._decisions.sync()
            if len(erasures := list(self._decisions.erasures)) > self._erasures_seen:
                erase_from_fits(self._store, erasures)
                self._erasures_seen = len(erasures)
