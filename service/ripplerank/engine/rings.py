"""Suspicious groups: a few accounts that repost the same authors over and over, to little reach.

A tie is a reposter with five or more decayed reposts of one author. An author is suspect if ties
bring her half of her reposts, and a group is whoever those ties connect.
"""

from collections import defaultdict

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.activity import acts_of, summed_by_pair, weights
from ripplerank.engine.engine import Engine
from ripplerank.engine.top import significant
from ripplerank.events.batch import Kind
from ripplerank.rankings import Named, TopList

_TIE = 5
_MOST_MEMBERS = 50
_LEAST_REPOSTS = 10
_LEAST_SCORE = 4
_NAMED = 3


def suspicious(engine: Engine, k: int) -> TopList:
    """A group's score is its authors' reposts for each account that reposts them, both decayed."""
    author, reposter, weight = _reposts_of_candidates(engine)
    tied = weight >= _TIE
    tied &= (2 * np.bincount(author, weight * tied) >= np.bincount(author, weight))[author]
    groups = [one for one in _connected(author[tied], reposter[tied]) if len(one) <= _MOST_MEMBERS]
    accounts = engine.ledger.accounts
    group_of = np.full(len(accounts.ids), len(groups))
    for number, members in enumerate(groups):
        group_of[members] = number
    suspect = np.isin(author, author[tied])
    group, _, weight = summed_by_pair(group_of[author[suspect]], reposter[suspect], weight[suspect])
    reposts, reach = np.bincount(group, weight), np.bincount(group)
    scores = significant(reposts / np.maximum(np.bincount(group, np.minimum(weight, 1)), 1))

    found = []
    for number, members in enumerate(groups):
        if reposts[number] >= _LEAST_REPOSTS and scores[number] >= _LEAST_SCORE:
            ids, names = accounts.ids.column().take(members), accounts.labels(np.array(members))
            named = sorted(zip(ids.to_pylist(), names.to_pylist(), strict=True))
            found.append((-scores[number], named, number))
    found = sorted(found)[:k]
    picked = [number for *_, number in found]
    return TopList(
        ids=[named[0][0] for _, named, _ in found],
        names=[_title([name for _, name in named]) for _, named, _ in found],
        scores=scores[picked].tolist(),
        weights=significant(reposts[picked]).tolist(),
        reach=reach[picked].tolist(),
        members=[[Named(id=id, name=name) for id, name in named] for _, named, _ in found],
    )


def _reposts_of_candidates(engine: Engine) -> tuple[Array, Array, Array]:
    """Decayed reposts by author and reposter. The graph narrows the search but cannot end it:
    there, one repost of a post with five hashtags weighs five."""
    scores = engine.settle()
    assert engine.graph
    pairs = engine.graph.author_reposter.pairs
    heavy = pairs[np.flatnonzero(pairs.weight >= _TIE * (1 - 1e-9) * scores.unit)]
    most_tied = np.bincount(heavy.left, heavy.weight / scores.unit, len(engine.ledger.accounts.ids))
    rows = engine.ledger.rows
    acts = acts_of(engine, most_tied > 0) if len(heavy) else np.zeros(0, int)
    acts = acts[rows.kind[acts] == Kind.REPOST]
    author, weight = rows.credited[acts], weights(engine, rows.time[acts])
    some = ((2 + 1e-6) * most_tied >= np.bincount(author, weight, len(most_tied)))[author]
    return summed_by_pair(author[some], rows.user[acts[some]], weight[some])


def _connected(left: Array, right: Array) -> list[list[int]]:
    neighbours = defaultdict(list)
    for one, other in zip(left.tolist(), right.tolist(), strict=True):
        neighbours[one].append(other)
        neighbours[other].append(one)
    groups, seen = [], set()
    for first in neighbours:
        if first not in seen:
            seen.add(first)
            group = [first]
            for member in group:
                group += (fresh := set(neighbours[member]) - seen)
                seen |= fresh
            groups.append(group)
    return groups


def _title(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
