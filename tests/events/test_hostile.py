"""No bytes may crash a reader, and input past a limit is refused in little memory."""

import copy
import gzip
import io
import json
import subprocess
import sys
from contextlib import suppress
from random import Random

import pyarrow as pa
import pyarrow.parquet
import pytest

from ripplerank.errors import InputError, TooLargeError
from ripplerank.events.decode import decode_body, decode_messages
from ripplerank.events.write import native_lines
from tests.events.samples import MICROS, RECORDS
from tests.events.test_files import LAYOUTS, PACKERS, PLAIN
from tests.events.test_tables import OBJECTS, VARIANTS
from tests.streams import jsonl

ODD = [None, True, -1, 2**70, 1e300, "", "x", "at://", "9999-99-99", "\ud800", [], [None], {}, [{}]]
PIECES = [*(bytes([byte]) for byte in b'{}[]",;:\\\n\r\0\xff/.-'), b"NA", b"E+17", b"9" * 30]
EXPORTS = [
    "id,author_id,created_at,text,entities.hashtags,entities.urls,retweeted_user_id\n"
    '1,2,2020-01-01,a\\nb,"[{""tag"":""a""}]","[""https://example.org""]",3\n',
    "id_str,from_user,text,created_at,from_user_id_str,entities_str,status_url\n"
    "1,bo,RT @a: b,Sun Sep 13 12:26:40 +0000 2020,2,"
    '"{""hashtags"":[{""text"":""a""}]}",/status/1\n',
    "user_id,status_id,created_at,screen_name,text,is_retweet,hashtags,urls_expanded_url\n"
    "x1,x2,13/01/2020 1:00,bo,RT @a: <U+2026>,TRUE,a b,NA\n",
]


def damaged(random, data):
    data = bytearray(data.encode() if isinstance(data, str) else data)
    for _ in range(random.randint(1, 5)):
        at = random.randrange(len(data) + 1)
        piece = random.choice([*PIECES, b"", random.randbytes(1)])
        data[at : at + random.choice([0, 1, len(piece), 9])] = piece
    return bytes(data)


def with_odd_value(random, record):
    record = inner = copy.deepcopy(record)
    while True:
        key = random.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
        if not (isinstance(inner[key], dict | list) and inner[key] and random.random() < 0.8):
            inner[key] = random.choice(ODD)
            return record
        inner = inner[key]


def assert_sound(batch):
    batch.events.validate(full=True)
    assert len(native_lines(batch.events)) == len(batch.events)


@pytest.mark.parametrize("seed", range(4))
def test_every_message_is_accounted_for(seed):
    random = Random(seed)
    for _ in range(40):
        records = random.choices(RECORDS, k=random.choice([1, 40]))
        values = [json.dumps(with_odd_value(random, one)).encode() for one in records]
        values = [damaged(random, one) if random.random() < 0.2 else one for one in values]
        batch = decode_messages(values, range(len(values)), [MICROS] * len(values))
        assert_sound(batch)
        seen = {*batch.events["position"].to_pylist(), *batch.ignored}
        assert seen | {one.position for one in batch.refused} == set(range(len(values)))


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_is_read_or_gets_a_message(read, seed):
    random = Random(seed)
    pyarrow.parquet.write_table(pa.Table.from_pylist(OBJECTS), parquet := io.BytesIO())
    packed = [*(pack(PLAIN) for pack in PACKERS.values()), parquet.getvalue()]
    for _ in range(200):
        kind = random.choice([[*LAYOUTS.values()], [*VARIANTS.values()], EXPORTS, packed])
        with suppress(InputError):
            assert_sound(read(damaged(random, random.choice(kind))))


def bomb(head, filler, megabytes):
    return gzip.compress(head) + gzip.compress(filler * (2**22 // len(filler))) * (megabytes // 4)


GOOD = jsonl(RECORDS[:1])
CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
from ripplerank_cli.main import main
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize(
    ("head", "filler", "megabytes", "cause"),
    [
        (GOOD, b"x", 40, "the line is longer than 16,777,216 bytes"),
        (GOOD, b"x", 8000, "no record ends in"),
        (GOOD, b"\n", 8000, "no record ends in"),
        (GOOD, b"x\n", 8000, "refusals in a row"),
        (GOOD + b'{"a":', b"[", 4, "nested too deeply"),
        (b"", b"\0", 8000, "neither JSON nor a table"),
        (b"[", b'{"a":', 8000, "no JSON object ends in"),
        (b"[", b"{},", 8000, "refusals in a row"),
        (b'time,user\n5,"', b"x\n", 8000, "quote that is never closed"),
        (b"time,user\n", b"\n", 8000, "no row in"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, head, filler, megabytes, cause):
    (path := tmp_path / "bomb.gz").write_bytes(bomb(head, filler, megabytes))
    done = subprocess.run([sys.executable, "-c", CAPPED, "convert", path], capture_output=True)
    assert cause in done.stderr.decode() and b"Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_an_array_larger_than_memory_streams(tmp_path):
    event = json.dumps(RECORDS[0] | {"padding": "x" * 100_000}).encode() + b","
    (path := tmp_path / "a.gz").write_bytes(bomb(b"[", event, 1200) + gzip.compress(GOOD + b"]"))
    done = subprocess.run([sys.executable, "-c", CAPPED, "convert", path], capture_output=True)
    assert (
        done.stderr.decode()
        == f"{2**22 // len(event) * 300 + 1:,} events written, 0 refused, 0 ignored.\n"
    )


def test_a_request_is_limited_after_decompression():
    with pytest.raises(TooLargeError, match="67,108,864 bytes"):
        decode_body(bomb(GOOD, b" ", 8000), MICROS, "gzip")
    with pytest.raises(TooLargeError, match="100,000 events were refused"):
        decode_body(GOOD + b"x\n" * 10**7, MICROS)


def test_a_page_may_be_larger_than_an_event(read):
    tweet = RECORDS[1] | {"padding": "x" * 2**19}
    batch = read(jsonl([{"statuses": [tweet] * 3}, tweet | {"more": "x" * 2**19}]))
    assert len(batch.events) == 3
    assert ["larger than 1,048,576" in one.reason for one in batch.refused] == [True]
