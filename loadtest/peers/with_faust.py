"""Faust as its docs have it: an agent and a table. One worker, so no repartitioning."""

import os
import sys
import tempfile

import faust
import job
import orjson
from faust.transport.producer import ProducerBuffer

# At its default of 100 changelog records, the agent spends most of its time asleep.
ProducerBuffer.max_messages = 50_000
app = faust.App(
    f"faust{os.getpid()}",
    broker=f"kafka://{job.SERVERS}",
    datadir=tempfile.mkdtemp(),
    topic_partitions=4,
    stream_recovery_delay=0,
    producer_linger=0.02,
)
totals = app.Table("totals", default=float, use_partitioner=True)


@app.agent(app.topic(job.TOPIC, value_serializer="raw", key_serializer="raw"))
async def count(stream):
    async for number, line in stream.enumerate(1):
        for key, weight in job.increments(orjson.loads(line)):
            totals[key] += weight
        if number == job.COUNT:
            job.report_keyed(totals.items())
            os._exit(0)


sys.argv[1:] = ["--quiet", "worker", "--without-web"]
app.main()
