"""Fitting on the events topic, and publishing to Redis."""

import json
import time
from random import Random

from kafka import KafkaAdminClient, KafkaProducer
from kafka.admin import NewTopic

from tests.streams import jsonl, post, repost
from tests.support.commands import command
from tests.support.processes import RIPPLERANK, Process, eventually

HOUR = 3600


def send(stack, events):
    """To a topic that keeps the producer's times, so that each is received at its own."""
    topic, admin = f"{stack.prefix}.events", KafkaAdminClient(bootstrap_servers=stack.kafka.address)
    admin.create_topics([NewTopic(topic, 2, 1)])
    admin.close()
    producer = KafkaProducer(bootstrap_servers=stack.kafka.address)
    for event in events:
        producer.send(topic, json.dumps(event).encode(), timestamp_ms=event["time"] * 1000)
    producer.close()


def test_a_range_of_the_topic_is_fitted_as_the_file_is_and_kept_fresh(stack, tmp_path):
    random, now, users = Random(0), int(time.time()), [f"u{n}" for n in range(20)]
    follows = [
        {"type": "follow", "user": user, "target": target, "time": now - 9 * HOUR}
        for user in users
        for target in random.sample(users, 5)
    ]
    posts = [post(n, users[n], [f"#t{n % 7}"], now - 8 * HOUR) for n in range(20)]
    bare = [
        repost(f"r{n}", random.choice(users), None, None, now - 6 * HOUR + 60 * n, of=str(n % 20))
        for n in range(300)
    ]
    events = [*follows, *posts, *bare, {"type": "delete", "id": "r150", "time": now - 60}]
    (tmp_path / "events.jsonl").write_bytes(jsonl(events))
    send(stack, events)

    span = "fit", "md", "--from", now - 4 * HOUR, "--to", now - 2 * HOUR, "--json"
    expected = json.loads(command(*span, tmp_path / "events.jsonl"))
    found = json.loads(command(*span, *stack.flags, "--publish"))
    assert found == expected | {"fitted_at": found["fitted_at"]}
    assert found["tables"][-1]["rows"][0][0] == "follows"
    api = stack.api()
    assert api.get("/v1/models/md") == found | {"withheld": 0}

    again = "fit", "md", "--window", "7h", "--every", "0.5s", "--publish", *stack.flags
    with Process([*RIPPLERANK, *again], tmp_path / "fit.log"):
        eventually(lambda: api.get("/v1/models/md")["events"] > found["events"])
        api.post(jsonl(post(f"n{n}", users[n], ["#new"], now + n) for n in range(20)))
        eventually(lambda: api.get("/v1/models/md/items/%23new")["tables"])
