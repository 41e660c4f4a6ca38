"""Writes a suite into a folder, whole or not at all."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tosa_rules import Target
from tosa_validator.core.errors import OutputError
from tosa_validator.suite.contents import Entry, graph_entries, operator_entries
from tosa_validator.suite.for_device import Objections, entries_for
from tosa_validator.suite.generator import tables_of

_LEGAL, _ILLEGAL, _CASES = "legal", "illegal", "cases.jsonl"


def write_suite(
    target: Target,
    folder: str | os.PathLike[str],
    seed: int,
    progress: Callable[[int, int], None],
    device: tuple[str, Objections] | None = None,
) -> tuple[int, int]:
    """The numbers of legal and illegal graphs. `progress` is given the operators done, and their total.

    A `device` is its spelling, which the cases then give as their target, and what it has against a graph.
    """
    if not os.fspath(folder) or "\0" in os.fspath(folder):
        raise OutputError(f"cannot write {os.fspath(folder)!r}: that is not a folder's name")
    try:
        with _filling(Path(folder)) as staging:
            entries = _entries(target, seed, progress)
            if device is None:
                return _write(staging, entries, str(target))
            return _write(staging, entries_for(entries, device[1]), device[0])
    except OSError as error:
        raise OutputError(f"cannot write {os.fspath(folder)}: {(error.strerror or str(error)).lower()}") from error


def _entries(target: Target, seed: int, progress: Callable[[int, int], None]) -> Iterator[Entry]:
    tables = tables_of(target.version)
    for done, table in enumerate(tables, 1):
        yield from operator_entries(table, target, seed)
        progress(done, len(tables))
    yield from graph_entries(target)


def _write(folder: Path, entries: Iterator[Entry], target: str) -> tuple[int, int]:
    counts = {_LEGAL: 0, _ILLEGAL: 0}
    for side in counts:
        (folder / side).mkdir()
    lines = []
    for entry in entries:
        side = _ILLEGAL if entry.kind else _LEGAL
        counts[side] += 1
        file = f"{side}/{entry.name}.tosa"
        (folder / file).write_bytes(entry.data)
        case = {"file": file, "target": target, "expect": ["violates" if entry.kind else "conforms"]}
        fault = {"kind": entry.kind, "also": entry.also} if entry.kind else {}
        lines.append(json.dumps({**case, "rule": entry.rule, **fault, "why": entry.why}) + "\n")
    (folder / _CASES).write_bytes("".join(lines).encode())
    return counts[_LEGAL], counts[_ILLEGAL]


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """A hidden folder within `folder`, whose contents move up only if the block ends well.

    The folder itself is never replaced, since it may be a mount point or someone's working directory.
    """
    if folder.is_dir() and any(folder.iterdir()):
        raise OutputError(f"cannot write {folder}: the folder is not empty")
    if os.path.lexists(folder) and not folder.is_dir():
        raise OutputError(f"cannot write {folder}: it is not a folder")
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    # The name is fixed so that, of two runs into one folder, the second fails here and removes nothing.
    staging = folder / ".unfinished"
    try:
        staging.mkdir(parents=True)
        with _moving_up(staging):
            yield staging
        missing = []
    finally:
        for each in missing:
            with suppress(OSError):
                each.rmdir()


@contextmanager
def _moving_up(staging: Path) -> Iterator[None]:
    moved = []
    try:
        yield
        # The list of cases comes last, so a suite that has one is complete.
        for name in (_LEGAL, _ILLEGAL, _CASES):
            moved.append((staging / name).rename(staging.parent / name))
        moved = []
    finally:
        for each in (*moved, staging):
            shutil.rmtree(each, ignore_errors=True)
