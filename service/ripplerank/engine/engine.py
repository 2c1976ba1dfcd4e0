"""The engine: batches in, top lists out.

Scores are a function of the events that it has been given and of the clock, whatever their order
and however they were batched. Work is put off until a score is asked for.
"""

from collections.abc import Iterable, Mapping

import msgspec
import numpy as np

from ripplerank.arrays import Array, numbers
from ripplerank.engine.clock import Clock, Moment
from ripplerank.engine.erasures import Erasures, erasures_in
from ripplerank.engine.graph import Graph
from ripplerank.engine.ledger import Instances, Ledger, outlived
from ripplerank.engine.names import fingerprints
from ripplerank.engine.ranks import expected_ranks
from ripplerank.engine.rows import Status
from ripplerank.engine.scores import Roles, Scores
from ripplerank.engine.top import best, significant
from ripplerank.engine.walks import Walks
from ripplerank.events.batch import Batch, Events, Kind, select
from ripplerank.events.items import kind_of
from ripplerank.parameters import LISTS, Parameters
from ripplerank.rankings import Counts, TopList
from ripplerank.times import FOREVER
lazy from ripplerank.engine.forecast import Forecaster

# Below this many edges the walks' exact expectation costs no more than keeping the walks.
WALKS_FROM = 20_000


