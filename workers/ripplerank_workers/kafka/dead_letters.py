"""Events that were set aside: writing them down, listing them and sending them again."""

from collections import Counter

import msgspec

from ripplerank.events.batch import MAX_EVENT_BYTES
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.parcels import Parcel
from ripplerank_workers.kafka.reader import latest_values
from ripplerank_workers.kafka.writer import Record, Writer
from ripplerank_workers.records import DeadLetter

_PREFIX_BYTES = 4096


def letters_of(parcel: Parcel) -> list[Record]:
    """Keyed by position, so that reading a message twice leaves one letter."""
    records: list[Record] = []
    seen: Counter[int] = Counter()
    for refusal in parcel.batch.refused:
        raw = refusal.content
        content = (raw if len(raw) <= MAX_EVENT_BYTES else raw[:_PREFIX_BYTES]).decode(
            errors="replace"
        )
        whole = bool(raw) and content.encode() == raw
        letter = DeadLetter(
            partition=parcel.partition,
            offset=refusal.position,
            reason=refusal.reason,
            content=content,
            whole=whole,
        )
        key = f"{parcel.partition}/{refusal.position}/{seen[refusal.position]}"
        seen[refusal.position] += 1
        records.append((key, msgspec.json.encode(letter)))
    return records


def read_letters(cluster: Cluster) -> dict[str, DeadLetter]:
    values = latest_values(cluster, "dead-letters", 0)
    return {key: msgspec.json.decode(value, type=DeadLetter) for key, value in values.items()}


def resend(cluster: Cluster, letters: dict[str, DeadLetter]) -> int:
    """Put the whole ones back in the events topic. One that is still bad is set aside anew."""
    whole = {key: letter for key, letter in letters.items() if letter.whole}
    writer = Writer(cluster)
    writer.send("events", [(None, letter.content.encode()) for letter in whole.values()])
    writer.flush()
    writer.send("dead-letters", [(key, None) for key in whole], 0)
    writer.flush()
    return len(whole)
