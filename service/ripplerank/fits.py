"""Where published fits lie in the store, who is in which community, and erasing accounts.

This is all that the live path knows of fitted models. A fit names users in one part only.
"""

import io
import zipfile
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers
from ripplerank.events.batch import Events, pack, unpack
from ripplerank.store import Store
lazy from ripplerank.engine.erasures import Erasures

INDEX_SPACE = "fits"  # its keys are the names of the models that have been published
INFO, USERS, ARRAYS = "info.json", "users.arrow", "arrays.npz"
COMMUNITIES, REALMS = "communities", "realms"  # the fits that are joined to the live scores
DAMAGE = (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, pa.ArrowException)


class Members(NamedTuple):
    version: int
    names: list[str]
    ids: Column
    community: Array  # for each id, a place in `names`, or -1


def fit_space(name: str) -> str:
    return f"fit:{name}"


def published_members(store: Store, known: Members | None) -> Members | None:
    """Gives `known` itself while it is current, and None if no fit can be read."""
    version = store.holder(space := fit_space(COMMUNITIES))
    if known and known.version == version:
        return known
    users, data = store.read(space, [USERS, ARRAYS])
    if not (users and data):
        return None
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            names, community = arrays["names"].tolist(), arrays["community"]
        return Members(version, names, unpack(users)["id"], community)
    except DAMAGE:  # must not stop a scorer; /v1/models says what is wrong
        return None


def without_erased(users: Events, erasures: Iterable[tuple[int, int]]) -> Events:
    """Blank the users who gave the fit an event that has since been erased."""
    known = Erasures()
    known.add(dict(sorted(erasures)))
    erased = known.until(users["id"]) >= numbers(users["first_seen"])
    if not erased.any():
        return users
    blanked = {name: pc.if_else(erased, "", users[name]) for name in ("id", "name")}
    return pa.record_batch(blanked | {"first_seen": np.where(erased, 0, users["first_seen"])})


def erase_from_fits(store: Store, erasures: list[tuple[int, int]]) -> None:
    """Destroy the ids and handles of erased accounts in every published fit. Safe to repeat."""
    for name in store.read_all(INDEX_SPACE) if erasures else ():
        version = store.holder(fit_space(name))
        [part] = store.read(fit_space(name), [USERS])
        if part and (kept := without_erased(users := unpack(part), erasures)) is not users:
            # A newer fit has a far higher version, and then this does nothing.
            store.offer(fit_space(name), version + 1, {USERS: pack(kept)})
            store.scrub()
