"""Boards, replay, promotion, score topics and what happens when servers fail."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import jsonschema
import pytest
from confluent_kafka import TopicPartition

from ripplerank import Board
from ripplerank_workers.kafka.cluster import Cluster
from tests.streams import START, assert_same, by_id, jsonl, random_stream, repost
from tests.support.processes import Process, eventually

ROOT = Path(__file__).parents[2]
EVENTS = random_stream(Random(0), 600, 10**5, removals=False, users=40)


@pytest.fixture
def running(stack):
    worker, api = stack.worker(), stack.api()
    api.post(jsonl(EVENTS))
    api.settled(len(EVENTS))
    return stack, worker, api


def test_replay_diff_promote_and_back(running):
    stack, _, api = running
    stack.run("replay", "--board", "trial", "--half-life", "1h", "--live")
    more = [repost(f"m{n}", f"new{n}", "zed", time=START + 10**5) for n in range(30)]
    api.post(jsonl(more))
    api.agrees(EVENTS + more, board="trial", half_life="1h")
    api.agrees(EVENTS + more)
    found = json.loads(stack.run("boards", "diff", "main", "trial", "--json").stdout)["viral_users"]
    assert 0 < found["overlap"] < 1 and found["rows"][0]["id"] == "zed"

    for board, half_life in (("trial", "1h"), ("main", "24h")):
        stack.run("boards", "promote", board)
        api.agrees(EVENTS + more, half_life=half_life)
        assert api.get("/v1/top/viral-users")["board"] == board
        eventually(lambda: stack.assert_topics_agree(api))
    versions = [
        json.loads(one.value)["version"]
        for one in stack.messages("top")
        if one.key == b"main/viral_users"
    ]
    assert versions == sorted(versions)

    stack.run("boards", "remove", "trial")
    assert not [
        key
        for role in ("top", "scores", "alerts")
        for key in stack.compacted(role)
        if "trial" in key
    ]
    eventually(lambda: api.http.get("/v1/top/viral-users?board=trial").status_code == 404)


def test_a_range_of_the_topic_is_rebuilt_as_that_range_with_later_erasures(stack):
    stack.worker()
    api = stack.api()
    lines = jsonl(EVENTS).splitlines()
    stack.send(lines[:400], partition=0)
    time.sleep(0.05)
    middle = time.time()
    stack.send([*lines[400:], b'{"type": "erase", "user": "u0"}'], partition=0)
    api.settled(601)
    erase = {"type": "erase", "user": "u0"}
    empty = stack.run("replay", "--board", "early", "--to", "2024-05-01T00:00Z", ok=False)
    assert "holds nothing in that range" in empty.stderr
    stack.run("replay", "--board", "early", "--from-offsets", 100, "--to", middle, "--speed", 10**5)
    for _ in range(2):
        assert api.settled(300, "early")["state"] == "finished"
        api.agrees([*EVENTS[100:400], erase], board="early")
        version = api.board("early")["version"]
        stack.redis.client.flushall()
        eventually(lambda was=version: api.board("early")["version"] > was)


def test_a_wiped_redis_is_rebuilt_with_exclusions_and_owns_up_to_a_short_log(running):
    stack, _, api = running
    assert api.http.put("/v1/exclusions/users/u0", params={"reason": "spam"}).status_code == 200
    board = Board()
    board.update(EVENTS)
    board.exclude(users=["u0"])
    version = api.board()["version"]
    stack.redis.client.flushall()
    eventually(lambda: api.board()["version"] > version + 1000 and api.settled(600))
    assert_same(by_id(api.lists()), by_id(board.top(1000)))
    assert api.get("/v1/top/viral-items")["complete_since"] is None

    admin = Cluster(stack.kafka.address, stack.prefix).admin
    for deletion in admin.delete_records(
        [TopicPartition(f"{stack.prefix}.events", 0, 50)]
    ).values():
        deletion.result()
    stack.redis.client.flushall()
    assert api.settled(550)["complete_since"] and api.get("/v1/top/viral-items")["complete_since"]
    eventually(lambda: stack.compacted("top").get("main/viral_items", {}).get("complete_since"))


def test_the_last_snapshot_is_served_while_scorer_and_redis_are_down(running):
    stack, worker, api = running
    before = api.get("/v1/top/viral-users")
    assert before["stale_seconds"] is None
    worker.kill(), stack.redis.kill()
    assert eventually(lambda: api.get("/v1/top/viral-users")["stale_seconds"]) >= 6
    assert api.get("/v1/top/viral-users")["results"] == before["results"]
    assert api.get("/v1/status")["store_reachable"] is False
    assert "ripplerank_store_up 0.0" in api.http.get("/metrics").text


def test_a_board_with_other_parameters_is_parked_and_the_others_go_on(running):
    stack, worker, api = running
    assert worker.stop() == 0
    (stack.folder / "ripplerank.toml").write_text(
        'half_life = "1h"\n[boards.ja]\nlanguages = ["ja"]\n'
    )
    key = f"{stack.prefix}:board:main"
    stored = {
        name: value
        for name, value in stack.redis.client.hgetall(key).items()
        if name.startswith((b"state", b"chunk"))
    }
    stack.worker()
    api.agrees(EVENTS, board="ja", languages="ja")
    reason = eventually(lambda: api.board()["reason"])
    assert "half_life 1d, not 1h" in reason and "boards remove main" in reason
    assert api.http.get("/v1/top/viral-users").status_code == 503
    assert stack.redis.client.hmget(key, list(stored)) == list(stored.values())


def test_records_fit_their_schemas_and_the_example_reads_them(running):
    stack, _, api = running
    example = [
        sys.executable,
        "-u",
        ROOT / "docs" / "subscriber.py",
        stack.kafka.address,
        stack.prefix,
    ]
    with Process(example, stack.folder / "subscriber.log") as subscriber:
        eventually(lambda: stack.assert_topics_agree(api))
        api.post(jsonl([{"type": "erase", "user": "u0"}]))
        subscriber.expect("main viral_users: u0 left")
    stack.send([b"bad"])
    eventually(lambda: stack.assert_topics_agree(api) and bool(stack.messages("dead-letters")))
    for role in ("top", "scores", "alerts", "dead-letters"):
        schema = json.loads((ROOT / "docs" / "schemas" / f"{role}.schema.json").read_text())
        validator = jsonschema.Draft202012Validator(schema)
        for message in stack.messages(role):
            if message.value:
                validator.validate(json.loads(message.value))
        assert '"u0"' not in json.dumps(stack.compacted(role))


def test_the_watchdog_ends_a_stalled_worker_and_not_an_idle_one(stack):
    stack.api().post(jsonl(EVENTS))
    worker = stack.worker("--role", "ingest", "--stall-timeout", "5s")
    worker.expect("has started")
    with pytest.raises(subprocess.TimeoutExpired):
        worker.popen.wait(8)
    stack.kafka.popen.send_signal(signal.SIGSTOP)
    try:
        assert worker.popen.wait(60) == 1
    finally:
        stack.kafka.popen.send_signal(signal.SIGCONT)
    assert "no progress" in worker.output
