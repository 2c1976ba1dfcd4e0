"""A board as a file: a zip of `board.json` and `events.jsonl`, which holds native events."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ripplerank import times
from ripplerank.catalog import AuditEntry, BoardSpec
from ripplerank.decisions import Decisions
from ripplerank.engine.clock import Moment
from ripplerank.engine.erasures import Erasures
from ripplerank.errors import InputError, StateError
from ripplerank.events.batch import Batch, select
from ripplerank.events.lines import Lines
from ripplerank.events.records import decode_lines
from ripplerank.events.write import native_lines
from ripplerank.journal import StoredState, read_chunks, read_state
from ripplerank.parameters import Parameters
from ripplerank.snapshot import board_space
from ripplerank.store import Store
from ripplerank_workers.replay import building, replay_batches

FORMAT = 1

_MANIFEST, _EVENTS = "board.json", "events.jsonl"


class Manifest(msgspec.Struct, kw_only=True):
    format: int
    name: str
    parameters: Parameters
    clock: Moment
    complete_since: int | None
    exclusions: list[AuditEntry]
    erasures: list[tuple[int, int]]


def export_board(name: str, path: Path, store: Store, decisions: Decisions) -> int:
    """Write the board as of its last commit, without disturbing it. Gives the number of events."""
    spec = decisions.sync().board(name)
    stored = store.read_all(board_space(name))
    state = read_state(stored) or StoredState(parameters=spec.parameters)
    erasures, written = Erasures(), 0
    erasures.add(dict(sorted(decisions.erasures)))
    manifest = Manifest(
        format=FORMAT,
        name=name,
        parameters=state.parameters,
        clock=state.clock,
        complete_since=state.complete_since,
        exclusions=decisions.catalog.exclusions,
        erasures=decisions.erasures,
    )
    try:
        with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
            with archive.open(_EVENTS, "w", force_zip64=True) as member:
                for _, events in read_chunks(stored, state):
                    lines = native_lines(select(events, ~erasures.cover(events)))
                    member.write(b"\n".join([*lines, b""]))
                    written += len(lines)
    except StateError:
        path.unlink()
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return written


def import_board(
    path: Path, name: str | None, store: Store, decisions: Decisions, *, by: str, live: bool
) -> str:
    """Make a new board of an export, and take over its exclusions and erasures. Gives its name."""
    try:
        with zipfile.ZipFile(path) as archive:
            text = archive.read(_MANIFEST)
            if (found := msgspec.json.decode(text, type=dict).get("format")) != FORMAT:
                raise InputError(f"it has format {found}, and this version reads {FORMAT}")
            manifest = msgspec.json.decode(text, type=Manifest)
            spec = BoardSpec(
                name=name or manifest.name,
                parameters=manifest.parameters,
                stop=None if live else {},
            )
            with building(spec, store, decisions, by) as scorer:
                scorer.engine.clock.resume(manifest.clock)
                scorer.state.complete_since = manifest.complete_since
                replay_batches(scorer, _batches(archive), None)
                decisions.erase(dict(sorted(manifest.erasures)))
                excluded = decisions.catalog.excluded
                for entry in manifest.exclusions:
                    if entry.subject != "board" and entry.id not in excluded(entry.subject):
                        decisions.exclude(entry.subject, entry.id, by, f"imported: {entry.reason}")
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot import {path}: {error}") from error
    return spec.name


def _batches(archive: zipfile.ZipFile) -> Iterator[Batch]:
    with archive.open(_EVENTS) as member:
        first = 1
        while texts := member.readlines(4 << 20):
            batch = decode_lines(Lines.numbered(b"".join(texts), first, times.now()))
            if batch.refused:
                raise InputError(f"line {batch.refused[0].position}: {batch.refused[0].reason}")
            first += len(texts)
            yield batch
