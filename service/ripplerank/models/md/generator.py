"""A network with planted viral items, viral users and susceptible users (thesis, 3.4.1)."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from scipy import sparse

from ripplerank.arrays import Array, Column
from ripplerank.events.batch import Batch, Kind
from ripplerank.models.synthetic import batch_of
from ripplerank.times import DAY

STEPS = 10  # of a day each, which is md's default threshold

_EXPONENT, _MAX_DEGREE = 2.5, 100
_START = 15_000 * DAY


class Planted(NamedTuple):
    events: Batch
    viral_items: list[str]
    viral_users: list[str]
    susceptible_users: list[str]


def plant(users: int, items: int, width: float, seed: int) -> Planted:
    """A tenth of the items and a hundredth of the users score above 1 - `width`; the rest, below
    `width`."""
    random = np.random.default_rng(seed)
    follower, followee = _network(users, random)
    audience = sparse.csr_array((np.ones(len(follower)), (followee, follower)), (users, users))
    hubs = np.lexsort((random.random(users), -np.diff(audience.indptr)))[: users // 10]
    viral_users, virality = _scores(users, hubs, users // 100, width, random)
    susceptible, susceptibility = _scores(users, hubs, users // 100, width, random)
    viral_items, appeal = _scores(items, np.arange(items), items // 10, width, random)

    adoptions = []
    for item in range(items):
        external = random.uniform(0.01, 0.05)
        adopted, latest = np.zeros(users, bool), np.zeros(0, int)
        for step in range(STEPS):
            resistance = np.log1p(-virality[latest]) @ audience[latest]
            internal = (-np.expm1(resistance) + appeal[item] + susceptibility) / 3  # eq. 3.8
            chance = external + np.where(resistance < 0, internal, 0)
            latest = np.flatnonzero((random.random(users) < chance) & ~adopted)
            adopted[latest] = True
            adoptions.append(np.stack(np.broadcast_arrays(latest, item, step)))
    user, item_of, step_of = np.concatenate(adoptions, axis=1)

    posts = {
        "kind": np.full(len(user), Kind.POST, np.int8),
        "id": np.arange(len(user)),
        "time": _START + step_of * DAY,
        "user": _names("user", user),
        "items": pa.ListArray.from_arrays(np.arange(len(user) + 1), _names("#item", item_of)),
    }
    follows = {
        "kind": np.full(len(follower), Kind.FOLLOW, np.int8),
        "time": np.full(len(follower), _START - DAY),
        "user": _names("user", follower),
        "author": _names("user", followee),
    }
    return Planted(
        Batch.join([batch_of(follows), batch_of(posts)]),
        _names("#item", viral_items).to_pylist(),
        _names("user", viral_users).to_pylist(),
        _names("user", susceptible).to_pylist(),
    )


def _network(users: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Mutual follows by the expected degree model, with degrees from a power law."""
    power = 1 - _EXPONENT
    degree = (1 + random.random(users) * (_MAX_DEGREE**power - 1)) ** (1 / power)
    ends = random.choice(users, (random.poisson(degree.sum() / 2), 2), p=degree / degree.sum())
    links = np.unique(np.concatenate([ends, ends[:, ::-1]]), axis=0)
    follower, followee = links[links[:, 0] != links[:, 1]].T
    return follower, followee


def _scores(
    size: int, eligible: Array, count: int, width: float, random: np.random.Generator
) -> tuple[Array, Array]:
    chosen, scores = random.choice(eligible, count, replace=False), random.uniform(0, width, size)
    scores[chosen] += 1 - width
    return chosen, scores


def _names(prefix: str, numbers: Array) -> Column:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")
