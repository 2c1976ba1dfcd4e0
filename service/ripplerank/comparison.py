"""How two top lists differ."""

import math

import msgspec

from ripplerank.rankings import TopList


class Move(msgspec.Struct):
    id: str
    name: str
    old_rank: int | None = None
    new_rank: int | None = None
    old_score: float | None = None
    new_score: float | None = None


class Comparison(msgspec.Struct):
    overlap: float  # of the two top-k sets, by Jaccard
    rows: list[Move]  # whoever is in either, with their places in both whole lists


def compare(old: TopList, new: TopList, k: int) -> Comparison:
    moves = {row["id"]: Move(row["id"], row["name"]) for row in old.rows(k) + new.rows(k)}
    for row in old.rows():
        if move := moves.get(row["id"]):
            move.old_rank, move.old_score = row["rank"], row["score"]
    for row in new.rows():
        if move := moves.get(row["id"]):
            move.new_rank, move.new_score = row["rank"], row["score"]
    rows = sorted(moves.values(), key=lambda move: move.new_rank or math.inf)
    shared = set(old.ids[:k]) & set(new.ids[:k])
    return Comparison(len(shared) / len(moves) if moves else 1.0, rows)
