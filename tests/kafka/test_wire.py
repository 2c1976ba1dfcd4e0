"""Our reading of record batches, against aiokafka's."""

from random import Random

import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords

from ripplerank_workers.kafka import wire
from ripplerank_workers.kafka.parcels import Run, parcels_of
from tests.streams import START, jsonl, repost


def batch(random, offset, values, codec=0, appended=False):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 30)
    for place, value in enumerate(values):
        key = random.choice([None, b"", random.randbytes(200)])
        headers = random.choice([[], [("trace", b"\n1"), ("empty", None)]])
        time = START * 1000 + random.randrange(-(10**6), 10**6)
        builder.append(place, time, key, value, headers)
    data = builder.build()
    data[:8] = offset.to_bytes(8)
    data[22] |= 8 * appended
    return bytes(data)


@pytest.mark.parametrize("seed", range(10))
def test_every_codec_gives_what_aiokafka_gives(seed, monkeypatch):
    monkeypatch.setattr(wire, "CHUNK_BYTES", 50_000)
    random, batches, offset = Random(seed), [], 2**40
    for _ in range(30):
        sizes = random.choices([0, 1, 63, 64, 200, 9000], k=random.randint(1, 12))
        values = [random.choice([None, b"a" * size, random.randbytes(size)]) for size in sizes]
        batches.append(batch(random, offset, values, random.randrange(5), random.random() < 0.5))
        offset += len(values) + random.choice([0, 1])
    start, expected = 2**40 + 3, []
    reader = MemoryRecords(b"".join(batches))
    while reader.has_next():
        records = [one for one in reader.next_batch() if one.offset >= start]
        expected += [(one.value or b"", one.offset, one.timestamp * 1000) for one in records]

    blocks = list(wire.messages_in(map(memoryview, batches), start))
    found = [
        one for block in blocks for one in zip(block, block.positions, block.received, strict=True)
    ]
    assert found == expected and len(blocks) > 1
    assert [wire.batch_length(memoryview(one + b"more")) for one in batches] == [*map(len, batches)]


@pytest.mark.parametrize("lost", [1, 2, 50, 120])
def test_a_batch_that_is_cut_short_is_not_read_past_its_end(lost):
    whole = batch(Random(1), 0, [b"x" * 100] * 2)
    with pytest.raises(ValueError, match="damaged"):
        list(wire.messages_in([memoryview(whole[:-lost])], 0))


def test_parcels_cover_their_run_without_a_gap():
    values = [jsonl([repost(n, "bo", text="x" * 900_000)]) for n in range(16)]
    data = batch(Random(0), 12, values, appended=True)
    blocks = [*wire.messages_in([memoryview(data)], 10)]
    parcels = list(parcels_of(Run(0, 10, 30, blocks)))
    assert len(parcels) > 2, "they are cut by size"
    assert [one.start for one in parcels] + [30] == [10] + [one.end for one in parcels]
    for one in parcels:
        covered = [at for at in range(one.start, one.end) if 12 <= at < 28]
        assert one.batch.events["position"].to_pylist() == covered
