"""One deployment on the test servers, under a prefix of its own, and an independent client."""

import json
import secrets
from contextlib import ExitStack

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from tests.support.processes import RIPPLERANK, Process, Service, run


class Stack(ExitStack):
    def __init__(self, kafka, redis, folder):
        super().__init__()
        self.kafka, self.redis, self.folder = kafka, redis, folder
        self.prefix = f"t{secrets.token_hex(4)}"
        self.kafka_flags = ["--kafka", kafka.address, "--prefix", self.prefix]
        self.flags = [*self.kafka_flags, "--redis", redis.url]

    def _log(self, name):
        return self.folder / f"{name}-{secrets.token_hex(2)}.log"

    def worker(self, *arguments, program=RIPPLERANK, environment=None):
        command = [*program, "worker", *self.flags, "--session-timeout", "3s", *arguments]
        return self.enter_context(Process(command, self._log("worker"), environment))

    def api(self, *arguments):
        return self.enter_context(Service(["api", *self.flags, *arguments], self._log("api")))

    def run(self, *arguments, **options):
        return run(*arguments, *self.flags, **options)

    def publish(self, data):
        return run("publish", "-", *self.kafka_flags, input=data.decode())

    def send(self, values, partition=None, **settings):
        """Raw messages, from a producer that is not the product's."""
        producer = KafkaProducer(bootstrap_servers=self.kafka.address, **settings)
        for value in values:
            producer.send(
                f"{self.prefix}.events", value, b"k" if value is None else None, partition=partition
            )
        producer.close()

    def messages(self, role):
        """Every committed message of one of the deployment's topics."""
        topic = f"{self.prefix}.{role}"
        consumer = KafkaConsumer(
            bootstrap_servers=self.kafka.address,
            isolation_level="read_committed",
            fetch_max_wait_ms=50,
        )
        places = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
        consumer.assign(places)
        consumer.seek_to_beginning()
        ends, found = consumer.end_offsets(places), []
        while any(consumer.position(place) < ends[place] for place in places):
            for messages in consumer.poll(100, max_records=100_000).values():
                found += messages
        consumer.close()
        return found

    def compacted(self, role):
        latest = {message.key.decode(): message.value for message in self.messages(role)}
        return {key: json.loads(value) for key, value in latest.items() if value is not None}

    def assert_topics_agree(self, api, board="main"):
        tops, scores, alerts = map(self.compacted, ("top", "scores", "alerts"))
        for name, rows in api.lists(board=board).items():
            key = f"{board}/{name}"
            places = [(row["rank"], row["id"], row["score"]) for row in rows]
            assert key in tops
            assert [
                (row["rank"], row["id"], row["score"]) for row in tops[key]["results"]
            ] == places
            sent = {
                one["id"]: one["score"] for at, one in scores.items() if at.startswith(f"{key}/")
            }
            assert sent.keys() == {row["id"] for row in rows}
            assert all(
                abs(row["score"] - sent[row["id"]]) <= 0.01 * sent[row["id"]] for row in rows
            )
            entered = {one["id"] for at, one in alerts.items() if at.startswith(f"{key}/")}
            assert {row["id"] for row in rows[:10]} <= entered <= {row["id"] for row in rows[:15]}
        return True
