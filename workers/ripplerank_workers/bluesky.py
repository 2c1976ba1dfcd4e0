"""Live Bluesky, from a Jetstream server of either version.

The cursor holds the time of the last frame and, for v2, its sequence number. A number means
something only to the server that gave it, so any other server is asked by time.
"""

import asyncio
import logging
import random
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException

from ripplerank import times
from ripplerank.errors import InputError
from ripplerank.events.batch import MAX_EVENT_BYTES, MAX_PAGE_BYTES, Batch
from ripplerank.events.decode import decode_messages
from ripplerank.events.formats.jetstream import POST, REPOST, decode_frame
from ripplerank.events.records import UNREADABLE
from ripplerank.exports import printable

_V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
DEFAULT_URL = f"wss://jetstream.us-east.bsky.network{_V2_PATH}"

BATCH_SECONDS = 0.2
FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0  # seconds before connecting again
SILENT_SECONDS = 60.0  # a connection that gives nothing for so long is made afresh
OVERLAP = 5 * times.SECOND  # servers' clocks differ, and v1 does not promise to be exact

_BATCH_BYTES = 8 << 20
_GAP = times.MINUTE

log = logging.getLogger("ripplerank.bluesky")


class _Cursor(msgspec.Struct, frozen=True, array_like=True):
    server: str
    time: int
    seq: int | None = None


def follow(url: str, cursor: str | None, stop: threading.Event) -> Iterator[tuple[Batch, str]]:
    """Batches, each with the cursor to store once it is committed, until `stop` is set.

    Blocks, and reads only while it is being asked for the next batch, so a slow caller holds the
    server back and memory stays bounded. Frames may repeat after a reconnect. Outages are retried
    for ever; an address that is wrong from the start raises `InputError`.
    """
    subscription = _Subscription(url, cursor, stop)
    count = 0
    with asyncio.Runner() as runner:
        try:
            while not stop.is_set():
                if frames := runner.run(subscription.next_frames()):
                    positions = range(count + 1, count + len(frames) + 1)
                    count += len(frames)
                    batch = decode_messages(frames, positions, [times.now()] * len(frames))
                    yield batch, msgspec.json.encode(subscription.cursor).decode()
        finally:
            runner.run(subscription.close())


