"""Titled tables, which the terminal, REST and the dashboard show without knowing the model."""

from typing import Literal

import msgspec


class Ref(msgspec.Struct, frozen=True):
    """A cell that names a user or an item."""

    kind: Literal["user", "item"]
    id: str
    name: str

    def __str__(self) -> str:
        return self.name


Cell = Ref | str | int | float | None  # Python's own numbers, not numpy's


class Table(msgspec.Struct, frozen=True):
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""
    susceptible: bool = False  # it tells how easily someone is influenced, so it is never public


def shown(cell: Cell) -> str:
    """A cell as a person reads it.

    >>> shown(0.8125), shown(12.5), shown(0.00012), shown(2500), shown(None)
    ('0.812', '12.50', '0.00012', '2,500', '')
    """
    if isinstance(cell, float):
        if 0 < abs(cell) < 0.01:
            return f"{cell:.2g}"
        return f"{cell:,.2f}" if abs(cell) >= 10 else f"{cell:.3f}"
    if isinstance(cell, int):
        return f"{cell:,}"
    return "" if cell is None else str(cell)
