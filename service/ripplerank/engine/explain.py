"""Why a user or an item has its score: the factors, the partners and the posts behind it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Records, numbers
from ripplerank.engine.activity import acts_of, summed_by_pair, uses_of, weights
from ripplerank.engine.engine import Engine
from ripplerank.engine.scores import evenness
from ripplerank.engine.top import best, significant
from ripplerank.entities import ROLES, Edge, Example, Explanation, Matches, Partner, Role, Standing
from ripplerank.events.batch import Kind
from ripplerank.events.items import kind_of
from ripplerank.parameters import TEMPORAL_MODELS
from ripplerank.rankings import MAX_K, Named
from ripplerank.times import FOREVER, format_time

AUTHOR, ITEM, REPOSTER = range(3)

_PARTNERS = 10
_EXAMPLES = 3
_SPREADERS, _EDGES_EACH = 8, 6
_EDGES = 24  # into and out of a user
# Where `inc` takes a partner's propagation rank in place of half its rate.
_BY_RANK = {(ITEM, AUTHOR), (ITEM, REPOSTER), (AUTHOR, REPOSTER)}

Texts = Callable[[dict[str, int]], dict[str, str]]  # from event ids and their times to excerpts


class _Side(NamedTuple):
    """An entity's row in one pair table."""

    role: int  # of its partners
    partners: Array
    weight: Array
    margin: Records


