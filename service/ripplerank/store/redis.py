"""The store in Redis. A space is one hash, so it is evicted or lost whole or not at all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ripplerank.errors import FencedError, InputError, UnavailableError
from ripplerank.store import MAIL_KEPT, MAIL_SECONDS, Lease, Store

# Tokens are below 2 ** 53, so Lua's floats compare them exactly.
_ACQUIRE = """#!lua
local held = redis.call('HMGET', KEYS[1], '.token', '.commits')
if tonumber(held[1] or 0) >= tonumber(ARGV[1]) then return -1 end
redis.call('HSET', KEYS[1], '.token', ARGV[1], '.commits', held[2] or 0)
return tonumber(held[2] or 0)
"""
_COMMIT = """#!lua
local held = redis.call('HMGET', KEYS[1], '.token', '.commits')
if held[1] == ARGV[1] and held[2] == ARGV[2] then
    local deletes = 3 + tonumber(ARGV[3])
    redis.call('HINCRBY', KEYS[1], '.commits', 1)
    for at = 4, deletes do redis.call('HDEL', KEYS[1], ARGV[at]) end
    for at = deletes + 1, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 1]) end
end
return {held[1] or '0', held[2] or '0'}
"""
_OFFER = """#!lua
if tonumber(redis.call('HGET', KEYS[1], '.token') or 0) <= tonumber(ARGV[1]) then
    redis.call('HSET', KEYS[1], '.token', unpack(ARGV))
end
"""


class RedisStore(Store):
    def __init__(self, url: str, prefix: str = "ripplerank") -> None:
        try:
            # One retry mends a pooled connection that a restart has closed.
            self.client: Any = redis.Redis.from_url(
                url, socket_connect_timeout=3, socket_timeout=30, retry=Retry(NoBackoff(), 1)
            )
        except ValueError:
            # The library's message may quote the URL, and with it the password.
            raise InputError(
                "the Redis URL must look like redis://host:6379/0 or rediss://..."
            ) from None
        place = self.client.get_connection_kwargs()
        self.address = place.get("path") or f"{place.get('host')}:{place.get('port', 6379)}"
        self._prefix = prefix
        self._acquire: Any = self.client.register_script(_ACQUIRE)
        self._commit: Any = self.client.register_script(_COMMIT)
        self._offer: Any = self.client.register_script(_OFFER)
        with self.reaching():
            self.client.ping()

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise UnavailableError(f"cannot use Redis at {self.address}: {error}") from error

    def _key(self, space: str) -> str:
        return f"{self._prefix}:{space}"

    def acquire(self, space: str, token: int) -> Lease:
        with self.reaching():
            commits = self._acquire([self._key(space)], [token])
        if commits < 0:
            raise FencedError(f"another process has taken over {space}")
        return Lease(space, token, commits)

    def holder(self, space: str) -> int:
        return int(self.read(space, [".token"])[0] or 0)

    def commit(self, lease: Lease, put: Mapping[str, bytes], delete: Collection[str] = ()) -> None:
        arguments = [lease.token, lease.commits, len(delete), *delete, *chain(*put.items())]
        with self.reaching():
            token, commits = self._commit([self._key(lease.space)], arguments)
        lease.verify(int(token), int(commits))
        lease.commits += 1

    def offer(self, space: str, version: int, put: Mapping[str, bytes]) -> None:
        with self.reaching():
            self._offer([self._key(space)], [version, *chain(*put.items())])

    def read(self, space: str, keys: Sequence[str]) -> list[bytes | None]:
        with self.reaching():
            return list(self.client.hmget(self._key(space), keys))

    def read_all(self, space: str) -> dict[str, bytes]:
        with self.reaching():
            fields = self.client.hgetall(self._key(space))
        return {key.decode(): value for key, value in fields.items() if not key.startswith(b".")}

    def drop(self, space: str) -> None:
        with self.reaching():
            self.client.unlink(self._key(space))

    def send(self, box: str, message: bytes) -> None:
        key = self._key(box)
        with self.reaching(), self.client.pipeline() as steps:
            steps.rpush(key, message).ltrim(key, -MAIL_KEPT, -1).expire(key, MAIL_SECONDS).execute()

    def receive(self, box: str, wait: float = 0) -> bytes | None:
        key = self._key(box)
        with self.reaching():
            found = self.client.blpop(key, wait) if wait else (key, self.client.lpop(key))
        return found[1] if found else None

    def scrub(self) -> None:
        """Old values leave Redis's files at its next rewrite, which is the operator's to set."""

    def close(self) -> None:
        self.client.close()
