"""Answering readers' questions about users and items, between a scorer's other jobs."""

from collections.abc import Callable

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.engine.engine import Engine
from ripplerank.engine.explain import Explainer
from ripplerank.entities import Question, question_box
from ripplerank.events.batch import SCHEMA
from ripplerank.journal import Journal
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
        self._budget = Budget(every=0)

    def forget(self) -> None:
        """The engine has changed."""
        self._explainer = None

    def answer(self, share: float) -> None:
        """Answer those who are waiting, within a share of the time."""
        began = self._now()
        if not self._budget.allows(began, share):
            return
        while message := self._store.receive(self._box):
            question = msgspec.json.decode(message, type=Question)
            explainer = self._explainer = self._explainer or Explainer(self._engine, self._texts)
            found = getattr(explainer, question.about)(question.text, question.trusted)
            self._store.send(question.reply_to, msgspec.json.encode(found))
            self._budget.spent(began, self._now())
            if self._now() - began > _SITTING:
                return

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
