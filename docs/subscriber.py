"""Print who enters and leaves the top 10. Usage: python subscriber.py localhost:9092 [PREFIX]"""

import json
import sys
import uuid

from confluent_kafka import Consumer

servers, prefix = [*sys.argv[1:], "ripplerank"][:2]
consumer = Consumer(
    {
        "bootstrap.servers": servers,
        "group.id": f"example-{uuid.uuid4()}",  # a lasting one would resume where it stopped
        "auto.offset.reset": "earliest",
        "isolation.level": "read_committed",
    }
)
consumer.subscribe([f"{prefix}.alerts"])
while True:
    message = consumer.poll(1)
    if message and not message.error() and message.value():  # an empty value is a tombstone
        alert = json.loads(message.value())
        print(f"{alert['board']} {alert['list']}: {alert['name']} {alert['event']}")
