import json
from random import Random

import pytest

from ripplerank.events import records
from ripplerank.events.decode import decode_messages
from ripplerank.events.lines import Lines
from ripplerank.events.native import parse_uniform
from ripplerank.events.records import decode_lines
from ripplerank.events.write import native_lines
from ripplerank.times import MINUTE, SECOND
from tests.streams import START, jsonl, post, random_stream, repost

NOW = (START + 10**6) * SECOND
GOOD = repost(1, "bo")


def read(data):
    return decode_lines(Lines.numbered(data, 1, NOW))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"{", "truncated"),
        (b"not json", "malformed"),
        (b"[1]", "Expected `object`"),
        (b"{} x", "malformed"),
        (b'{"type": "post", "id": "\xff"}', "UTF-8"),
        (b'{"x": ' + b"[" * 500_000 + b"]" * 500_000 + b"}", "nested too deeply"),
        (GOOD | {"type": "like"}, "type 'like' is not one of"),
        (GOOD | {"type": None}, "'type' is missing"),
        (GOOD | {"id": ""}, "'id' is missing"),
        (GOOD | {"id": 1.5}, "$.id"),
        (GOOD | {"user": True}, "$.user"),
        (GOOD | {"user": "x" * 5000}, "'user' is longer than 4,096 bytes"),
        (GOOD | {"author": None}, "needs 'author' or 'of'"),
        (GOOD | {"time": None}, "'time' is missing"),
        (GOOD | {"time": "yesterday"}, "neither RFC 3339 nor Unix time"),
        (GOOD | {"time": -5}, "neither RFC 3339 nor Unix time"),
        (GOOD | {"time": 1e300}, "neither RFC 3339 nor Unix time"),
        (GOOD | {"time": "1969-01-01T00:00:00Z"}, "before 1970"),
        (GOOD | {"time": "9999-12-31T23:59:59-12:00"}, "in the future"),
        (GOOD | {"time": (NOW + 6 * MINUTE) // SECOND}, "in the future"),
        (GOOD | {"items": "#art"}, "$.items"),
        (GOOD | {"items": [None]}, "null"),
        (GOOD | {"items": ["#a"] * 101}, "more than 100 items"),
        (GOOD | {"text": "x" * 2**20}, "larger than 1,048,576 bytes"),
        ({"type": "follow", "user": "bo", "time": START}, "'target' is missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_set_aside_with_its_reason(line, reason):
    line = line if isinstance(line, bytes) else json.dumps(line).encode()
    batch = read(jsonl([GOOD]) + line + b"\n" + jsonl([GOOD]))
    assert batch.events["position"].to_pylist() == [1, 3]
    [refusal] = batch.refused
    assert (refusal.position, refusal.content) == (2, line)
    assert reason in refusal.reason


@pytest.mark.parametrize(
    "time",
    [
        *(START, float(START), START * 10**3, START * 10**6, START * 10**9, str(START)),
        *("2020-09-13T12:26:40Z", "2020-09-13t12:26:40z", "2020-09-13 12:26:40"),
        *("2020-09-13T14:26:40+02:00", "2020-09-13T12:26:40.000000900Z"),
    ],
)
@pytest.mark.parametrize("company", [[], [GOOD], [GOOD | {"time": "2020-09-13T12:26:40Z"}]])
def test_spellings_of_time(time, company):
    batch = read(jsonl([GOOD | {"time": time}, *company]))
    assert batch.events["time"].to_pylist() == [START * SECOND] * (1 + len(company))


def test_integer_ids_stay_exact():
    for users in ([2**53, 2**53 + 1], [2**53 + 1, "x"], [2**70 + 1, 5]):
        batch = read(jsonl(GOOD | {"user": user} for user in users))
        assert batch.events["user"].to_pylist() == [str(user) for user in users]


def test_where_items_come_from():
    events = [
        post(1, items=[], text="#ignored"),
        post(2, items=None, text="#Art at https://example.org/a."),
        post(3, items=None),
        repost(4, "bo", items=None, of="2", text="so true"),
        repost(5, "bo", items=None, text="RT #x"),
    ]
    expected = [[], ["#Art", "https://example.org/a"], [], None, ["#x"]]
    assert read(jsonl(events)).events["items"].to_pylist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_both_parsers_give_the_same_batch(seed, monkeypatch):
    events = random_stream(Random(seed), 500, 1000)
    events[7 * seed + 1] |= {"text": "é\n#x", "user_name": "Bo", "unknown": {"a": [1]}}
    lines = Lines.numbered(jsonl(events).replace(b"\n", b"\r\n" if seed % 2 else b"\n"), 1, NOW)
    assert parse_uniform(lines) is not None
    quick = decode_lines(lines)
    monkeypatch.setattr(records, "parse_uniform", lambda lines: None)
    assert decode_lines(lines).events == quick.events
    assert len(quick.events) == 500


def test_a_message_may_hold_any_number_of_events():
    one = json.dumps(GOOD).encode()
    values = [
        one,
        b" ",
        b"",
        jsonl([GOOD, GOOD]),
        json.dumps(GOOD, indent=2).encode(),
        b"[%s,7]" % one,
    ]
    batch = decode_messages(values, range(10, 16), [NOW] * 6)
    assert batch.events["position"].to_pylist() == [10, 13, 13, 14, 15]
    assert [refusal.position for refusal in batch.refused] == [15]


def test_written_events_read_back_the_same():
    events = [
        *random_stream(Random(0), 200, 1000),
        post("a", text='"é"\n', time=START + 0.25, user_name="Ann"),
        {"type": "follow", "user": "bo", "target": "ann", "time": START},
        {"type": "name", "user": "bo", "user_name": "Bo"},
    ]
    batch = read(jsonl(events))
    assert len(batch.events) == len(events)
    assert read(b"\n".join(native_lines(batch.events))).events == batch.events