class Explainer:
    """Holds every model's scores. Make another once the engine has been given more."""

    def __init__(self, engine: Engine, texts: Texts) -> None:
        self._engine, self._texts = engine, texts
        self._scores = engine.settle()
        assert engine.graph
        self._graph = engine.graph
        self._models = {model: engine.scores(model) for model in TEMPORAL_MODELS}
        authors, reposters = engine.propagation_ranks()
        self._ranks = {AUTHOR: authors, REPOSTER: reposters}
        accounts, vocabulary = engine.ledger.accounts, engine.ledger.vocabulary
        self._ids = accounts.ids, vocabulary.keys, accounts.ids
        self._labels = accounts.labels, vocabulary.labels, accounts.labels

    def user(self, id: str, trusted: bool) -> Explanation | None:
        """Only a trusted reader learns whom the user reposts, or who reposts her."""
        if not (user := self._number(AUTHOR, id)):
            return None
        marked = np.zeros(len(self._ids[AUTHOR]), bool)
        marked[user] = True
        acts = acts_of(self._engine, marked, user if trusted else 0)
        hers = acts[self._engine.ledger.rows.credited[acts] == user]
        found = self._explain([AUTHOR, REPOSTER][: 1 + trusted], user, acts, hers, trusted)
        if found and trusted:
            pairs = self._graph.author_reposter.pairs
            for end in (pairs.left, pairs.right):
                some = np.flatnonzero(end == user)
                some = some[_heaviest(pairs.weight[some], _EDGES)]
                weight = pairs.weight[some] / self._scores.unit
                found["spread"] += self._edges(pairs.left[some], pairs.right[some], weight)
        return found

    def item(self, key: str, trusted: bool) -> Explanation | None:
        if not (item := self._number(ITEM, key)):
            return None
        marked = np.zeros(len(self._ids[ITEM]), bool)
        marked[item] = True
        acts = uses_of(self._engine, marked, -FOREVER)[0]
        acts = acts[np.diff(acts, prepend=-1) != 0]
        found = self._explain([ITEM], item, acts, acts, trusted)
        if found and trusted:
            rows = self._engine.ledger.rows
            acts = acts[rows.kind[acts] == Kind.REPOST]
            author, weight = rows.credited[acts], weights(self._engine, rows.time[acts])
            for spreader in _heaviest(np.bincount(author, weight), _SPREADERS):
                hers = author == spreader
                edges = summed_by_pair(author[hers], rows.user[acts[hers]], weight[hers])
                some = _heaviest(edges[2], _EDGES_EACH)
                found["spread"] += self._edges(*(column[some] for column in edges))
        return found

    def search(self, text: str, trusted: bool) -> Matches:
        """The heaviest live users and items whose id or handle holds `text`."""
        totals = self._scores.totals

        def matches(role: int, weight: Array) -> list[Partner]:
            live = np.flatnonzero(weight > 0)
            columns = [self._ids[role].column().take(live)]
            columns += [self._labels[role](live)] if role != ITEM else []
            hit, exact = np.zeros((2, len(live)), bool)
            for column in map(pc.utf8_lower, columns):
                hit |= numbers(pc.match_substring(column, text.lower()))
                exact |= numbers(pc.equal(pc.utf8_ltrim(column, "#"), text.lower().lstrip("#")))
            some = live[hit][np.lexsort((-weight[live[hit]], ~exact[hit]))[:_PARTNERS]]
            return self._partners(role, some, weight[some])

        users = totals.authors + totals.reposters if trusted else totals.authors
        return Matches(users=matches(AUTHOR, users), items=matches(ITEM, totals.items))

    def _number(self, role: int, id: str) -> int:
        return int(self._ids[role].find(pa.array([id]))[0])

    def _explain(
        self, roles: list[int], node: int, acts: Array, posts: Array, trusted: bool
    ) -> Explanation | None:
        if not len(acts):
            return None
        [named], time = self._named(roles[0], np.array([node])), self._engine.ledger.rows.time[acts]
        return Explanation(
            **named,
            kind=kind_of(named["id"]) if roles == [ITEM] else "user",
            as_of=format_time(self._engine.clock.read().time),
            first_seen=format_time(int(time.min())),
            last_seen=format_time(int(time.max())),
            roles={
                ROLES[role]: self._role(role, node, trusted)
                for role in roles
                if self._scores.reach[role][node]
            },
            spread=[],
            spread_by_community=[],
            examples=self._examples(posts),
        )

    def _sides(self, role: int, node: int) -> list[_Side]:
        graph, sides = self._graph, []
        tables = {
            (AUTHOR, ITEM): graph.author_item,
            (AUTHOR, REPOSTER): graph.author_reposter,
            (ITEM, REPOSTER): graph.item_reposter,
        }
        for other in sorted({AUTHOR, ITEM, REPOSTER} - {role}):
            table = tables[min(role, other), max(role, other)]
            pairs, margins = table.pairs, table.lefts if role < other else table.rights
            own, far = (pairs.left, pairs.right) if role < other else (pairs.right, pairs.left)
            some = np.flatnonzero(own == node)
            some = some[pairs.weight[some] > 0]
            sides.append(_Side(other, far[some], pairs.weight[some], margins[node]))
        return sides

    def _role(self, role: int, node: int, trusted: bool) -> Role:
        sides, delta = self._sides(role, node), self._engine.parameters.delta
        entropies = {f"{ROLES[side.role]}s": evenness(side.margin, delta) for side in sides}
        share = (accounts := sides[0 if role == REPOSTER else 1].weight) / accounts.sum()
        share = share[share > 0]
        top = {}
        for side in sides:
            if trusted or side.role != REPOSTER:
                some = _heaviest(side.weight, _PARTNERS)
                partners = self._partners(side.role, side.partners[some], side.weight[some])
                top[f"{ROLES[side.role]}s"] = partners
        return Role(
            weight=float(self._scores.totals[role][node] / self._scores.unit),
            entropies=entropies,
            accounts=len(accounts),
            effective_accounts=math.exp(-float(share @ np.log(share))),
            propagation_rank=float(self._ranks[role][node]) if role != ITEM else None,
            capped=bool(self._guard(role, node) < 1 - 1e-9),
            models={
                model: self._standing(model, role, node, sides, entropies) for model in self._models
            },
            top=top,
        )

    def _guard(self, role: int, node: int) -> float:
        guarded, inc = (float(self._models[model][role][node]) for model in ("guarded", "inc"))
        return guarded / inc if inc else 1.0

    def _standing(
        self, model: str, role: int, node: int, sides: list[_Side], entropies: dict[str, float]
    ) -> Standing:
        values, unit = self._models[model][role], self._scores.unit
        if not values[node] >= 0:
            return Standing(score=None, rank=None, factors={}, discounted_by={})
        factors, less = {"weight": float(self._scores.totals[role][node] / unit)}, {}
        if model in ("guarded", "inc", "t-mdu"):
            beta = self._engine.parameters.beta
            factors |= {f"breadth_of_{name}": value**beta for name, value in entropies.items()}
            less = dict(self._dependence(model, role, side) for side in sides)
            factors["discount"] = left if (left := 1 - sum(less.values())) > 1e-12 else 0.0
            if model == "guarded":
                factors["guard"] = self._guard(role, node)
        elif model == "t-ratio" and role != REPOSTER:
            posts = self._graph.adoptions.lefts if role == AUTHOR else self._graph.adoptions.rights
            factors["per_post"] = float(unit / posts[node].total)
        elif model not in ("t-count", "t-ratio"):
            factors = {}
        score = float(significant(values[node : node + 1] / unit)[0])
        rank = self._rank(role, node, values)
        return Standing(score=score, rank=rank, factors=factors, discounted_by=less)

    def _dependence(self, model: str, role: int, side: _Side) -> tuple[str, float]:
        """How much of an entity's spread is put down to its partners on one side."""
        name: str = ROLES[side.role]
        if model != "t-mdu" and (role, side.role) in _BY_RANK:
            name, values = f"{name}_propagation_rank", self._ranks[side.role][side.partners]
        else:
            scores = self._models["t-mdu" if model == "t-mdu" else "inc"][side.role]
            totals = self._scores.totals[side.role]
            name, values = f"{name}_rate", scores[side.partners] / totals[side.partners] / 2
        return name, float(np.average(values, weights=side.weight))

    def _rank(self, role: int, node: int, values: Array) -> int | None:
        if np.count_nonzero(values > values[node] * (1 + 1e-7)) >= MAX_K:
            return None
        rivals = (values >= values[node] * (1 - 1e-7)) & (self._scores.reach[role] > 0)
        picked, _ = best(values, rivals, self._scores.unit, self._ids[role].column(), MAX_K)
        return next((int(place) + 1 for place in np.flatnonzero(picked == node)), None)

    def _examples(self, acts: Array) -> list[Example]:
        """The posts whose reposts weigh the most, each shown by itself or else by a repost."""
        ledger = self._engine.ledger
        rows = ledger.rows
        is_repost, of = rows.kind[acts] == Kind.REPOST, rows.of[acts]
        post = np.where(is_repost & (of > 0), of, rows.id[acts])
        posts, which = np.unique(post, return_inverse=True)
        weight = weights(self._engine, rows.time[acts]) * np.where(is_repost, 1, 1e-6)
        examples, sources, ids = [], [], ledger.event_ids
        for one in _heaviest(np.bincount(which, weight), _EXAMPLES):
            same = np.flatnonzero(which == one)
            row = rows[acts[same[is_repost[same].argmin()]]]
            source = rows[row.source] if row.source else row
            sources.append((ids[source.id].as_py(), int(source.time)))
            examples.append(
                Example(
                    id=ids[posts[one]].as_py(),
                    time=format_time(int(source.time)),
                    author=self._named(AUTHOR, np.array([row.credited]))[0],
                    reposts=int(is_repost[same].sum()),
                    text=None,
                )
            )
        texts = self._texts(dict(sources))
        for example, (id, _) in zip(examples, sources, strict=True):
            example["text"] = texts.get(id)
        return examples

    def _named(self, role: int, nodes: Array) -> list[Named]:
        ids, names = self._ids[role].column().take(nodes), self._labels[role](nodes)
        both = zip(ids.to_pylist(), names.to_pylist(), strict=True)
        return [Named(id=id, name=name) for id, name in both]

    def _partners(self, role: int, nodes: Array, amplified: Array) -> list[Partner]:
        both = zip(self._named(role, nodes), (amplified / self._scores.unit).tolist(), strict=True)
        return [Partner(**named, weight=weight) for named, weight in both]

    def _edges(self, authors: Array, reposters: Array, weight: Array) -> list[Edge]:
        ends = self._named(AUTHOR, authors), self._named(REPOSTER, reposters)
        return [
            Edge(author=author, reposter=reposter, weight=value)
            for author, reposter, value in zip(*ends, weight.tolist(), strict=True)
        ]


def _heaviest(weight: Array, k: int) -> Array:
    some = np.flatnonzero(weight > 0)
    if len(some) > k:
        some = some[np.argpartition(-weight[some], k)[:k]]
    return some[np.argsort(-weight[some], kind="stable")]
