import csv
import io
import json
import subprocess
import sys
from datetime import datetime
from random import Random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ripplerank.errors import InputError
from ripplerank.events.batch import Batch
from ripplerank.events.tables.delimited import _row_ends
from ripplerank.library import batches_of
from tests.events.samples import TABLE, events
from tests.events.test_files import in_pieces
from tests.streams import jsonl, post, repost

HEADER, *ROWS = TABLE


def saved(rows=TABLE, **dialect):
    csv.writer(out := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def with_column(name, change):
    at = HEADER.index(name)
    return saved([HEADER] + [[*row[:at], change(row[at]), *row[at + 1 :]] for row in ROWS])


def dated(form):
    return with_column("time", lambda time: datetime.fromisoformat(time).strftime(form))


VARIANTS = {
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "a BOM": saved().encode("utf-8-sig"),
    "UTF-16": saved(delimiter="\t").encode("utf-16"),
    "Windows-1252": saved().encode("cp1252"),
    "CRLF": saved().replace("\n", "\r\n"),
    "CR": saved().replace("\n", "\r"),
    "no last line feed": saved().rstrip("\n"),
    "a title": 'Reposts, "2016\n\n,,,\n' + saved(),
    "a separator line": "sep=;\n" + saved(delimiter=";"),
    "blank rows": saved([HEADER, [], ROWS[0], [""] * 8, *ROWS[1:], [" "], []]),
    "headers in another case": saved([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "trailing separators": saved([HEADER] + [[*row, ""] for row in ROWS]),
    "an index column": saved([["", *HEADER]] + [[n, *row] for n, row in enumerate(ROWS)]),
    "a repeated header": saved([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "NA": with_column("of", lambda of: of or "NA"),
    "shielded ids": with_column("id", lambda id: f'="{id}"'),
    "commas in lists": with_column("items", lambda items: items.replace(" ", ", ")),
    "JSON lists": with_column("items", lambda items: items and json.dumps(items.split())),
    "Python lists": with_column("items", lambda items: items and repr(items.split())),
    "day counts": with_column(
        "time", lambda time: datetime.fromisoformat(time).timestamp() / 86_400 + 25_569
    ),
} | {
    form: dated(form)
    for form in (
        *("%d-%m-%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M:%S", "%Y/%m/%d %H:%M"),
        *("%d %b %Y %H:%M", "%B %d, %Y %H:%M", "%Y-%m-%d %H:%M:%S UTC", "%a %b %d %X +0000 %Y"),
    )
}


def test_a_table_gives_the_events_that_json_does(read):
    objects = [{key: cell for key, cell in zip(HEADER, row, strict=True) if cell} for row in ROWS]
    objects[2]["items"] = ["#a", "#b"]
    batch = read(saved())
    assert events(batch) == events(read(jsonl(objects)))
    assert batch.events["position"].to_pylist() == [2, 4, 5]


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_gives_the_clean_result(read, name):
    data = VARIANTS[name] if isinstance(VARIANTS[name], bytes) else VARIANTS[name].encode()
    for batch in (read(data), in_pieces(data, 5)):
        assert (events(batch), batch.refused) == (events(read(saved())), [])


def test_dates_that_fit_both_orders(read):
    data = "user,time\nann,01/02/2016 10:00\n"
    with pytest.raises(InputError, match=r"01/02/2016.*day-first and month-first.*--date-order"):
        read(data)
    days = [events(read(data, date_order=order))[0]["time"][:10] for order in ("dmy", "mdy")]
    assert days == ["2016-02-01", "2016-01-02"]
    assert "not mdy" in read("user,time\nann,23/11/2016\n", date_order="mdy").refused[0].reason


@pytest.mark.parametrize(
    "time",
    ["1.48E+09", "18:40", "Nov 2016", "2 Nov 2016 10:00 CST", "31/02/2016", "10:00 01/02/2016"],
)
def test_a_time_that_is_not_certain_is_refused(read, time):
    batch = read(f"user,time\nann,{time}\n")
    assert not len(batch.events) and "time" in batch.refused[0].reason


def test_rounded_ids_keep_rows_apart_and_warn(read):
    rows = [[kind, "8.01496E+17", *rest] for kind, _, *rest in ROWS]
    batch = read(saved([HEADER, *rows, rows[0]]))
    ids = batch.events["id"].to_pylist()
    assert len(set(ids)) == 3 and ids[0] == ids[3]
    assert "spreadsheet has rounded ids" in batch.warnings[0]


def test_a_bad_row_is_set_aside_with_its_line(read):
    batch = read('id,time,user,text\n1,5,a,5" disk\n2,5,a,b,c,d,e,f\n3,5,a,b,c\n4,,a\n5,5,a\n')
    assert batch.events["id"].to_pylist() == ["1", "5"]
    assert [(one.position, one.content[:2]) for one in batch.refused] == [
        (3, b"2,"),
        (4, b"3,"),
        (5, b"4,"),
    ]
    with pytest.raises(InputError, match="line 3: a quote is never closed"):
        read('id,time,user\n1,5,a\n2,5,"a\n3,5,a\n')


def test_rows_end_where_the_standard_library_ends_them():
    random = Random(0)
    for _ in range(3000):
        text = "".join(random.choices('a,"\n', k=random.randrange(14))) + "\n"
        reader = csv.reader(io.StringIO(text + "end\n"))
        expected = [reader.line_num - 1 for _ in reader][:-1]
        assert _row_ends(text.encode(), ",")[1].tolist() == expected, text


@pytest.mark.parametrize(
    ("header", "reading"),
    [
        ("id,created,screenName,text", {}),
        ("id_str,created_at,from_user,text", {}),
        ("status_id,created_at,screen_name,text", {}),
        ("id,When,Who,What", {"columns": {"time": "when", "user": "Who", "text": "What"}}),
    ],
)
def test_an_author_who_is_only_in_the_text(read, header, reading):
    rows = "1,5,Ann,#art\n2,6,bo,RT @ANN: #art #cu…\n3,7,cy,RT @ann #art\n4,8,cy,ART @ann: hi\n"
    found = events(read(f"{header}\n{rows}", **reading))
    assert [(one["user"], one.get("author"), one["items"]) for one in found] == [
        *[("ann", None, ["#art"]), ("bo", "ann", ["#art"]), ("cy", "ann", ["#art"])],
        ("cy", None, []),
    ]
    assert found[0]["user_name"] == "Ann"


def test_an_rtweet_retweet(read):
    header = "user_id,status_id,created_at,screen_name,is_retweet,hashtags,"
    header += "retweet_status_id,retweet_user_id"
    [event] = events(read(f"{header}\nx7,x2,5,bo,TRUE,a b,x1,x8\n"), "time", "user_name")
    assert event == {
        "type": "repost",
        "id": "2",
        "user": "7",
        "author": "8",
        "of": "1",
        "items": ["#a", "#b"],
    }


def test_unknown_headers_name_the_way_out(read):
    with pytest.raises(InputError, match=r"--column time=HEADER --column user=HEADER.*When, Who"):
        read("When,Who\n5,ann\n")
    with pytest.raises(InputError, match="no column called 'Whom'"):
        read("time,Who\n5,ann\n", columns={"user": "Whom"})


OBJECTS = [post(1, of=None) | {"id": 1}, repost(2, "bo", None, None, of=1) | {"id": 2}]


def frames():
    timed = pd.DataFrame(OBJECTS).astype({"type": "category"})
    timed["time"] = pd.to_datetime(timed["time"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
    polars = pl.DataFrame(OBJECTS).with_columns(pl.col("type").cast(pl.Categorical))
    return [pd.DataFrame(OBJECTS), timed, polars, pa.table(polars)]


@pytest.mark.parametrize("frame", frames(), ids=["pandas", "typed", "polars", "arrow"])
def test_frames_and_parquet(read, frame):
    expected = events(read(jsonl(OBJECTS)))
    assert events(Batch.join(list(batches_of(frame)))) == expected
    out = io.BytesIO()
    if isinstance(frame, pd.DataFrame):
        frame.to_parquet(out)
    else:
        pl.DataFrame(frame).write_parquet(out)
    assert events(read(out.getvalue())) == expected
    with pytest.raises(InputError, match="cut short"):
        read(out.getvalue()[:-20])


def test_the_command_takes_columns(tmp_path):
    (path := tmp_path / "a.csv").write_text("When;Who\n01.02.2016;ann\n")
    options = ["--column", "time=When", "--column", "user=Who", "--date-order", "dmy"]
    command = [sys.executable, "-m", "ripplerank_cli", "convert", path, *options]
    assert json.loads(subprocess.check_output(command))["time"] == "2016-02-01T00:00:00Z"
