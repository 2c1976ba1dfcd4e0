"""What is worked out beside the models: the two further lists, and which items travel together."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pyarrow as pa

from ripplerank.arrays import Array, Records
from ripplerank.engine.engine import Engine
from ripplerank.engine.jit import kernel, mix
from ripplerank.engine.rings import suspicious
from ripplerank.engine.rising import rising
from ripplerank.rankings import TopList


def signal_lists(engine: Engine, k: int) -> dict[str, TopList]:
    return {"rising": rising(engine, k), "suspicious": suspicious(engine, k)}


def companions(engine: Engine, keys: Collection[str]) -> list[list[str]]:
    """The sets of these items that have spread alike, from the same authors to the same
    reposters equally often, as the hashtags of one post do."""
    engine.settle()
    assert engine.graph
    known, ordered = engine.ledger.vocabulary.keys, sorted(keys)
    signature = np.zeros(len(known), np.uint64)
    _sign(engine.graph.author_item.pairs, False, signature)
    _sign(engine.graph.item_reposter.pairs, True, signature)
    alike = defaultdict(list)
    marks = signature[known.find(pa.array(ordered, pa.string()))].tolist()
    for key, mark in zip(ordered, marks, strict=True):
        alike[mark].append(key)
    return [group for mark, group in alike.items() if mark and len(group) > 1]


@kernel
def _sign(pairs: Records, on_left: bool, signature: Array) -> None:
    for pair in pairs:
        item, partner = (pair.left, 2 * pair.right) if on_left else (pair.right, 2 * pair.left + 1)
        signature[item] += mix(np.uint64(partner)) * np.uint64(pair.instances)
