"""Answering readers' questions about users and items, between a scorer's other jobs."""

from collections.abc import Callable

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.engine.engine import Engine
from ripplerank.engine.explain import Explainer
from ripplerank.engine.membership import Membership
from ripplerank.entities import Question, question_box
from ripplerank.events.batch import SCHEMA
from ripplerank.fits import Members, published_members
from ripplerank.journal import Journal
from ripplerank.rankings import TopList
from ripplerank.snapshot import Ranking
from ripplerank.store import Store
from ripplerank.times import SECOND
from ripplerank_workers.budget import Budget

_SITTING = SECOND // 10
_CHUNKS_SEARCHED = 8
_TEXT_ONLY = pa.ipc.IpcReadOptions(
    use_threads=False, included_fields=[SCHEMA.get_field_index(name) for name in ("id", "text")]
)


class Desk:
    def __init__(
        self,
        board: str,
        space: str,
        store: Store,
        engine: Engine,
        journal: Journal,
        now: Callable[[], int],
    ) -> None:
        self._box, self._space, self._store = question_box(board), space, store
        self._engine, self._journal, self._now = engine, journal, now
        self._explainer: Explainer | None = None
        self._members: Members | None = None
        self._membership: Membership | None = None
        self._budget = Budget(every=0)
        self.last_asked = 0

    def forget(self) -> None:
        """The engine has changed."""
        self._explainer = self._membership = None

    def answer(self, share: float) -> None:
        """Answer those who are waiting, within a share of the time."""
        began = self._now()
        if not self._budget.allows(began, share):
            return
        while message := self._store.receive(self._box):
            question, self.last_asked = msgspec.json.decode(message, type=Question), began
            self._store.send(question.reply_to, msgspec.json.encode(self._find(question)))
            self._budget.spent(began, self._now())
            if self._now() - began > _SITTING:
                return

    def _find(self, question: Question) -> object:
        if question.about == "community":
            lists: dict[str, TopList] = {}
            if joined := self._joined():
                lists[question.ranking] = joined.top(
                    question.ranking, question.model, question.text
                )
            return Ranking(self._engine.clock.read().time, lists)
        explainer = self._explainer = self._explainer or Explainer(self._engine, self._texts)
        found = getattr(explainer, question.about)(question.text, question.trusted)
        if found and question.about != "search" and (joined := self._joined()):
            found["spread_by_community"] = joined.shares(question.text, question.about == "item")
        return found

    def _joined(self) -> Membership | None:
        members = published_members(self._store, self._members)
        if members is not self._members or not self._membership:
            self._members, self._membership = members, members and Membership(self._engine, members)
        return self._membership

    def _texts(self, times: dict[str, int]) -> dict[str, str]:
        """The excerpts of these events, from the chunks that span their times."""
        texts: dict[str, str] = {}
        spans = self._journal.spans
        for _ in range(_CHUNKS_SEARCHED):
            likely = [
                (newest - oldest, key)
                for key, (oldest, newest) in spans.items()
                if any(oldest <= time <= newest for id, time in times.items() if id not in texts)
            ]
            if not likely:
                break
            del spans[key := min(likely)[1]]
            if data := self._store.read(self._space, [key])[0]:
                events = pa.ipc.open_stream(data, options=_TEXT_ONLY).read_next_batch()
                found = events.filter(pc.is_in(events["id"], pa.array(list(times))))
                texts |= {event["id"]: event["text"] for event in found.to_pylist()}
        return texts