class Engine:
    def __init__(
        self, parameters: Parameters, *, at: int | None = None, walks_from: float = WALKS_FROM
    ) -> None:
        """`at` fixes the clock. A caller that will ask only once sets `walks_from` to infinity."""
        self.parameters = parameters
        self.clock = Clock(parameters.half_life, Moment(at, firm=at is not None))
        self.ledger = Ledger(parameters)
        self.erasures = Erasures()
        self.arrivals = Counts()  # what is known of events as they come; `counts` adds the rest
        self.graph: Graph | None = None
        self.walks: Walks | None = None
        self.version = 0  # goes up whenever a score may have changed
        self._at = at
        self._walks_from = walks_from
        self._erasing = False
        self._settled_at = -FOREVER
        self._compact_at = 0
        self._scores: Scores | None = None
        self._inc: tuple[Roles, Roles] | None = None  # and guarded
        self._mdu: Roles | None = None
        self._forecaster: Forecaster | None = None

    def add(self, batch: Batch) -> Events:
        """Take in a batch. Gives the events that were news, which are all that need storing."""
        events, arrivals = batch.events, self.arrivals
        arrivals.read += len(events) + len(batch.refused) + len(batch.ignored)
        arrivals.refused += len(batch.refused)
        arrivals.ignored += len(batch.ignored)
        if self._at is not None:
            events = select(events, numbers(events["time"]) <= self._at)
            arrivals.waiting += len(batch.events) - len(events)
        self.erase(erasures_in(events))

        kind, time = numbers(events["kind"]), numbers(events["time"])
        acts = kind <= Kind.REPOST
        start = self.firm_start()
        wanted = (kind <= Kind.NAME) & ~outlived(kind, time, start, self.parameters)
        erased = wanted & self.erasures.cover(events)
        wanted &= ~erased
        copies = wanted.copy()
        if wanted.any():
            copies[wanted] = ~self.ledger.add(select(events, wanted))

        retracts = (kind == Kind.DELETE) | (kind == Kind.ERASE)
        arrivals.retractions += int(np.count_nonzero(retracts))
        arrivals.ignored += int(np.count_nonzero(~acts & ~retracts))
        arrivals.removed += int(np.count_nonzero(acts & erased))
        arrivals.duplicates += int(np.count_nonzero(acts & copies))
        arrivals.late += int(np.count_nonzero(acts & ~copies & (time < start)))
        if self._at is None:
            acts &= ~copies
            accounts, received = fingerprints(events["user"]), numbers(events["received"])
            self.clock.observe(time[acts], accounts[acts], received[acts])
        if len(self.ledger) > self._compact_at:
            self._compact()
        return select(events, wanted & ~copies)

    def erase(self, erasures: Mapping[int, int]) -> None:
        """Erase accounts, given by fingerprint, each up to a time."""
        if erasures:
            self._erasing |= self.erasures.add(erasures)

    def _strike_out(self) -> None:
        if self._erasing:
            self.arrivals.removed += self.ledger.erase(self.erasures)
            self._erasing = False

    def exclude(self, users: Iterable[str], items: Iterable[str]) -> None:
        """Mask exactly these accounts and item keys from now on, in past events too."""
        accounts, vocabulary = self.ledger.accounts, self.ledger.vocabulary
        before = accounts.exclusions, vocabulary.exclusions
        accounts.exclusions, vocabulary.exclusions = frozenset(users), frozenset(items)
        if (accounts.exclusions, vocabulary.exclusions) != before:
            self._start_over()

    def firm_start(self) -> int:
        """A time before which no instance will ever be live again."""
        firm = self.clock.firm_time
        return -FOREVER if firm is None else self.parameters.window_start(firm)

    def _compact(self) -> None:
        self._strike_out()
        if (self.parameters.retention or self.erasures) and self.ledger.compact(self.firm_start()):
            self._start_over()
        self._compact_at = len(self.ledger) * 3 // 2

    def _start_over(self) -> None:
        self.ledger.reopen()
        self.graph = self.walks = self._scores = self._inc = self._mdu = self._forecaster = None

    def settle(self) -> Scores:
        """Bring the graph and the walks up to date with the events and the clock."""
        clock = self.clock.read().time or 0
        stepped = self.parameters.step_of(clock) != self.parameters.step_of(self._settled_at)
        self._strike_out()
        if stepped:
            self._compact()
        # Only a clock that is not yet firm can go back.
        if self.graph and (clock < self._settled_at or self.graph.needs_rebuilding(clock)):
            self._start_over()
        self._settled_at = clock
        graph = self.graph = self.graph or Graph(self.parameters, clock)
        users = len(self.ledger.accounts.ids)
        graph.reserve(users, len(self.ledger.vocabulary.keys))
        if self.walks:
            self.walks.reserve(users)
        for withdrawn, counted in self.ledger.settle(self.parameters.window_start(clock), clock):
            self._apply(graph, withdrawn, -1)
            self._apply(graph, counted, 1)
        if graph.needs_rebuilding(clock):
            return self.settle()
        if stepped or self._scores is None:
            self._scores, self._inc = Scores(graph, self.parameters, graph.unit(clock)), None
            self.version += 1
        return self._scores

    def _apply(self, graph: Graph, instances: Instances, sign: int) -> None:
        if not len(instances.time):
            return
        edges, weight = graph.update(instances, sign)
        self._scores = None
        # When much has changed, drawing all walks afresh is cheaper and equally right.
        if graph.author_reposter.eroded or 5 * len(edges) > len(graph.author_reposter):
            self.walks = None
        if self.walks and len(edges):
            self.walks.update(edges, weight, sign)

    def propagation_ranks(self) -> tuple[Array, Array]:
        """Each user's propagation rank as an author and as a reposter."""
        users = len(self.settle().totals.authors)
        assert self.graph
        table = self.graph.author_reposter
        if len(table) < self._walks_from:
            return expected_ranks(table, users)
        self.walks = self.walks or Walks(table, users, self.parameters.seed)
        return self.walks.ranks(users)

    def scores(self, model: str) -> Roles:
        """Every entity's amplified score: divide by `settle().unit` for the score at the clock."""
        model, scores = self.parameters.temporal_twin(model), self.settle()
        if model == "t-count":
            return scores.totals
        if model == "t-ratio":
            return scores.ratio()
        if model == "forecast":
            self._forecaster = self._forecaster or Forecaster(self.parameters)
            return self._forecaster.scores(self.ledger, self._settled_at, scores.unit)
        if model == "t-mdu":
            self._mdu = scores.mdu(self._mdu)
            return scores.of_rates(self._mdu)
        self._inc = self._inc or scores.inc(*self.propagation_ranks())
        return self._inc[model == "guarded"]

    def recent_mdu(self) -> Roles:
        """t-mdu's scores by the rates that were last solved for, which costs no sweep."""
        scores = self.settle()
        return scores.of_rates(scores.extended(self._mdu)) if self._mdu else self.scores("t-mdu")

    def top(
        self, model: str, k: int, among: Mapping[str, Array] | None = None
    ) -> dict[str, TopList]:
        """The three lists of a model, by name; or those in `among`, of the entities it marks."""
        values, scores = self.scores(model), self.settle()
        accounts, vocabulary = self.ledger.accounts, self.ledger.vocabulary
        lists = {}
        for role, name in enumerate(LISTS):
            if among and name not in among:
                continue
            is_item = name == "viral_items"
            ids = (vocabulary.keys if is_item else accounts.ids).column()
            ranked = scores.reach[role] * among[name] if among else scores.reach[role]
            picked, rounded = best(values[role], ranked, scores.unit, ids, k)
            keys = ids.take(picked).to_pylist()
            lists[name] = TopList(
                ids=keys,
                names=(vocabulary if is_item else accounts).labels(picked).to_pylist(),
                scores=rounded.tolist(),
                weights=significant(scores.totals[role][picked] / scores.unit).tolist(),
                reach=scores.reach[role][picked].tolist(),
                kinds=[kind_of(key) for key in keys] if is_item else None,
            )
        return lists

    def counts(self) -> Counts:
        self.settle()
        assert self.graph
        arrivals, census = self.arrivals, self.ledger.census
        held = (census[Kind.POST] + census[Kind.REPOST]).tolist()
        present = {
            "counted": held[Status.COUNTED],
            "waiting": held[Status.WAITING] + arrivals.waiting,
            "no_item": held[Status.NO_ITEM],
            "unresolved": held[Status.UNRESOLVED],
            "self_reposts": held[Status.SELF_REPOST],
            "filtered": held[Status.FILTERED],
            "removed": held[Status.REMOVED] + arrivals.removed,
        }
        aside = arrivals.duplicates + arrivals.refused + arrivals.retractions + arrivals.ignored
        bare, counted = census[Kind.REPOST, [Status.NO_ITEM, Status.COUNTED]].tolist()
        return msgspec.structs.replace(
            arrivals,
            **present,
            outside_window=arrivals.read - aside - sum(present.values()),
            live_instances=self.graph.instances,
            reposts_without_item=round(bare / max(bare + counted, 1), 4),
        )
