import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
import zlib

import pyarrow as pa
import pytest

from ripplerank.errors import InputError
from ripplerank.events.batch import Batch
from ripplerank.events.decode import decode_body
from ripplerank.events.files import read_files
from ripplerank.events.reading import UNAIDED
from ripplerank.events.sources import stored_size
from ripplerank.events.text import text_jobs
from tests.events.samples import MICROS, RECORDS, events
from tests.streams import jsonl

PLAIN = jsonl(RECORDS)
CONVERT = [sys.executable, "-m", "ripplerank_cli", "convert"]
LAYOUTS = {
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "pretty documents": "\n".join(json.dumps(one, indent=1) for one in RECORDS),
    "end to end": "".join(map(json.dumps, RECORDS)),
    "an array a line": "".join(json.dumps([one]) + "\n" for one in RECORDS),
    "trailing commas": PLAIN.decode().replace("\n", ",\n"),
    "blank lines": "\n" + PLAIN.decode().replace("\n", "\r\n\r\n"),
}


def zipped(data):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._a.jsonl", b"\0\5")
        archive.writestr("README.md", "About these")
        archive.writestr("in/a.jsonl.gz", gzip.compress(data))
    return out.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
}


def in_pieces(data, size):
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    return Batch.join([job() for job in text_jobs(pieces, UNAIDED, lambda: MICROS)])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_encodings_and_chunk_boundaries(read, layout, encoding):
    data, expected = LAYOUTS[layout].encode(encoding), events(read(PLAIN))
    assert len(expected) == 8
    for batch in (read(data), decode_body(data, MICROS), in_pieces(data, 7), in_pieces(data, 500)):
        assert (events(batch), batch.refused) == (expected, [])


@pytest.mark.parametrize("cut", [1, 30])
def test_an_array_that_is_cut_short_says_so(read, cut):
    batch = read(json.dumps(RECORDS[:2])[:-cut])
    assert len(batch.events) == (2 if cut == 1 else 1)
    assert ["truncated" in refusal.reason for refusal in batch.refused] == [True]


@pytest.mark.parametrize(
    ("first", "rest"),
    [(PLAIN[:40], PLAIN), (PLAIN[40:60], PLAIN), (b"// mine", LAYOUTS["pretty array"].encode())],
    ids=["its end", "its start", "a comment"],
)
def test_a_broken_first_line_spoils_only_itself(read, first, rest):
    batch = read(first + b"\n" + rest)
    assert (len(batch.events), [one.position for one in batch.refused]) == (8, [1])


@pytest.mark.parametrize("name", PACKERS)
def test_archives(read, name):
    packed = PACKERS[name](PLAIN)
    assert events(read(packed)) == events(read(PLAIN))
    if name != "zip":
        assert events(read(packed * 2)) == events(read(PLAIN)) * 2
    with pytest.raises(InputError, match=r"input: .*cut short"):
        read(packed[:-9])


@pytest.mark.parametrize("name", ["gzip", "zstd"])
def test_an_archive_larger_than_a_chunk(read, name):
    assert len(read(PACKERS[name](jsonl(RECORDS[:1]) * 70_000)).events) == 70_000


def test_long_lines_keep_their_numbers_across_chunks_of_both_sizes(read):
    pads = [5000] * 4500 + [0] * 3000  # a usual chunk, a long one, and the rest
    records = [RECORDS[0] | {"id": str(n), "pad": "x" * pad} for n, pad in enumerate(pads, 1)]
    batch = read(jsonl(records) + b"{broken\n")
    assert batch.events["id"].to_pylist() == [one["id"] for one in records]
    assert batch.events["position"].to_pylist() == list(range(1, len(pads) + 1))
    assert [one.position for one in batch.refused] == [len(pads) + 1]


def test_compressed_requests():
    for encoding, pack in [
        ("gzip", gzip.compress),
        ("zstd", PACKERS["zstd"]),
        ("deflate", zlib.compress),
    ]:
        assert decode_body(pack(PLAIN), MICROS, encoding) == decode_body(PLAIN, MICROS)
    with pytest.raises(InputError, match="Content-Encoding 'br'"):
        decode_body(PLAIN, MICROS, "br")


def test_a_folder_is_read_in_order_with_all_its_bytes_told(tmp_path):
    (tmp_path / "b").mkdir()
    files = {"a.jsonl": jsonl(RECORDS[:1]), "b/c.zip": zipped(jsonl(RECORDS[1:2]))}
    for name, data in (files | {".hidden": b"\0", "photo.png": b"\0"}).items():
        (tmp_path / name).write_bytes(data)
    told = []
    batch = Batch.join(list(read_files([tmp_path], told.append)))
    assert batch.events["id"].to_pylist() == ["1", "2"]
    assert ["photo.png: skipped" in warning for warning in batch.warnings] == [True]
    assert sum(told) == stored_size([tmp_path]) == sum(map(len, files.values()))


@pytest.mark.parametrize("name", ["xz", "zip"])
def test_convert_reads_an_archive_from_a_pipe(read, name):
    done = subprocess.run([*CONVERT, "-"], input=PACKERS[name](PLAIN), capture_output=True)
    assert done.stderr == b"8 events written, 0 refused, 0 ignored.\n"
    assert events(read(done.stdout)) == events(read(PLAIN))


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("head", "line"),
    [("", '{"type":"post","id":%d,"time":1,"user":"a"}\n'), ("id,time,user\n", "%d,1,a\n")],
)
def test_a_slow_pipe_gives_each_event_as_it_arrives(head, line):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*CONVERT, "-"], **pipes) as process:
        process.stdin.write(head)
        for number in range(3):
            process.stdin.write(line % number)
            assert json.loads(process.stdout.readline())["id"] == str(number)
    assert process.returncode == 0
