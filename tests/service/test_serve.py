"""The embedded service, through its command and its port."""

import json
import socket
from random import Random

import pytest

from loadtest import chaos
from tests.streams import START, assert_same, by_id, jsonl, random_stream, repost
from tests.support.processes import Service, eventually, run

EVENTS = random_stream(Random(0), 500, 10**5, removals=False)


def test_accepted_events_survive_a_kill(serve):
    service = serve()
    reply = service.post(jsonl(EVENTS[:300]) + b'{"type": "post"}\n')
    assert reply == {
        "accepted": 300,
        "ignored": 0,
        "refused_count": 1,
        "refused": [{"line": 301, "reason": "'id' is missing"}],
        "warnings": [],
    }
    service.kill()
    service = serve()
    service.post(json.dumps(EVENTS[250:], indent=1))
    for model in ("guarded", "t-mdu"):
        service.agrees(EVENTS, model)
    assert service.stop() == 0


def test_a_posted_table_is_read_as_its_query_says(serve):
    service = serve()
    table = "type;id;time;Wer;author;items\nrepost;1;01/02/2024 10:00;zoë;ann;#a\n".encode("cp1252")
    asked = {"column": "user=Wer", "date_order": "dmy"}
    for wrong, cause in (({"column": "Wer"}, "FIELD=HEADER"), ({"encoding": "x"}, "encoding")):
        refusal = service.http.post("/v1/events", content=table, params=asked | wrong)
        assert refusal.is_client_error and cause in refusal.json()["detail"]
    reply = service.http.post("/v1/events", content=table, params=asked).json()
    assert reply["accepted"] == 1 and "1252" in reply["warnings"][0]
    service.settled(1)
    top = service.get("/v1/top/susceptible-users", model="t-count")
    assert (top["as_of"], top["results"][0]["id"]) == ("2024-02-01T10:00:00Z", "zoë")


@pytest.mark.parametrize("steps", [0, 5])
def test_history_can_be_shortened_or_turned_off(serve, steps):
    service = serve("--history", steps)
    service.post(jsonl(EVENTS))
    service.settled(len(EVENTS))
    service.agrees(EVENTS)
    eventually(lambda: not service.get("/v1/history")["pending"])
    assert len(service.get("/v1/history")["times"]) == steps


def test_the_short_chaos_run(tmp_path):
    assert chaos.embedded(tmp_path, 20_000, 4, seed=3)["duplicates"] > 0


def test_files_and_boards_made_while_it_runs(serve, tmp_path):
    (tmp_path / "events.jsonl").write_bytes(jsonl(EVENTS))
    service, data = serve(tmp_path / "events.jsonl"), ("--data-dir", tmp_path / "data")
    service.settled(500)
    assert service.get("/readyz") == {"status": "ready"}
    run("boards", "create", "ever", "--half-life", "none", *data)
    service.agrees(EVENTS, "mdu", board="ever")
    assert "needs half-life" in service.http.get("/v1/top/viral-users?model=mdu").json()["detail"]

    run("replay", tmp_path / "events.jsonl", "--board", "ja", "--languages", "ja", *data)
    service.post(jsonl([repost("late", "bo", lang="ja", time=START + 10**5)]))
    run("boards", "promote", "ja", *data)
    service.agrees(EVENTS, languages="ja")
    assert "promote another" in run("boards", "remove", "ja", *data, ok=False).stderr
    listed = json.loads(run("boards", "list", "--json", *data).stdout)
    assert {one["name"]: one["served_as"] for one in listed} == {
        "main": [],
        "ever": ["ever"],
        "ja": ["ja", "main"],
    }


