"""A fitted model as bytes: four parts, which a file holds as a zip and the store as four keys.

They are JSON, Arrow and numpy's own format without pickle, so loading one runs no code.
"""

import io
import os
import secrets
import zipfile
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from ripplerank.arrays import numbers
from ripplerank.errors import InputError
from ripplerank.events.batch import pack, unpack
from ripplerank.fits import ARRAYS, DAMAGE, INFO, USERS
from ripplerank.models import model_named
from ripplerank.models.base import Fitted, Info
from ripplerank.models.stream import Roster

_ITEMS = "items.arrow"


def to_parts(fitted: Fitted) -> dict[str, bytes]:
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **fitted.arrays)
    users, items = ({"id": one.ids, "name": one.names} for one in (fitted.users, fitted.items))
    return {
        INFO: msgspec.json.encode(fitted.info),
        USERS: pack(pa.record_batch(users | {"first_seen": fitted.first_seen})),
        _ITEMS: pack(pa.record_batch(items)),
        ARRAYS: arrays.getvalue(),
    }


def from_parts(parts: Mapping[str, bytes]) -> Fitted:
    try:
        info = msgspec.json.decode(parts[INFO], type=Info)
        model = model_named(info.model)
        if info.format != model.format:
            raise InputError(
                f"it has format {info.format} of {info.model}, and this version reads "
                f"{model.format}: fit it again"
            )
        users, items = unpack(parts[USERS]), unpack(parts[_ITEMS])
        with np.load(io.BytesIO(parts[ARRAYS]), allow_pickle=False) as arrays:
            rosters = (Roster(one["id"], one["name"]) for one in (users, items))
            return model(info, next(rosters), next(rosters), numbers(users[2]), dict(arrays))
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"it is damaged, or is no fitted model ({error})") from error


def save(fitted: Fitted, path: str | os.PathLike[str]) -> None:
    """Replace the file in one step, so that a reader never finds half of it."""
    draft = Path(f"{path}.{secrets.token_hex(4)}.part")
    try:
        with zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, part in to_parts(fitted).items():
                archive.writestr(name, part)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Fitted:
    try:
        with zipfile.ZipFile(path) as archive:
            return from_parts({name: archive.read(name) for name in (INFO, USERS, _ITEMS, ARRAYS)})
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from error
    except DAMAGE as error:
        raise InputError(f"cannot read {path}: it is damaged, or is no fitted model") from error
