"""md against a twin written from the thesis's sets, and its generator and experiments."""

import json
import math
from collections import defaultdict
from itertools import product
from random import Random

import numpy as np
import pytest

import ripplerank
from ripplerank.errors import InputError
from ripplerank.evaluate.tasks.retweet_order import judge
from ripplerank.library import batches_of
from ripplerank.models.follows import follows_of
from ripplerank.models.loading import load_stream
from ripplerank.times import SECOND
from tests.streams import START, jsonl, post, repost
from tests.support.commands import command, refusal

THRESHOLD = 150


def follow(user, target, time, kind="follow"):
    return {"type": kind, "user": user, "target": target, "time": time}


def network(seed):
    """Posts, and one or two spells of following for some pairs."""
    random, users = Random(seed), [f"u{n}" for n in range(15)]
    posts = [
        post(n, random.choice(users), random.sample(["#a", "#b", "#c", "#d", "#e"], 2), time)
        for n, time in enumerate(START + 10 * random.randrange(100) for _ in range(60))
    ]
    spells = []
    for follower, followee in {tuple(random.sample(users, 2)): 0 for _ in range(90)}:
        turns = sorted(random.sample(range(START - 500, START + 900, 10), random.randint(1, 3)))
        for since, until in zip(turns[::2], [*turns[1::2], math.inf], strict=False):
            spells.append((follower, followee, since, until))
    return posts, spells


def twin(posts, spells):
    uses = defaultdict(list)
    for one in posts:
        for item in one["items"]:
            uses[one["user"], item].append(one["time"])
    items = sorted({item for _, item in uses})
    exposers, infectors = defaultdict(set), defaultdict(set)
    for v, u, since, until in spells:
        for x in items:
            adopted = min(uses.get((v, x), [math.inf]))
            for time in uses.get((u, x), ()):
                if since - THRESHOLD <= time < min(adopted, until) and since < adopted:
                    exposers[v, x].add(u)
                    if adopted - time <= THRESHOLD:
                        infectors[v, x].add(u)
    passed = [(u, x, v) for (v, x), sources in infectors.items() for u in sources]
    chances = defaultdict(int)
    for key in [("V", u) for u, _ in uses] + [("I", x) for _, x in uses]:
        chances[key] += 1
    for v, _ in exposers:
        chances["S", v] += 1

    def unit(scores):
        return {key: value / math.hypot(*scores.values()) for key, value in scores.items()}

    scores = unit(dict.fromkeys(chances, 1))
    for _ in range(20):
        sums = dict.fromkeys(chances, 0)
        for u, x, v in passed:
            dull, weak, hard = 1 - scores["I", x], 1 - scores["V", u], 1 - scores["S", v]
            sums["I", x] += weak * hard / len(infectors[v, x])
            sums["V", u] += dull * hard / len(infectors[v, x])
            sums["S", v] += dull * weak / len(exposers[v, x])
        scores = unit({key: total / chances[key] for key, total in sums.items()})
    found = {
        name: unit({key: value for (kind, key), value in scores.items() if kind == letter})
        for name, letter in (
            ("item_virality", "I"),
            ("user_virality", "V"),
            ("susceptibility", "S"),
        )
    }

    def count(role, key, *parts):
        return len({tuple(one[part] for part in parts) for one in passed if one[role] == key})

    sources, spread, targets = (set(column) for column in zip(*passed, strict=True))
    return found | {
        "popularity": {x: chances["I", x] / 15 for x in items},
        "viral_coefficient": {x: count(1, x, 2) / count(1, x, 0) for x in spread},
        "fan_out": {u: count(0, u, 1, 2) / count(0, u, 1) for u in sources},
        "fan_in": {v: count(2, v, 1) / chances["S", v] for v in targets},
    }


@pytest.mark.parametrize("seed", range(5))
def test_md_and_its_baselines_equal_their_twins(seed):
    posts, spells = network(seed)
    events = posts + [follow(*spell[:3]) for spell in spells]
    events += [follow(v, u, until, "unfollow") for v, u, _, until in spells if until < math.inf]
    Random(seed).shuffle(events)
    fitted = ripplerank.fit("md", events, threshold=f"{THRESHOLD}s")
    for name, expected in twin(posts, spells).items():
        of_items = name in ("item_virality", "popularity", "viral_coefficient")
        ids = (fitted.items if of_items else fitted.users).ids.to_pylist()
        assert fitted.arrays[name] == pytest.approx([expected.get(id, 0) for id in ids]), name


