"""The stored walks, after many small updates, against their exact expectation."""

from random import Random

import numpy as np
import pytest

from ripplerank.engine.engine import Engine
from ripplerank.engine.ranks import expected_ranks
from ripplerank.engine.walks import Walks
from ripplerank.events.decode import decode_objects
from ripplerank.parameters import Parameters
from ripplerank.times import now
from tests import naive
from tests.streams import START, in_batches, repost


def shifting_stream(random, size):
    """Power-law reposts whose hubs change halfway, with one in six deleted a little later."""
    events = []
    for number in range(size):
        hub = int(200 * random.random() ** 4)
        author = f"a{hub if number < size / 2 else 199 - hub}"
        events.append(
            repost(number, f"r{int(3000 * random.random() ** 2)}", author, time=START + number)
        )
        if number % 6 == 0:
            events.append(
                {
                    "type": "delete",
                    "id": str(number - random.randrange(300)),
                    "time": START + number,
                }
            )
    return events


def feed(events, seed, **parameters):
    """The engine after small batches, and the share of walks that each one rerouted."""
    engine, shares = Engine(Parameters.parse(seed=seed, **parameters), walks_from=0), []
    for batch in in_batches(Random(seed), events, 30):
        walks, before = engine.walks, engine.walks.redrawn if engine.walks else 0
        engine.add(decode_objects(batch, 1, now()))
        engine.propagation_ranks()
        if engine.walks is walks:
            shares.append((walks.redrawn - before) / np.count_nonzero(walks.paths() < 0))
    return engine, shares


def hub_bias(seeds, **parameters):
    """The walks' summed rank of the ten top authors, over its expectation."""
    found = expected = 0.0
    for seed in seeds:
        engine, shares = feed(shifting_stream(Random(seed), 6000), seed, **parameters)
        assert len(shares) > 400, "the walks were kept, not drawn afresh"
        exact = expected_ranks(engine.graph.author_reposter, engine.graph.users)[0]
        hubs = np.argsort(exact)[-10:]
        found += engine.propagation_ranks()[0][hubs].sum()
        expected += exact[hubs].sum()
    return found / expected


@pytest.mark.parametrize("retention", ["none", "4000s"])
def test_walks_are_unbiased(retention):
    assert hub_bias(range(3), half_life="1000s", retention=retention) == pytest.approx(1, abs=0.03)


def test_that_check_notices_walks_that_ignore_new_weight(monkeypatch):
    nothing = np.zeros(0, np.int32)
    monkeypatch.setattr("ripplerank.engine.walks._diverted", lambda *_: (nothing, nothing))
    assert hub_bias([0], half_life="1000s", retention="none") < 0.9


def test_every_move_follows_a_live_edge_in_proportion_to_its_weight():
    engine, shares = feed(shifting_stream(Random(9), 6000), 9, half_life="1000s", retention="4000s")
    assert np.median(shares) < 0.1
    table = engine.graph.author_reposter
    pairs = table.pairs[table.pairs.instances > 0]
    chance = {}
    for weight, author, reposter, _ in pairs.tolist():
        chance[2 * author, 2 * reposter + 1] = weight / table.lefts.total[author]
        chance[2 * reposter + 1, 2 * author] = weight / table.rights.total[reposter]
    paths = engine.walks.paths()
    moves = [
        (one, abs(other))
        for one, other in zip(paths[:-1].tolist(), paths[1:].tolist(), strict=True)
        if one > 0
    ]
    assert set(moves) <= chance.keys()
    starts = np.abs(paths[np.concatenate([[0], np.flatnonzero(paths < 0)[:-1] + 1])])
    assert sorted(starts.tolist()) == sorted({node for node, _ in chance})
    # If moves follow their chances, 1 / (chance * degree) has mean 1.
    degree = np.bincount([node for node, _ in chance])
    assert np.mean([1 / (chance[move] * degree[move[0]]) for move in moves]) == pytest.approx(
        1, abs=0.04
    )


def test_expectation_matches_its_twin_and_fresh_walks():
    events = shifting_stream(Random(4), 1500)
    engine, _ = feed(events, 0, half_life="1000s")
    table, users = engine.graph.author_reposter, engine.graph.users
    exact = expected_ranks(table, users)
    names = engine.ledger.accounts.ids.column().to_pylist()
    found = {
        (2 * side, names[user]): rank
        for side in (0, 1)
        for user, rank in enumerate(exact[side])
        if rank
    }
    assert found == pytest.approx(naive.propagation_rank(naive.instances_of(events, 1000, 10_000)))
    mean = np.mean([Walks(table, users, seed).ranks(users) for seed in range(200)], axis=0)
    assert np.abs(mean - exact).sum() < 0.04


def test_walks_are_seeded_and_can_be_adopted():
    events = shifting_stream(Random(1), 1000)
    one, again = feed(events, 7)[0], feed(events, 7)[0]
    assert np.array_equal(one.walks.paths(), again.walks.paths())
    users = one.graph.users
    adopted = Walks(one.graph.author_reposter, users, 0, one.walks.paths())
    assert np.array_equal(adopted.ranks(users), one.walks.ranks(users))
