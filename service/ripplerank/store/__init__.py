"""Where state lives: named spaces of keys and bytes, each with one fenced writer."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ripplerank.errors import FencedError, StateLostError

MAIL_KEPT = 256  # messages in a box; older ones make way
MAIL_SECONDS = 15  # after its last message, a box is thrown away


@dataclass
class Lease:
    """The right to write a space, until someone acquires it with a higher token."""

    space: str
    token: int
    commits: int  # how many the space has had, which shows up a store that went back in time

    def verify(self, token: int, commits: int) -> None:
        """Raise unless the store's token and count of commits are this lease's."""
        if token > self.token:
            raise FencedError(f"another process has taken over {self.space}")
        if (token, commits) != (self.token, self.commits):
            raise StateLostError(f"the store has lost the latest state of {self.space}")


class Store(ABC):
    """Every method blocks, may be called from any thread, and is atomic. Each raises
    UnavailableError if the store cannot be reached; a write may then have happened or not."""

    @abstractmethod
    def acquire(self, space: str, token: int) -> Lease:
        """Become the space's only writer. Raises FencedError unless `token` is the highest yet."""

    @abstractmethod
    def holder(self, space: str) -> int:
        """The token of the space's writer, or 0."""

    @abstractmethod
    def commit(self, lease: Lease, put: Mapping[str, bytes], delete: Collection[str] = ()) -> None:
        """Write all of this or, raising what `Lease.verify` does, none of it."""

    @abstractmethod
    def offer(self, space: str, version: int, put: Mapping[str, bytes]) -> None:
        """Write to a space that has many writers, unless it already holds a later version."""

    @abstractmethod
    def read(self, space: str, keys: Sequence[str]) -> list[bytes | None]: ...

    @abstractmethod
    def read_all(self, space: str) -> dict[str, bytes]: ...

    @abstractmethod
    def drop(self, space: str) -> None:
        """Delete a space. Its writer's next commit raises StateLostError."""

    @abstractmethod
    def send(self, box: str, message: bytes) -> None:
        """Leave a message for one receiver. It is not durable, and waits only briefly."""

    @abstractmethod
    def receive(self, box: str, wait: float = 0) -> bytes | None:
        """Take a box's oldest message, waiting up to so many seconds for one."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove overwritten values from the files too, as far as this store can."""

    @abstractmethod
    def close(self) -> None: ...
