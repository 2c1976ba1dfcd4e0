"""Lists that have been read lately, kept so that a reader can finish paging through one."""

import threading

import msgspec

from ripplerank.rankings import SIGNALS
from ripplerank.snapshot import Ranking, Snapshot

_KEPT = 512  # of about 60 kB each: over two minutes of one live list


class Served:
    def __init__(self) -> None:
        self._lists: dict[tuple[int, str, str, str | None], bytes] = {}
        self._lock = threading.Lock()

    def keep(self, snapshot: Snapshot, name: str, model: str, community: str | None) -> None:
        if (key := (snapshot.version, name, model, community)) in self._lists:
            return
        whole = snapshot.ranking(name, model)
        one = Ranking(whole.as_of, {name: whole.lists[name]} if name in whole.lists else {})
        models, signals = ({}, one) if name in SIGNALS else ({model: one}, Ranking(None, {}))
        data = msgspec.msgpack.encode(Snapshot(key[0], models, signals, snapshot.companions))
        with self._lock:
            self._lists[key] = data
            if len(self._lists) > _KEPT:
                del self._lists[next(iter(self._lists))]

    def recall(self, version: int, name: str, model: str, community: str | None) -> Snapshot | None:
        data = self._lists.get((version, name, model, community))
        return msgspec.msgpack.decode(data, type=Snapshot) if data else None
