"""The short form of the chaos run, and proof that it can fail."""

import pytest

from loadtest import chaos
from ripplerank_workers.kafka.cluster import Cluster
from tests.support.stack import Stack


@pytest.fixture
def fragile(kafka, start_redis, tmp_path):
    with Stack(kafka, start_redis(), tmp_path) as stack:
        yield stack


def test_every_kind_of_fault(fragile):
    counts = chaos.on_kafka(fragile, 40_000, chaos.FAULTS, seed=1)
    assert counts["duplicates"] > 0 and counts["removed"] > 0


@pytest.mark.parametrize(("safeguard", "faults"), [("fencing", ["freeze"]), ("deduplication", [])])
def test_it_fails_without(fragile, safeguard, faults):
    with pytest.raises(AssertionError, match=r"viral_users|is parked"):
        chaos.on_kafka(fragile, 20_000, faults, seed=1, without=safeguard)


def test_ingests_offsets_can_be_read_after_the_broker_has_restarted(kafka):
    cluster = Cluster(kafka.address, "restarted")
    cluster.ensure_topics()
    assert cluster.forwarded() == {}
    kafka.kill()
    kafka.start()
    cluster.ensure_topics()  # which waits for their leaders
    assert cluster.forwarded() == {}