class _Subscription:
    def __init__(self, url: str, cursor: str | None, stop: threading.Event) -> None:
        try:
            address = urlsplit(url)
            address.port  # noqa: B018 (raises if it is no number)
            self.cursor = msgspec.json.decode(cursor or "null", type=_Cursor | None)
        except (ValueError, msgspec.DecodeError) as error:
            raise InputError(f"the Jetstream address or cursor cannot be used: {error}") from None
        self._address = address if address.path.strip("/") else address._replace(path=_V2_PATH)
        self._server = f"{address.hostname}:{address.port or ''}"
        self._stop = stop
        self._socket: ClientConnection | None = None
        self._wait = 0.0
        self._silence = 0.0
        self._has_connected = False
        self._resuming = False

    def _url(self) -> str:
        is_v2 = "/xrpc/" in self._address.path
        query: list[tuple[str, Any]] = parse_qsl(self._address.query)
        query += [("collections" if is_v2 else "wantedCollections", one) for one in (POST, REPOST)]
        query += [("kinds", kind) for kind in ("commit", "identity", "account") if is_v2]
        query.append(("maxMessageSizeBytes", MAX_EVENT_BYTES))
        if cursor := self.cursor:
            exact = is_v2 and cursor.seq is not None and cursor.server == self._server
            query = [pair for pair in query if pair[0] != "cursor"]
            query.append(("cursor", cursor.seq if exact else cursor.time - OVERLAP))
        return self._address._replace(query=urlencode(query)).geturl()

    async def next_frames(self) -> list[bytes]:
        if not self._socket:
            connecting = asyncio.ensure_future(self._connect())
            while not (connecting.done() or self._stop.is_set()):
                await asyncio.wait([connecting], timeout=0.05)
            connecting.cancel()
            with suppress(asyncio.CancelledError):
                await connecting
        if not self._socket:
            return []
        frames: list[bytes] = []
        size, trouble = 0, None
        try:
            async with asyncio.timeout(BATCH_SECONDS):
                while size < _BATCH_BYTES:
                    frames.append(await self._socket.recv(decode=False))
                    size += len(frames[-1]) + 64
        except TimeoutError:
            self._silence = 0 if frames else self._silence + BATCH_SECONDS
            trouble = "it has gone silent" if self._silence > SILENT_SECONDS else None
        except ConnectionClosed as error:
            trouble = str(error)
        self._advance(frames)
        if trouble:
            await self.close()
            self._back_off(trouble)
        return frames

    async def _connect(self) -> None:
        await asyncio.sleep(self._wait * random.uniform(0.5, 1))
        try:
            self._socket = await connect(
                self._url(),
                compression=None,
                max_size=MAX_PAGE_BYTES,
                ping_interval=None,  # a pong would wait behind the backlog; silence is the test
                close_timeout=0.2,
            )
        except InvalidURI as error:
            raise InputError(f"the Jetstream address cannot be used: {error}") from None
        except InvalidStatus as error:
            self._rejected(error.response.status_code, bytes(error.response.body or b""))
        except (OSError, EOFError, WebSocketException) as error:
            self._back_off(str(error) or type(error).__name__)
        else:
            log.info("reading Bluesky from %s", self._address.hostname)
            self._has_connected, self._resuming, self._silence = True, bool(self.cursor), 0

    def _rejected(self, status: int, body: bytes) -> None:
        answer = f"HTTP {status} {printable(body[:200].decode(errors='replace').strip())}"
        if b"CursorTooOld" in body and self.cursor and self.cursor.seq is not None:
            log.warning("the Bluesky cursor is too old: going on from the oldest event still kept")
            self.cursor = _Cursor(self._server, self.cursor.time)  # a time is clamped, not refused
        elif 400 <= status < 500 and status not in (408, 429) and not self._has_connected:
            raise InputError(f"{self._address.hostname} refused the subscription: {answer}")
        else:
            self._back_off(answer)

    def _back_off(self, trouble: str) -> None:
        self._wait = min(max(2 * self._wait, FIRST_WAIT), LONGEST_WAIT)
        log.warning("no Bluesky stream (%s); trying again within %g s", trouble, self._wait)

    def _advance(self, frames: list[bytes]) -> None:
        for frame in frames[:1] + frames[1:][-1:]:  # a server's own word comes first or last
            if b'#info"' in frame[:100] or b'"error"' in frame[:30]:
                log.warning("Jetstream says %s", printable(frame[:300].decode(errors="replace")))
        before = self.cursor
        if not (last := next(filter(None, map(self._cursor_at, reversed(frames))), None)):
            return
        if self._resuming and before:
            first = next(filter(None, map(self._cursor_at, frames)))
            if first.time > before.time + _GAP:
                span = times.format_time(before.time), times.format_time(first.time)
                log.warning("Jetstream no longer has the events from %s to %s", *span)
        self._resuming = False
        # An overlap is no progress: it neither moves the cursor back nor ends the back-off.
        if not before or (last.time, last.seq or 0) > (before.time, before.seq or 0):
            self.cursor, self._wait = last, 0

    def _cursor_at(self, text: bytes) -> _Cursor | None:
        with suppress(InputError, *UNREADABLE):
            frame = decode_frame(text)
            frame = frame.payload or frame
            time = frame.time_us or times.parse_time(frame.time or "")
            if 0 < time < times.now() + times.DAY:
                return _Cursor(self._server, time, frame.seq)
        return None

    async def close(self) -> None:
        if socket := self._socket:
            self._socket = None
            await socket.close()
