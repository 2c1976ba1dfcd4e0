"""The Faust worker: an ingest agent, a scorer agent, or both. Each role is a consumer group."""

import asyncio
import logging
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from itertools import chain
from typing import Any

import faust
import pyarrow as pa

from ripplerank.errors import UnavailableError
from ripplerank.snapshot import mirror
from ripplerank_workers.batching import BatchingApp
from ripplerank_workers.ingest import Ingest
from ripplerank_workers.kafka.cluster import Cluster
from ripplerank_workers.kafka.control import KafkaDecisions
from ripplerank_workers.kafka.parcels import Parcel, Run
from ripplerank_workers.owner import Owner, Shared
from ripplerank_workers.watchdog import Watchdog, halt

log = logging.getLogger("ripplerank.worker")

_SURVEY_SECONDS = 0.25


class Boards:
    """Keeps a thread running for each board in the slots that the group has given this worker."""

    def __init__(self, shared: Shared) -> None:
        self.slots: set[int] = set()
        self._shared = shared
        self._owners: dict[str, Owner] = {}

    def survey(self) -> None:
        catalog = self._shared.decisions.catalog
        wanted = {
            name: spec
            for name, spec in catalog.boards.items()
            if spec.slot in self.slots and not spec.held
        }
        owners = {name: owner for name, owner in self._owners.items() if owner.thread.is_alive()}
        for name, owner in owners.items():
            if wanted.get(name) != owner.spec:
                owner.stop()
        self._owners = owners | {
            name: Owner(spec, self._shared) for name, spec in wanted.items() if name not in owners
        }

    def deliver(self, run: Run) -> None:
        owners = [owner for owner in self._owners.values() if owner.spec.slot == run.partition]
        for value in chain.from_iterable(run.blocks) if owners else ():
            try:
                parcel = Parcel.from_bytes(value)
            except (ValueError, OSError, pa.ArrowException) as error:
                log.warning("an unreadable batch is left for its boards to read afresh: %s", error)
                continue
            for owner in owners:
                owner.offer(parcel)

    def stop(self) -> None:
        for owner in self._owners.values():
            owner.stop()
        for owner in self._owners.values():
            owner.thread.join()


class Worker:
    def __init__(
        self,
        cluster: Cluster,
        decisions: KafkaDecisions,
        watchdog: Watchdog,
        session_seconds: float,
        *,
        ingests: bool,
        scoring: Shared | None,
    ) -> None:
        self._cluster, self._decisions, self._watchdog = cluster, decisions, watchdog
        self._session_seconds = session_seconds
        self._ingest = Ingest(cluster, decisions) if ingests else None
        self._scoring = scoring
        self._boards = Boards(scoring) if scoring else None
        self._stopping = threading.Event()
        self._turn = asyncio.Lock()  # held while a run is between decoding and its commit

    def run(self) -> None:
        """Work until SIGTERM or SIGINT, then finish what is in hand and leave the groups."""
        self._watchdog.start()
        asyncio.run(self._main())

    async def _main(self) -> None:
        asked = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, asked.set)
        apps = {}
        if self._ingest:
            apps["events"] = self._app("ingest", "events", self._forward)
        if boards := self._boards:
            app = apps["batches"] = self._app("scorer", "batches", self._deliver)
            app.resumes = False  # a board reads for itself whatever it has missed
            app.on_assignment = lambda slots: setattr(boards, "slots", slots)
        surveyors = [threading.Thread(target=self._survey, name="survey", daemon=True)]
        if self._scoring:
            surveyors.append(threading.Thread(target=self._watch_ends, name="ends", daemon=True))
        for thread in surveyors:
            thread.start()
        tasks = [asyncio.create_task(self._supervise(app, role)) for role, app in apps.items()]
        await asked.wait()

        log.info("draining")
        self._stopping.set()
        for task in tasks:
            task.cancel()
        with self._watchdog.watching("draining"):
            async with self._turn:
                await asyncio.to_thread(surveyors[0].join)
                if self._boards:
                    await asyncio.to_thread(self._boards.stop)
            await asyncio.gather(*(app.stop() for app in apps.values()))

    def _app(
        self, group: str, role: str, handle: Callable[[BatchingApp, Run], Awaitable[None]]
    ) -> Any:
        cluster, credentials = self._cluster, None
        if cluster.user:
            credentials = faust.SASLCredentials(
                username=cluster.user,
                password=cluster.password,
                mechanism=cluster.mechanism,
                ssl_context=cluster.ssl_context,
            )
        app = BatchingApp(
            cluster.group(group),
            broker=[f"kafka://{server.strip()}" for server in cluster.servers.split(",")],
            broker_credentials=credentials or cluster.ssl_context,
            broker_session_timeout=self._session_seconds,
            broker_heartbeat_interval=min(1.0, self._session_seconds / 4),
            broker_max_poll_records=50_000,  # batches of messages, as `batching` has it
            consumer_max_fetch_size=2 << 20,
            consumer_metadata_max_age_ms=30_000,
            stream_buffer_maxsize=4,  # runs, which is what bounds memory behind a backlog
            stream_recovery_delay=0,
            stream_wait_empty=False,
            table_standby_replicas=0,  # which also spreads partitions in turn
            topic_allow_declare=False,
            topic_disable_leader=True,
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )

        async def agent(stream: Any) -> None:
            try:
                async for run in app.runs(stream):
                    if not self._stopping.is_set():
                        await handle(app, run)
            except Exception as error:
                halt(error)

        app.agent(app.topic(cluster.topic(role), acks=False), name=group)(agent)
        return app

    async def _forward(self, app: BatchingApp, run: Run) -> None:
        assert self._ingest
        async with self._turn:
            await asyncio.to_thread(self._ingest.forward, run)
            await app.commit_run(self._cluster.topic("events"), run)

    async def _deliver(self, app: BatchingApp, run: Run) -> None:
        assert self._boards
        await asyncio.to_thread(self._boards.deliver, run)

    async def _supervise(self, app: BatchingApp, role: str) -> None:
        """Start an app, and report to the watchdog while it is level with its topic or moving."""
        label, before = f"the consumer of {self._cluster.topic(role)}", None
        try:
            with self._watchdog.watching(label):
                await app.start()
                log.info("%s has started", label)
                while not app.crashed:
                    await asyncio.sleep(1)
                    try:
                        ends = await asyncio.to_thread(self._cluster.ends, role)
                    except UnavailableError:
                        continue
                    at = await app.positions()
                    if at is not None and (at != before or all(at[one] >= ends[one] for one in at)):
                        self._watchdog.beat(label)
                    before = at or before
        except Exception as error:
            halt(error)
        halt(f"{label} has crashed: {app.crash_reason!r}")

    def _survey(self) -> None:
        with self._watchdog.watching("following decisions"):
            while not self._stopping.wait(0.05):
                try:
                    self._decisions.poll()
                except UnavailableError as error:
                    log.warning("%s", error)
                    continue
                if self._boards:
                    self._boards.survey()
                self._watchdog.beat("following decisions")

    def _watch_ends(self) -> None:
        assert self._scoring
        while not self._stopping.is_set():
            ends = None
            try:
                ends = self._scoring.ends = self._cluster.ends("events")
                mirror(self._scoring.store, self._decisions.catalog)
            except UnavailableError:
                self._scoring.ends = ends
            time.sleep(_SURVEY_SECONDS)
