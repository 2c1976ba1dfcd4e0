"""Quix Streams: `group_by` through a repartition topic, and a sum in its state store."""

import os
import tempfile

import job
import orjson
from quixstreams import Application

app = Application(
    job.SERVERS,
    consumer_group=f"quix{os.getpid()}",
    auto_offset_reset="earliest",
    state_dir=tempfile.mkdtemp(),
    loglevel="ERROR",
    consumer_extra_config={"fetch.queue.backoff.ms": 10},
)
totals, pending = {}, {"events": job.COUNT, "increments": 0}


def spread(line):
    increments = job.increments(orjson.loads(line))
    pending["events"] -= 1
    pending["increments"] += len(increments)
    return increments


def add(increment, state):
    key, weight = increment
    totals[key] = state.get("total", 0.0) + weight
    state.set("total", totals[key])
    pending["increments"] -= 1
    if not any(pending.values()):
        job.report_keyed(totals.items())
        os._exit(0)


frame = app.dataframe(app.topic(job.TOPIC, value_deserializer="bytes")).apply(spread, expand=True)
frame.group_by(lambda increment: increment[0], name="key").update(add, stateful=True)
app.run()
