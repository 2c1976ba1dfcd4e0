"""Why a user or an item has its score: the factors, the partners and the posts behind it."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Records, numbers
from ripplerank.engine.activity import acts_of, acts_with, summed_by_pair, weights
from ripplerank.engine.breadth import evenness
from ripplerank.engine.engine import Engine
from ripplerank.engine.jit import kernel
from ripplerank.engine.scores import AUTHOR, ITEM, REPOSTER
from ripplerank.engine.top import best, significant
from ripplerank.entities import ROLES, Edge, Example, Explanation, Matches, Partner, Role, Standing
from ripplerank.events.batch import Kind
from ripplerank.events.items import kind_of
from ripplerank.parameters import TEMPORAL_MODELS
from ripplerank.rankings import MAX_K, Named
from ripplerank.times import format_time

_PARTNERS = 10
_EXAMPLES = 3
_SPREADERS, _EDGES_EACH = 8, 6
_EDGES = 24  # into and out of a user
# Where `inc` takes a partner's propagation rank in place of half its rate.
_BY_RANK = {(ITEM, AUTHOR), (ITEM, REPOSTER), (AUTHOR, REPOSTER)}

_ASIDE = ThreadPoolExecutor(1, "explain")  # searches the ledger while the tables are searched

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
        self._models = {
            model: engine.recent_mdu() if model == "t-mdu" else engine.scores(model)
            for model in TEMPORAL_MODELS
        }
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
        roles = [AUTHOR, REPOSTER][: 1 + trusted]
        finding = _ASIDE.submit(acts_of, self._engine, marked, user if trusted else 0)
        sides = self._sides(roles, user)
        explained = self._roles(user, sides, trusted)
        acts = self._engine.ledger.rows.take(finding.result())
        hers = acts.compress(acts.credited == user)
        found = self._explain(AUTHOR, user, explained, acts, hers, weights(self._engine, hers.time))
        if not (found and trusted):
            return found
        for role, both in sides.items():
            side = both[_accounts_side(role)]
            some = _heaviest(side.weight, _EDGES)
            ends = [np.full(len(some), user), side.partners[some]][:: 1 if role == AUTHOR else -1]
            found["spread"] += self._edges(ends[0], ends[1], side.weight[some] / self._scores.unit)
        return found

    def item(self, key: str, trusted: bool) -> Explanation | None:
        if not (item := self._number(ITEM, key)):
            return None
        finding = _ASIDE.submit(acts_with, self._engine, item)
        explained = self._roles(item, self._sides([ITEM], item), trusted)
        acts = self._engine.ledger.rows.take(finding.result())
        weight = weights(self._engine, acts.time)
        found = self._explain(ITEM, item, explained, acts, acts, weight)
        if found and trusted:
            author, weight = acts.credited.copy(), weight * (acts.kind == Kind.REPOST)
            ties = []
            for spreader in _heaviest(np.bincount(author, weight), _SPREADERS):
                hers = np.flatnonzero(author == spreader)
                edges = summed_by_pair(author[hers], acts.user[hers], weight[hers])
                some = _heaviest(edges[2], _EDGES_EACH)
                ties.append([column[some] for column in edges])
            if ties:
                found["spread"] = self._edges(*map(np.concatenate, zip(*ties, strict=True)))
        return found

    def search(self, text: str, trusted: bool) -> Matches:
        """The heaviest live users and items whose id or handle holds `text`."""
        totals = self._scores.totals

        def matches(role: int, weight: Array) -> list[Partner]:
            live, wanted = np.flatnonzero(weight > 0), text.lower()
            columns = [self._ids[role].column().take(live)]
            columns += [self._labels[role](live)] if role != ITEM else []
            hit, exact = np.zeros((2, len(live)), bool)
            for column in map(pc.utf8_lower, columns):
                hit |= numbers(pc.match_substring(column, wanted))
                exact |= numbers(pc.equal(column, wanted)) | numbers(pc.equal(column, f"#{wanted}"))
            some = live[_heaviest(hit * weight[live] + exact * weight.max(), _PARTNERS)]
            return self._partners(role, some, weight[some])

        users = totals.authors + totals.reposters if trusted else totals.authors
        return Matches(users=matches(AUTHOR, users), items=matches(ITEM, totals.items))

    def _number(self, role: int, id: str) -> int:
        return int(self._ids[role].find(pa.array([id]))[0])

    def _explain(
        self,
        role: int,
        node: int,
        roles: dict[str, Role],
        acts: Records,
        posts: Records,
        weight: Array,
    ) -> Explanation | None:
        """`posts` are the acts that examples are taken from, and `weight` is theirs."""
        if not len(acts):
            return None
        [named], time = self._named(role, np.array([node])), acts.time
        return Explanation(
            **named,
            kind=kind_of(named["id"]) if role == ITEM else "user",
            as_of=format_time(self._engine.clock.read().time),
            first_seen=format_time(int(time.min())),
            last_seen=format_time(int(time.max())),
            roles=roles,
            spread=[],
            spread_by_community=[],
            examples=self._examples(posts, weight),
        )

    def _sides(self, roles: list[int], node: int) -> dict[int, list[_Side]]:
        """For each of these roles that the entity has, its rows in that role's two tables."""
        graph = self._graph
        tables = {
            (AUTHOR, ITEM): graph.author_item,
            (AUTHOR, REPOSTER): graph.author_reposter,
            (ITEM, REPOSTER): graph.item_reposter,
        }

        def side(role: int, other: int) -> _Side:
            table = tables[min(role, other), max(role, other)]
            pairs, margins = table.pairs, table.lefts if role < other else table.rights
            some = _pairs_of(pairs, role < other, node)
            partners = (pairs.right if role < other else pairs.left)[some]
            return _Side(other, partners, pairs.weight[some], margins[node])

        return {
            role: [side(role, other) for other in (AUTHOR, ITEM, REPOSTER) if other != role]
            for role in roles
            if self._scores.reach[role][node]
        }

    def _roles(self, node: int, sides: dict[int, list[_Side]], trusted: bool) -> dict[str, Role]:
        return {ROLES[role]: self._role(role, node, both, trusted) for role, both in sides.items()}

    def _role(self, role: int, node: int, sides: list[_Side], trusted: bool) -> Role:
        delta = self._engine.parameters.delta
        entropies = {f"{ROLES[side.role]}s": evenness(side.margin, delta) for side in sides}
        share = (accounts := sides[_accounts_side(role)].weight) / accounts.sum()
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
        # Its partners' rates under t-mdu may be a few seconds old, but its own is worked out now.
        exact = math.prod(factors.values()) if model == "t-mdu" else values[node] / unit
        score = float(significant(np.array([exact]))[0])
        rank = self._rank(role, node, values)
        return Standing(score=score, rank=rank, factors=factors, discounted_by=less)

    def _dependence(self, model: str, role: int, side: _Side) -> tuple[str, float]:
        """How much of an entity's spread is put down to its partners on one side."""
        name: str = ROLES[side.role]
        if model != "t-mdu" and (role, side.role) in _BY_RANK:
            return f"{name}_propagation_rank", _mean(side, self._ranks[side.role], None)
        scores = self._models["t-mdu" if model == "t-mdu" else "inc"][side.role]
        return f"{name}_rate", _mean(side, scores, self._scores.totals[side.role]) / 2

    def _rank(self, role: int, node: int, values: Array) -> int | None:
        near = np.flatnonzero(values >= values[node] * (1 - 1e-7))
        level = values[near] <= values[node] * (1 + 1e-7)
        if (above := len(near) - int(np.count_nonzero(level))) >= MAX_K:
            return None
        if len(near := near[level]) == 1:
            return above + 1
        ids, reach = self._ids[role].column().take(near), self._scores.reach[role][near]
        picked, _ = best(values[near], reach, self._scores.unit, ids, MAX_K - above)
        return next((above + int(at) + 1 for at in np.flatnonzero(near[picked] == node)), None)

    def _examples(self, acts: Records, weight: Array) -> list[Example]:
        """The posts whose reposts weigh the most, each shown by itself or else by a repost."""
        ledger = self._engine.ledger
        rows = ledger.rows
        is_repost = acts.kind == Kind.REPOST
        coded = pa.array(np.where(is_repost & (acts.of > 0), acts.of, acts.id)).dictionary_encode()
        posts, which = numbers(coded.dictionary), numbers(coded.indices)
        weight = weight * np.where(is_repost, 1, 1e-6)
        examples, sources, ids = [], [], ledger.event_ids
        for one in _heaviest(np.bincount(which, weight), _EXAMPLES):
            same = np.flatnonzero(which == one)
            row = acts[same[is_repost[same].argmin()]]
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


def _accounts_side(role: int) -> int:
    """Which of a role's sides holds the accounts that it reaches."""
    return 0 if role == REPOSTER else 1


@kernel
def _pairs_of(pairs: Records, on_left: bool, node: int) -> Array:
    found, size = np.empty(len(pairs), np.int32), 0
    for at in range(len(pairs)):
        pair = pairs[at]
        if (pair.left if on_left else pair.right) == node and pair.weight > 0:
            found[size] = at
            size += 1
    return found[:size]


def _mean(side: _Side, values: Array, totals: Array | None) -> float:
    """Over an entity's instances, of each partner's value or its share of the partner's total."""
    return _weighted_sum(side.partners, side.weight, values, totals) / float(side.weight.sum())


@kernel
def _weighted_sum(partners: Array, weight: Array, values: Array, totals: Array | None) -> float:
    total = 0.0
    for at, partner in enumerate(partners):
        total += weight[at] * (values[partner] / (1.0 if totals is None else totals[partner]))
    return total


def _heaviest(weight: Array, k: int) -> Array:
    some = np.flatnonzero(weight > 0)
    if len(some) > k:
        some = some[np.argpartition(-weight[some], k)[:k]]
    return some[np.argsort(-weight[some], kind="stable")]
