"""Pathway: built-in expressions only, so no Python per event; static mode; two threads."""

import os

os.environ["PATHWAY_THREADS"] = "2"

import job
import pathway as pw

# Its telemetry runs only with a licence key or a monitoring server.
pw.set_license_key(None)
pw.set_monitoring_config(server_endpoint=None)


class Event(pw.Schema):
    type: str
    time: int
    user: str = pw.column_definition(default_value="")
    author: str = pw.column_definition(default_value="")
    tags: list[str] = pw.column_definition(name="items", default_value=[])


if job.IS_FILE:
    events = pw.io.jsonlines.read(job.SOURCE, schema=Event, mode="static")
else:
    settings = {
        "bootstrap.servers": job.SERVERS,
        "group.id": f"pathway{os.getpid()}",
        "auto.offset.reset": "earliest",
    }
    settings["fetch.queue.backoff.ms"] = "10"
    events = pw.io.kafka.read(settings, job.TOPIC, schema=Event, format="json", mode="static")
instances = (
    events.filter((pw.this.type == "repost") & (pw.this.author != pw.this.user))
    .select(
        pw.this.author,
        pw.this.user,
        item=pw.this["items"],
        weight=2.0 ** ((pw.this.time // 3600 - job.LAST_HOUR) / 24),
    )
    .flatten(pw.this.item)
)
totals = [{}, {}, {}]
for column, found in zip(("author", "item", "user"), totals, strict=True):
    sums = instances.groupby(instances[column]).reduce(
        name=instances[column], total=pw.reducers.sum(pw.this.weight)
    )

    def note(key, row, time, is_addition, found=found):
        if is_addition:
            found[row["name"]] = row["total"]

    pw.io.subscribe(sums, note)
pw.run(monitoring_level=pw.MonitoringLevel.NONE, default_logging=False)
job.report(found.items() for found in totals)
