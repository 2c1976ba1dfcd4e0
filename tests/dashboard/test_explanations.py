"""Explanations, against the engine's naive twin."""

import json
import math
from collections import Counter
from random import Random

import numpy as np
import pytest

from ripplerank.engine.activity import acts_with, uses_of
from ripplerank.engine.engine import Engine
from ripplerank.engine.explain import Explainer
from ripplerank.entities import ROLES
from ripplerank.events.decode import decode_objects
from ripplerank.parameters import Parameters
from ripplerank.times import SECOND, format_time, now
from tests import naive
from tests.streams import START, post, random_stream, repost

PRODUCTS = ("guarded", "inc", "t-mdu", "t-count", "t-ratio")


def explainer_of(events, **parameters):
    engine = Engine(Parameters.parse(**parameters))
    engine.add(decode_objects(events, 1, now()))
    return engine, Explainer(engine, lambda times: {})


def role_of(explainer, role, id):
    return (explainer.item if role == "item" else explainer.user)(id, True)["roles"][role]


@pytest.mark.parametrize("seed", range(3))
def test_every_explanation_multiplies_out_to_its_score(seed):
    events = random_stream(Random(seed), 500, 3000)
    engine, explainer = explainer_of(events, half_life=1200)
    instances, capped = naive.instances_of(events, 1200, 12_000), 0
    for model in PRODUCTS:
        expected = naive.scores_of(instances, model)
        for role, name in zip(ROLES, naive.LISTS, strict=True):
            rows = engine.top(model, 1000)[name].rows()
            assert {row["id"] for row in rows} == expected[name].keys() != set()
            for row in rows:
                found = role_of(explainer, role, row["id"])
                standing = found["models"][model]
                assert standing["rank"] == row["rank"]
                assert standing["score"] == pytest.approx(row["score"], rel=1e-7)  # t-mdu iterates
                product = math.prod(standing["factors"].values())
                assert product == pytest.approx(expected[name][row["id"]], rel=1e-6)
                capped += found["capped"]
    assert capped, "the guard's factor was among them"


def test_partners_and_accounts_are_those_of_the_instances():
    events = random_stream(Random(5), 400, 3000, users=9)
    _, explainer = explainer_of(events, half_life=1200)
    spread = [one for one in naive.instances_of(events, 1200, 12_000) if one[2]]
    for side, role in enumerate(ROLES):
        for id in {one[side] for one in spread}:
            found = role_of(explainer, role, id)
            for other in {0, 1, 2} - {side}:
                weights = Counter()
                for one in spread:
                    weights += {one[other]: one[3]} if one[side] == id else {}
                top = {one["id"]: one["weight"] for one in found["top"][f"{ROLES[other]}s"]}
                assert top == pytest.approx(dict(weights))
                if other == (0 if role == "reposter" else 2):
                    shares = [weight / weights.total() for weight in weights.values()]
                    assert found["accounts"] == len(shares)
                    even = math.prod(share**-share for share in shares)
                    assert found["effective_accounts"] == pytest.approx(even)


def test_examples_times_and_ties():
    events = [post("p", "ann", time=START), post("q", "bo", time=START + 5)]
    events += [repost(n, f"fan{n}", of="p", time=START + 10 + n) for n in range(3)]
    found = explainer_of(events)[1].item("#art", True)
    assert [(one["id"], one["reposts"]) for one in found["examples"]] == [("p", 3), ("q", 0)]
    seen = [format_time(time * SECOND) for time in (START, START + 12)]
    assert [found["first_seen"], found["last_seen"]] == seen
    ties = {(edge["author"]["id"], edge["reposter"]["id"]) for edge in found["spread"]}
    assert ties == {("ann", f"fan{n}") for n in range(3)}


@pytest.mark.parametrize("seed", range(3))
def test_the_search_for_one_item_finds_what_the_search_for_many_does(seed):
    events = random_stream(Random(seed), 400, 3000)
    Random(seed).shuffle(events)  # so that some posts come after their reposts
    engine, _ = explainer_of(events, half_life=200, items="hashtag,post")
    items = np.arange(len(engine.ledger.vocabulary.keys))
    rows, used = uses_of(engine, items > 0, 0)
    assert len(rows) > 100
    for item in items[1:]:
        assert acts_with(engine, item).tolist() == sorted(set(rows[used == item]))


def test_the_public_learns_nothing_of_who_reposts():
    _, explainer = explainer_of([repost(n, f"fan{n}") for n in range(4)])

    def answers(trusted):
        asked = [(explainer.user, "ann"), (explainer.user, "fan1"), (explainer.item, "#art")]
        return [json.dumps(ask(text, trusted)) for ask, text in [*asked, (explainer.search, "FA")]]

    assert all("fan" in answer for answer in answers(True))
    assert not any("fan" in answer for answer in answers(False))
