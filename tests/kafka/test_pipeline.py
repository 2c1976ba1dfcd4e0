"""publish -> Kafka -> worker -> Redis -> api."""

import json
import time
from random import Random

from kafka import KafkaProducer

from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.writer import Writer
from tests.streams import DATA, jsonl, needs_data, random_stream, repost
from tests.support.processes import eventually, run
from tests.support.servers import PASSWORD, USER


@needs_data
def test_congress_gives_what_score_gives(stack):
    stream = DATA / "streams" / "congress.jsonl.gz"
    worker, api = stack.worker(), stack.api()
    api.settled(0)
    run("publish", stream, *stack.kafka_flags)
    assert api.settled(131_128)["counts"]["duplicates"] == 0
    for model in ("t-count", "t-ratio", "t-mdu", "inc", "guarded"):
        api.agrees(stream, model)
    assert len(stack.redis.client.hkeys(f"{stack.prefix}:board:main")) > 4
    assert worker.stop() == 0


def test_bad_lines_become_dead_letters_and_the_rest_is_scored(stack):
    events = random_stream(Random(0), 300, 10**5)
    api = stack.api()
    early = json.dumps(repost("early", "eve", time=time.time() + 10**6)).encode()
    odd = [b"not json", None, b"\xff\x00", jsonl(events[:3]) + b"{}\n", early, b"x" * 2**21]
    stack.send(odd, partition=2, max_request_size=2**22)
    stack.worker("--role", "ingest"), stack.worker("--role", "scorer")
    assert api.post(jsonl(events[3:]) + b"nonsense\n")["refused"][0]["line"] == 298
    assert api.settled(305)["counts"]["refused"] == 5
    api.agrees(events)

    def letters():
        found = json.loads(run("dead-letters", "list", "--json", *stack.kafka_flags).stdout)
        return {letter["offset"]: letter for letter in found}

    eventually(lambda: len(stack.compacted("dead-letters")) == 5)
    before = letters()
    assert {offset: one["whole"] for offset, one in before.items()} == {
        0: True,
        2: False,
        3: True,
        4: True,
        5: False,
    }
    assert "future" in before[4]["reason"] and len(before[5]["content"]) == 4096
    assert (
        "1 sent" in run("dead-letters", "resend", "--reason", "future", *stack.kafka_flags).stderr
    )
    api.settled(306)
    eventually(lambda: len(stack.compacted("dead-letters")) == 5)
    assert [one["content"] for one in letters().values()].count(early.decode()) == 1


def test_every_compression_is_read(stack):
    events, api = random_stream(Random(2), 500, 10**5), stack.api()
    cluster = Cluster(stack.kafka.address, stack.prefix)
    stack.worker()
    api.settled(0)
    for part, codec in enumerate(["none", "gzip", "snappy", "lz4", "zstd"]):
        writer = Writer(cluster, {"compression.type": codec})
        writer.send("events", [(None, json.dumps(one).encode()) for one in events[part::5]])
        writer.flush()
    eventually(lambda: sum(cluster.forwarded().values()) == 500)
    api.agrees(events)


def test_aborted_transactions_are_not_counted(stack):
    stack.worker()
    api = stack.api()
    api.settled(0)
    producer = KafkaProducer(bootstrap_servers=stack.kafka.address, transactional_id=stack.prefix)
    producer.init_transactions()
    kept = []
    for turn in range(6):
        events = [repost(f"{turn}/{n}", f"fan{n}", f"author{turn}") for n in range(100)]
        producer.begin_transaction()
        for event in events:
            producer.send(f"{stack.prefix}.events", json.dumps(event).encode())
        producer.flush()
        (producer.abort_transaction if turn % 2 else producer.commit_transaction)()
        kept += [] if turn % 2 else events
    producer.close()
    for board in ("main", "reread"):
        if board == "reread":
            stack.run("boards", "create", board)
        api.settled(300, board)
        eventually(lambda board=board: api.board(board)["lag"] == 0)
        api.agrees(kept, board=board)


def test_sasl_and_tls_with_secrets_kept_out_of_json_logs(stack, start_redis):
    stack.kafka_flags = ["--kafka", stack.kafka.secure_address, "--prefix", stack.prefix]
    stack.kafka_flags += [
        "--kafka-ca",
        stack.kafka.ca,
        "--kafka-user",
        USER,
        "--kafka-password",
        PASSWORD,
    ]
    redis = start_redis(secure=True)
    stack.flags = [*stack.kafka_flags, "--redis", redis.url]
    events = random_stream(Random(1), 200, 10**5)
    stack.publish(jsonl(events[:100]))
    worker, api = stack.worker("--log-format", "json"), stack.api("--log-format", "json")
    api.post(jsonl(events[100:]))
    api.agrees(events)
    worker.expect("(?s)has started.*has started")
    redis.kill()
    worker.expect("loaded again")
    for line in (worker.output + api.output).splitlines():
        assert json.loads(line)["message"] and PASSWORD not in line

    refused = run(
        "publish", "-", *stack.kafka_flags, "--kafka-password", "wrong-one", ok=False
    ).stderr
    assert "uthentication" in refused and "wrong-one" not in refused


def test_doctor(stack):
    stack.worker()
    stack.api().settled(0)
    verdicts = {one["verdict"] for one in json.loads(stack.run("doctor", "--json").stdout)}
    assert verdicts == {"ok"}
    stack.redis.client.config_set("maxmemory-policy", "allkeys-lru")
    stack.redis.client.config_set("appendonly", "no")
    found = json.loads(stack.run("doctor", "--json", ok=False).stdout)
    faults = {one["subject"]: one["verdict"] for one in found if one["verdict"] != "ok"}
    assert faults == {"Redis eviction": "failed", "Redis persistence": "warning"}
