"""What operators have decided: the boards, which one readers see, and who is excluded."""

from typing import Literal

import msgspec

from ripplerank.errors import InputError
from ripplerank.parameters import Parameters

DEFAULT_BOARD = "main"
AUDIT_SHOWN = 1000  # the latest entries
HISTORY_STEPS = 720
SLOTS = 16  # partitions of the batches topic, and so the most scorers that can share the boards

Subject = Literal["user", "item"]
Offsets = dict[int, int]  # by partition: the next offset to read


class BoardSpec(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    parameters: Parameters
    slot: int = 0  # whichever scorer has this partition of the batches topic runs the board
    start: Offsets = {}  # where in the events topic it begins; by default, at the beginning
    stop: Offsets | None = None  # where it ends; None to follow the stream
    held: bool = False  # a replay is writing it, so scorers leave it alone
    seeded: int = 0  # how many of its first commits came from files, which Kafka cannot give again

    def is_same_board(self, other: BoardSpec | None) -> bool:
        """False if this board has been removed, or replaced by another of its name."""
        return other is not None and (other.parameters, other.start) == (
            self.parameters,
            self.start,
        )


class AuditEntry(msgspec.Struct, frozen=True):
    time: str
    by: str
    action: Literal["create", "remove", "promote", "exclude", "restore"]
    subject: Literal["board", "user", "item"]
    id: str
    reason: str = ""


class Catalog(msgspec.Struct, frozen=True):
    version: int = 0
    boards: dict[str, BoardSpec] = {}
    aliases: dict[str, str] = {}  # the board promoted to each name
    exclusions: list[AuditEntry] = []  # for each one in force, the entry that made it
    audit: list[AuditEntry] = []

    def resolve(self, name: str) -> str:
        """The board that readers of this name get."""
        return self.aliases.get(name, name)

    def names_of(self, board: str) -> set[str]:
        return {name for name in (board, *self.aliases) if self.resolve(name) == board}

    def board(self, name: str) -> BoardSpec:
        if name not in self.boards:
            raise InputError(
                f"there is no board {name!r}; there are: {', '.join(self.boards) or 'none'}"
            )
        return self.boards[name]

    def excluded(self, subject: Subject) -> set[str]:
        return {entry.id for entry in self.exclusions if entry.subject == subject}
