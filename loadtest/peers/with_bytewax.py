"""Bytewax: large batches, and `reduce_final`, which combines within each batch first."""

import operator

import bytewax.operators as op
import job
import orjson
from bytewax.dataflow import Dataflow
from bytewax.testing import TestingSink, run_main

flow, totals = Dataflow("counters"), []
if job.IS_FILE:
    from bytewax.connectors.files import FileSource

    lines = op.input("read", flow, FileSource(job.SOURCE, batch_size=10_000))
else:
    from bytewax.connectors.kafka import KafkaSource

    settings = {"fetch.queue.backoff.ms": "10"}
    source = KafkaSource(
        [job.SERVERS], [job.TOPIC], tail=False, batch_size=10_000, add_config=settings
    )
    lines = op.map("value", op.input("read", flow, source), operator.attrgetter("value"))
increments = op.flat_map_batch(
    "parse",
    lines,
    lambda batch: [pair for line in batch for pair in job.increments(orjson.loads(line))],
)
op.output("collect", op.reduce_final("sum", increments, operator.add), TestingSink(totals))
run_main(flow)
job.report_keyed(totals)
