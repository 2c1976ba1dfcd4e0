"""A Faust consumer that hands agents whole runs of messages. All use of private hooks is here.

Faust spends about 100 µs on each message before an agent sees it, and aiokafka 2, so this merges
each fetch of a partition into one message whose value is a `Run`. It also takes over seeking and
committing: Faust drops messages during a rebalance, and would commit past those of an agent that
failed.
"""

import itertools
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import faust
from aiokafka.consumer import fetcher
from aiokafka.errors import KafkaError
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.structs import ConsumerRecord, TopicPartition
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver

from ripplerank_workers.kafka.parcels import Run
from ripplerank_workers.kafka.wire import batch_length, messages_in

log = logging.getLogger("ripplerank.worker")

# Transaction markers leave gaps this small. A larger one may be data that retention has deleted.
_HARMLESS_GAP = 16


class _Batch:
    """Passes for one of aiokafka's batches, whose only record is the batch itself, unopened."""

    is_control_batch = False

    def __init__(self, batch: Any, data: memoryview) -> None:
        self.data, self.validate_crc = data, batch.validate_crc
        self.base_offset, self.next_offset = batch.base_offset, batch.next_offset
        self.producer_id, self.is_transactional = batch.producer_id, batch.is_transactional
        self.offset = self.next_offset - 1

    def __iter__(self) -> Iterator[_Batch]:
        yield self


class _Batches:
    """Passes for aiokafka's reader of one partition's part of a fetch."""

    def __init__(self, data: bytes) -> None:
        self._rest, self._reader = memoryview(data), MemoryRecords(data)
        self.has_next, self.size_in_bytes = self._reader.has_next, self._reader.size_in_bytes

    def next_batch(self) -> Any:
        batch, length = self._reader.next_batch(), batch_length(self._rest)
        data, self._rest = self._rest[:length], self._rest[length:]
        return batch if batch.is_control_batch else _Batch(batch, data)


fetcher.MemoryRecords = _Batches
fetcher.PartitionRecords._consumer_record = lambda self, place, record: record


class _Thread(driver.AIOKafkaConsumerThread):  # type: ignore[misc]
    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        # Faust asks for this only in its own exactly-once mode.
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = 200
        if self.app.resumes:  # a run has a fixed cost, so let events gather for a moment
            consumer._fetch_min_bytes, consumer._fetch_max_wait_ms = 1 << 20, 80
        return consumer


class _Consumer(driver.Consumer):  # type: ignore[misc]
    """Only `_getmany` seeks, so it always knows at which offset a fetch began."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.must_seek = True
        self.epoch = 0  # counts seeks
        self.handled: dict[int, int] = {}  # by partition: where the agent's next run must start
        self._fetched: dict[int, int] = {}
        self._serial = itertools.count(1)

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def on_partitions_revoked(self, revoked: Any) -> None:
        self.must_seek = True
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: Any, generation_id: int = 0) -> None:
        self.must_seek = True
        await super().on_partitions_assigned(assigned, generation_id)
        self.app.on_assignment({place.partition for place in assigned})

    async def seek_to_committed(self) -> dict[Any, int]:
        self.must_seek = True
        return {}

    def verify_event_path(self, now: float, tp: Any) -> None:
        """Faust's own check goes by its commits. The watchdog does this job."""

    async def call(self, method: str, *arguments: Any) -> Any:
        """Call the aiokafka consumer, on its own thread."""
        return await self._thread.call_thread(
            getattr(self._thread._ensure_consumer(), method), *arguments
        )

    async def _getmany(self, active_partitions: Any, timeout: float) -> dict[Any, list[Any]]:
        if self.must_seek:
            self.must_seek, self.epoch = False, self.epoch + 1
            self.handled, self._fetched = {}, {}
            try:
                await self.call("seek_to_committed" if self.app.resumes else "seek_to_end")
                for place in active_partitions:
                    self._fetched[place.partition] = await self.call(
                        "position", TopicPartition(*place)
                    )
            except (KafkaError, AssertionError) as error:  # the group has begun to rebalance
                log.debug("seeking again after %r", error)
                self.must_seek = True
                await self.sleep(0.1)
                return {}
            self.handled = dict(self._fetched)
        fetched = await super()._getmany(active_partitions, min(timeout, 0.2))
        self.must_seek |= any(place.partition not in self._fetched for place in fetched)
        if self.must_seek:
            return {}
        return {
            place: [self._merge(place, records)] for place, records in fetched.items() if records
        }

    def _merge(self, place: Any, batches: list[_Batch]) -> Any:
        before, first = self._fetched[place.partition], batches[0].base_offset
        start = before if first - before <= _HARMLESS_GAP else first
        end = self._fetched[place.partition] = batches[-1].next_offset
        blocks = messages_in([batch.data for batch in batches], start)
        value = self.epoch, before, Run(place.partition, start, end, blocks)
        # Faust drops a message whose offset goes back, so it is shown a serial number instead.
        return ConsumerRecord(*place, next(self._serial), 0, 0, None, value, None, 0, 0, ())


class _Transport(driver.Transport):  # type: ignore[misc]
    Consumer = _Consumer


class _NoTables(TableManager):  # type: ignore[misc]
    async def on_start(self) -> None:
        """Faust would wait a second for tables. Only the agent's topic has to be there."""
        while not (len(self.app.topics) or self.should_stop):
            await self.sleep(0.01)
        if not self.should_stop:
            await self._update_channels()
            await self.recovery.start()


class BatchingApp(faust.App):  # type: ignore[misc]
    resumes = True  # from the group's committed offsets; if not, from the end of the topic
    on_assignment: Callable[[set[int]], None] = staticmethod(lambda partitions: None)

    def __init__(self, group: str, **settings: Any) -> None:
        super().__init__(group, TableManager=_NoTables, **settings)

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    async def runs(self, stream: Any) -> AsyncIterator[Run]:
        """The stream's runs, each beginning where the last one of its partition ended."""
        consumer = self.consumer
        async for event in stream.events():
            epoch, before, run = event.message.value
            if epoch != consumer.epoch or consumer.must_seek:
                continue
            if before != consumer.handled[run.partition]:  # Faust has dropped one
                consumer.must_seek = True
                continue
            consumer.handled[run.partition] = run.end
            yield run

    async def commit_run(self, topic: str, run: Run) -> None:
        try:
            await self.consumer.call("commit", {TopicPartition(topic, run.partition): run.end})
        except KafkaError as error:  # the partition's next owner will repeat the run
            log.info("offset not committed: %r", error)

    async def positions(self) -> dict[int, int] | None:
        """How far each assigned partition has been fetched; None during a rebalance."""
        if self.rebalancing:
            return None
        try:
            places = [TopicPartition(*place) for place in self.consumer.assignment()]
            return {
                place.partition: await self.consumer.call("position", place) for place in places
            }
        except KafkaError, AssertionError:
            return None
