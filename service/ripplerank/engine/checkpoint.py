"""The walks as bytes. Users are numbered afresh in each process, so they go by fingerprint."""

import numpy as np
import pyarrow as pa

from ripplerank.arrays import Array, numbers
from ripplerank.engine.engine import Engine
from ripplerank.engine.names import fingerprints
from ripplerank.engine.walks import Walks
from ripplerank.events.batch import pack, unpack


def _identity(engine: Engine) -> tuple[Array, bytes]:
    """Each user's fingerprint, and a digest of the live edges that ignores their order."""
    engine.settle()
    assert engine.graph
    users = fingerprints(engine.ledger.accounts.ids.column())
    pairs = engine.graph.author_reposter.pairs
    edges = users[pairs.left] * (users[pairs.right] >> np.uint64(1) | np.uint64(1))
    return users, (edges * pairs.instances.astype(np.uint64)).sum().tobytes()


def dump_walks(engine: Engine) -> bytes:
    users, digest = _identity(engine)
    assert engine.walks
    columns = {"users": users, "paths": engine.walks.paths()}
    lists = {
        name: pa.LargeListArray.from_arrays([0, len(one)], one) for name, one in columns.items()
    }
    return pack(pa.record_batch(lists | {"digest": [digest]}), "lz4")


def adopt_walks(engine: Engine, data: bytes) -> None:
    """Take over stored walks if they were drawn on just the graph that the engine has now."""
    stored = unpack(data)
    users, digest = _identity(engine)
    if stored["digest"][0].as_py() != digest:
        return
    assert engine.graph
    order = np.argsort(users)
    places = np.searchsorted(users, numbers(stored["users"].flatten()), sorter=order)
    renumbered = order[places.clip(max=len(users) - 1)]
    paths = numbers(stored["paths"].flatten())
    nodes = 2 * renumbered[np.abs(paths) // 2] + np.abs(paths) % 2
    # Another seed, or later moves would reuse the numbers that drew these.
    seed = engine.parameters.seed ^ int.from_bytes(digest)
    paths = (np.sign(paths) * nodes).astype(np.int32)
    engine.walks = Walks(engine.graph.author_reposter, len(users), seed, paths)