def test_a_follow_is_inferred_at_the_third_mention_or_repost():
    texts = ["hi @Bo!", "mail me: ann@bo", "@bo, @bo and @cy", "@ann @nobody"]
    events = [post(n, "ann", time=START + n, text=text) for n, text in enumerate(texts)]
    events += [repost("r", "ann", "bo", time=START + 9, text="RT @cy @cy"), post("c", "cy")]
    stream = load_stream(batches_of(events))

    def follows(**options):
        found, ids = follows_of(stream, **options), stream.users.ids.to_pylist()
        return [(ids[v], ids[u], at // SECOND - START) for v, u, at, _ in zip(*found, strict=True)]

    assert follows() == [("ann", "bo", 9)]
    assert follows(contacts=1) == [("ann", "bo", 0), ("ann", "cy", 2)]
    assert follows(before=(START + 9) * SECOND) == []


@pytest.mark.parametrize(
    ("events", "options", "cause"),
    [
        ([post(1, items=[])], {}, "no post has an item"),
        ([post(1)], {}, "md needs follows"),
        ([post(1), follow("bo", "ann", START)], {}, "longer --threshold"),
        ([post(1)], {"threshold": "none"}, "cannot be none"),
        ([post(1)], {"treshold": "1h"}, "unknown field `treshold`"),
    ],
)
def test_too_little_data_names_what_to_change(events, options, cause):
    with pytest.raises(InputError, match=cause):
        ripplerank.fit("md", events, **options)


def test_md_finds_what_the_generator_planted():
    found = json.loads(command("evaluate", "--task", "md-planted", "--json"))
    precision = {
        (row[0], row[1]): row[2] for row in found["tasks"]["md-planted"]["tables"][0]["rows"]
    }
    baselines = [precision["viral items", name] for name in ("popularity", "viral coefficient")]
    assert precision["viral items", "md"] > max(0.8, *baselines)
    assert precision["susceptible users", "md"] >= 0.7


def test_retweet_order_compares_posts_that_have_only_one_of_the_two_items():
    tags = [["#a"], ["#a"], ["#b"], ["#c"], ["#a", "#b"], ["#a", "#b"], ["#a", "#b"]]
    events = [post(n, "ann", items) for n, items in enumerate(tags)]
    events += [
        repost(f"{who}{n}", who, items=None, of=str(n))
        for who in ("bo", "stranger")
        for n in (0, 4, 5)
    ]
    stream = load_stream(batches_of([*events, follow("bo", "ann", START - 1)]))
    scores = np.array([[3.0, 2, 1], [1, 2, 3], [1, 1, 1], [2, 3, 1]])
    # a beats b by 1/2 to 0, though b's rate is the higher over all posts. Both beat c.
    assert judge(stream, stream.follows, np.ones(3, bool), scores).tolist() == [3, 0, 1.5, 2, 3]


def test_retweet_order_learns_only_from_before_each_period(tmp_path):
    """The item that is reposted changes just as the test begins, so every model must be wrong."""
    events = [follow(f"{who}{n}", who, START - 1) for who in "uvwxyz" for n in range(9)]
    for who, (period, liked, fans) in product("uvwxyz", [(0, "#a", 2), (1, "#a", 2), (2, "#b", 9)]):
        time, id = START + period * 86_400, f"{who}{period}"
        events += [post(id + item, who, [item], time) for item in ("#a", "#b")]
        events += [
            repost(f"{id}-{n}", f"{who}{n}", who, [liked], time + 5, of=id + liked)
            for n in range(fans)
        ]
    (tmp_path / "events.jsonl").write_bytes(jsonl(events))
    task = "evaluate", tmp_path / "events.jsonl", "--task", "retweet-order"
    found = json.loads(command(*task, "--period", "1d", "--json"))["tasks"]["retweet-order"]
    assert found["tables"][0]["rows"][-1] == ["all", 54, 0, 0, 0]
    assert "must span three of --period" in refusal(*task)
