"""A local Jetstream server that keeps to the protocol's documents, for both of its versions."""

import asyncio
import json
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

POST, REPOST, LIKE = (f"app.bsky.feed.{name}" for name in ("post", "repost", "like"))
LEXICON = "network.bsky.jetstream.subscribeEvents"
PATHS = {1: "/subscribe", 2: f"/xrpc/{LEXICON}"}


def iso(time_us):
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=time_us)
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def uri(user, rkey, collection=POST):
    return f"at://did:plc:{user}/{collection}/{rkey}"


def commit(user, rkey, time_us, collection, record=None, operation="create"):
    """An event in the v1 form, which `as_v2` turns into the other."""
    body = {"rev": "3mptbypluud2a", "operation": operation, "collection": collection}
    body["rkey"] = str(rkey)
    if record is not None:
        body["record"] = {"$type": collection, "createdAt": iso(time_us)} | record
        body["cid"] = "bafyreiftot7eltsc3f6g4qktykmbv6jcmdmhcx5osscan6jpdxkpqcmcza"
    return {"did": f"did:plc:{user}", "time_us": time_us, "kind": "commit", "commit": body}


def post(user, rkey, time_us, tags=("art",), **more):
    facets = [{"features": [{"$type": "app.bsky.richtext.facet#tag", "tag": tag}]} for tag in tags]
    record = {"text": " ".join(f"#{tag}" for tag in tags), "langs": ["en"], "facets": facets}
    return commit(user, rkey, time_us, POST, record | more)


def repost(user, rkey, time_us, of):
    cid = "bafyreidc6sydkkbchcyg62v77wbhzvb2mvytlmsychqgwf2xojjtirmzj4"
    return commit(user, rkey, time_us, REPOST, {"subject": {"cid": cid, "uri": of}})


def about(user, time_us, kind, **body):
    """An `identity` or `account` event."""
    did = f"did:plc:{user}"
    body |= {"did": did, "seq": 31_527_015_470, "time": iso(time_us)}
    return {"did": did, "time_us": time_us, "kind": kind, kind: body}


def as_v2(event, seq):
    kind = event["kind"]
    payload = {"$type": f"{LEXICON}#{kind}", "seq": seq, "did": event["did"]}
    payload["time"] = iso(event["time_us"])
    payload |= event["commit"] if kind == "commit" else {kind: event[kind]}
    return {"$type": "message", "payload": payload}


class Jetstream:
    """Serves `events`, which may grow, on loopback. An event's seq is its place, from 1.

    A client with no cursor starts at `tip`. Events below `floor` are no longer kept. Each
    connection is cut after `drop_after` frames, and `outage` requests are answered with 503.
    """

    def __init__(self, events=(), tip=1, floor=1, drop_after=None, outage=0):
        self.events, self.tip, self.floor = list(events), tip, floor
        self.drop_after, self.outage = drop_after, outage
        self.requests = []

    def url(self, version=2):
        return f"ws://127.0.0.1:{self.port}{PATHS[version]}"

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._run(ready)], daemon=True)
        self._thread.start()
        assert ready.wait(10)
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join(10)

    async def _run(self, ready):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        options = {"process_request": self._vet, "close_timeout": 0.1}
        async with serve(self._stream, "127.0.0.1", 0, **options) as server:
            self.port = server.sockets[0].getsockname()[1]
            ready.set()
            await self._done.wait()

    def _vet(self, connection, request):
        address = urlsplit(request.path)
        query = parse_qs(address.query)
        self.requests.append(query)
        if self.outage:
            self.outage -= 1
            return connection.respond(503, "try later")
        if address.path not in PATHS.values():
            return connection.respond(404, "not found")
        error = None
        if address.path == PATHS[2] and "wantedCollections" in query:
            error = "InvalidRequest"
        elif address.path == PATHS[2] and int(query.get("cursor", [self.floor])[0]) < self.floor:
            error = "CursorTooOld"
        if error:
            return connection.respond(400, json.dumps({"error": error, "message": f"{self.floor}"}))
        return None

    def _start(self, query):
        """The first seq to send, and whether a time had to be clamped."""
        cursor = int(query.get("cursor", [self.tip])[0])
        if cursor < 10**15:
            return max(cursor, self.floor), False
        seq = 1 + sum(event["time_us"] < cursor for event in self.events)
        return max(seq, self.floor), seq < self.floor

    async def _stream(self, connection):
        address = urlsplit(connection.request.path)
        query, is_v2 = parse_qs(address.query), address.path == PATHS[2]
        collections = query.get("collections" if is_v2 else "wantedCollections")
        kinds = query.get("kinds") if is_v2 else None
        (seq, clamped), sent = self._start(query), 0
        with suppress(ConnectionClosed):
            if clamped and is_v2:
                info = {"$type": f"{LEXICON}#info", "name": "OutdatedCursor"}
                await connection.send(json.dumps({"$type": "message", "payload": info}))
            while sent != self.drop_after:
                if seq > len(self.events):
                    with suppress(TimeoutError):
                        return await asyncio.wait_for(connection.wait_closed(), 0.01)
                    continue
                event, seq = self.events[seq - 1], seq + 1
                collection = event.get("commit", {}).get("collection")
                if collection and collections and collection not in collections:
                    continue
                if not kinds or event["kind"] in kinds:
                    await connection.send(json.dumps(as_v2(event, seq - 1) if is_v2 else event))
                    sent += 1
            if is_v2:
                await connection.send(json.dumps({"$type": "error", "error": "ConsumerTooSlow"}))
        return None