def test_an_export_gives_the_same_board_elsewhere(serve, tmp_path):
    service, archive = serve("--half-life", "2h"), tmp_path / "board.zip"
    service.post(jsonl(random_stream(Random(1), 500, 10**5)))
    run("exclusions", "add", "item", "#T1", "--data-dir", tmp_path / "data")
    eventually(lambda: "#t1" not in by_id(service.lists())["viral_items"])
    run("boards", "export", "main", archive, "--data-dir", tmp_path / "data")
    run("boards", "import", archive, "--data-dir", tmp_path / "other")
    with Service(["serve", "--data-dir", tmp_path / "other"], tmp_path / "other.log") as other:
        assert_same(by_id(eventually(other.lists)), by_id(service.lists()))
    archive.write_bytes(archive.read_bytes()[:-200])
    assert (
        "cannot import"
        in run("boards", "import", archive, "--data-dir", tmp_path / "third", ok=False).stderr
    )


def test_excluding_a_hundred_accounts_and_undoing_it(serve, tmp_path):
    pushers = [f"bot{n}" for n in range(100)]
    push = [repost(f"p{name}", name, "u1", ["#push"], EVENTS[-1]["time"]) for name in pushers]
    service = serve()
    service.post(jsonl(EVENTS + push))
    service.agrees(EVENTS + push)
    run("exclusions", "add", "user", *pushers, "--reason", "ring", "--data-dir", tmp_path / "data")
    service.agrees(EVENTS, "guarded")
    for name in pushers:
        assert service.http.delete(f"/v1/exclusions/users/{name}").status_code == 200
    service.agrees(EVENTS + push, "guarded")
    assert service.http.put("/v1/exclusions/items/%23PUSH").json()["id"] == "#push"
    service.agrees(EVENTS, "t-mdu")
    actions = [entry["action"] for entry in service.get("/v1/audit")]
    assert actions == ["create", *["exclude"] * 100, *["restore"] * 100, "exclude"]


def test_other_parameters_park_the_board_until_they_are_put_back(serve):
    service = serve()
    service.post(jsonl(EVENTS))
    service.stop()
    service = serve("--half-life", "1h")
    assert "half_life 1d, not 1h" in eventually(lambda: service.board()["reason"])
    assert service.http.post("/v1/events", content=jsonl(EVENTS)).status_code == 503
    service.stop()
    serve().agrees(EVENTS)


def test_the_demo_is_live_and_keeps_out_of_real_state(tmp_path):
    with Service(["serve", "--demo"], tmp_path / "demo.log") as service:
        eventually(lambda: service.http.get("/readyz").status_code == 200)
        read = service.board()["counts"]["read"]
        assert read > 100_000 and len(service.lists(k=50)["viral_users"]) == 50
        eventually(lambda: service.board()["counts"]["read"] > read)
        assert service.stop() == 0
    assert [path.name for path in tmp_path.iterdir()] == ["demo.log"]


def test_a_second_service_on_the_same_folder_or_port_is_one_line(serve, tmp_path):
    port = serve().url.rpartition(":")[2]
    data = ("--data-dir", tmp_path / "data")
    assert "another `ripplerank serve`" in one_line("serve", "--port", 0, *data)
    assert "already in use" in one_line("serve", "--port", port, *data)


def one_line(*arguments):
    [line] = run(*arguments, ok=False).stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("score absent.jsonl", "absent.jsonl: no such file"),
        ("serve absent.jsonl", "absent.jsonl: no such file"),
        ("publish absent.jsonl --kafka 127.0.0.1:{port}", "absent.jsonl: no such file"),
        ("serve --host 0.0.0.0", "needs --read-token"),
        ("serve --half-life soon", "not a duration"),
        ("api --port 0 --redis redis://127.0.0.1:{port}", "cannot use Redis at 127.0.0.1:"),
        ("worker --role ingest --kafka 127.0.0.1:{port}", "cannot use Kafka at 127.0.0.1:"),
    ],
)
def test_what_cannot_start_says_why_in_one_line(arguments, cause):
    with socket.socket() as ours:  # bound and not listening, so that the port is nobody else's
        ours.bind(("127.0.0.1", 0))
        assert cause in one_line(*arguments.format(port=ours.getsockname()[1]).split())
