"""Rising items, suspicious groups, and items that travel together."""

from collections import Counter
from random import Random

import pytest

from ripplerank import score
from ripplerank.events.lines import Lines
from ripplerank.events.records import decode_lines
from ripplerank.simulate.stream import Shape, Simulation
from ripplerank.times import now
from tests.streams import DATA, START, needs_data, post, repost

HOUR = 3600
MIDNIGHT = START - START % (24 * HOUR) + 96 * HOUR


def with_a_burst(onset):
    """Days of a popular tag and a background, and from `onset` a smaller, new one."""
    times = range(onset - 80 * HOUR, onset + 2 * HOUR, 120)
    events = [post(f"s{time}", f"u{time % 997}", ["#always", "#ever"], time) for time in times]
    return events + [post(f"b{n}", f"new{n}", ["#news"], onset + 200 * n) for n in range(30)]


def test_a_burst_rises_alike_at_noon_and_across_midnight_and_a_steady_tag_never():
    noon, midnight = (
        score(with_a_burst(onset)).rising for onset in (MIDNIGHT + 11 * HOUR, MIDNIGHT - HOUR)
    )
    assert [(row["id"], row["reach"], row["baseline"]) for row in noon] == [("#news", 30, 0)]
    assert midnight == noon


def test_one_busy_account_raises_nothing():
    spam = [post(f"x{n}", "bot", ["#spam"], MIDNIGHT + n) for n in range(500)]
    assert [row["id"] for row in score(with_a_burst(MIDNIGHT) + spam).rising] == ["#news"]


def test_rising_equals_its_definition():
    random, end = Random(1), START + 90 * HOUR
    events = [post(f"e{n}", f"e{n}", ["#t0"], end) for n in range(3)]
    for n in range(3000):
        tag = random.randrange(12)
        age = int(90 * HOUR * random.random() ** (1 + tag // 4))
        events.append(post(n, f"u{random.randrange(200)}", [f"#t{tag}"], end - age))
    uses = {((end - one["time"]) // (4 * HOUR), one["items"][0], one["user"]) for one in events}
    lately = Counter(tag for window, tag, _ in uses if window == 0)
    before = Counter(tag for window, tag, _ in uses if 2 < window <= 18)
    expected = {}
    for tag, count in lately.items():
        usual = before[tag] * max(1 / 16, lately.total() / before.total())
        if count >= max(3, 1.5 * usual):
            expected[tag] = (count - usual) / (1 + usual + (usual / 4) ** 2) ** 0.5
    assert expected
    assert {row["id"]: row["score"] for row in score(events).rising} == pytest.approx(expected)


@needs_data
def test_election_day_rises_on_election_day():
    report = score(DATA / "streams" / "congress.jsonl.gz", at="2020-11-03T18:00:00Z", top=3)
    assert "#electionday" in [row["id"] for row in report.rising]


@pytest.mark.parametrize("seed", range(3))
def test_the_demo_ring_is_suspicious_and_no_organic_burst_is(seed):
    simulation = Simulation(Shape.of(200_000, 8), seed)
    batches = (decode_lines(Lines.numbered(block, 1, now())) for block in simulation.lines())
    groups = [row["members"] for row in score(batches, half_life="1h").suspicious]
    assert [{one["id"] for one in group} for group in groups] == [set(simulation.truth()["ring"])]


def test_a_loyal_fan_and_many_hashtags_make_no_ring():
    ring = [repost(f"r{n}", f"ring{n % 3}", f"ring{(n + 1) % 3}") for n in range(30)]
    crowd = [repost(f"c{n}", "loyal" if n < 20 else f"fan{n}", "star") for n in range(80)]
    tagged = [repost(f"t{n}", "pal", "tagger", [f"#t{tag}" for tag in range(9)]) for n in range(4)]
    [group] = score(ring + crowd + tagged).suspicious
    assert (group["name"], group["weight"], group["score"]) == ("ring0, ring1, ring2", 30, 10)
