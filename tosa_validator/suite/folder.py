"""Writes a suite into a folder, whole or not at all."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tosa_validator.core.errors import OutputError
from tosa_validator.devices.device import Device
from tosa_validator.formats.descriptions import DESCRIPTION
from tosa_validator.graph.traversal import regions_within
from tosa_validator.suite import labels, layout
from tosa_validator.suite.case import Entry
from tosa_validator.suite.contents import graph_entries, operator_entries
from tosa_validator.suite.device_limits import LimitSearch, breakable, graph_limit_entries
from tosa_validator.suite.for_device import entries_for
from tosa_validator.suite.generator import enabled_rows, tables_named, tables_of
from tosa_validator.suite.graphs.entries import several_entries

_LEGAL, _ILLEGAL = "legal", "illegal"


@dataclass(frozen=True)
class SuiteOptions:
    """Which cases to write, and whether as `tosa` or `mlir`. With no `operators`, it is those of all."""

    seed: int = 0
    format: str = "tosa"
    operators: Sequence[str] = ()
    full: bool = True


@dataclass
class Written:
    """How many cases there are, and the ids of the device's limits that no case breaks."""

    legal: int = 0
    runnable: int = 0
    illegal: int = 0
    unreached: list[str] = field(default_factory=list)


def write_suite(
    device: Device, folder: str | os.PathLike[str], options: SuiteOptions, progress: Callable[[int, int], None]
) -> Written:
    """`progress` is given the parts done, and their total. Each operator is a part, and so are the larger graphs."""
    if not os.fspath(folder) or "\0" in os.fspath(folder):
        raise OutputError(f"cannot write {os.fspath(folder)!r}: that is not a folder's name")
    try:
        with _filling(Path(folder)) as staging:
            for side in (_LEGAL, _ILLEGAL):
                (staging / side).mkdir()
            entries = _entries(device, options, progress)
            entries = entries_for(entries, device.breaches) if device.limits else entries
            lines = [line for entry in entries if (line := _write(staging, entry, device, options.format))]
            (staging / layout.CASES).write_bytes("".join(json.dumps(line) + "\n" for line in lines).encode())
    except OSError as error:
        raise OutputError(f"cannot write {os.fspath(folder)}: {(error.strerror or str(error)).lower()}") from error
    illegal = sum("kind" in line for line in lines)
    broken = {line["rule"] for line in lines if "kind" in line}
    limits = (each for each in breakable(device) if not options.operators or each.operator in options.operators)
    # An operator of which the target has no row is refused before the device is asked.
    had = {None, *(table.name for table in tables_of(device.target.version) if enabled_rows(table, device.target))}
    unreached = [each.rule.id for each in limits if each.operator in had and each.rule.id not in broken]
    return Written(len(lines) - illegal, sum("desc" in line for line in lines), illegal, unreached)


def _entries(device: Device, options: SuiteOptions, progress: Callable[[int, int], None]) -> Iterator[Entry]:
    tables = tables_named(device.target.version, options.operators)
    for done, table in enumerate(tables, 1):
        yield from operator_entries(table, device, options.seed, options.full)
        yield from LimitSearch(table, device, options.seed).entries()
        progress(done, len(tables) + 1)
    yield from several_entries(device, options.seed, options.operators, options.full)
    progress(len(tables) + 1, len(tables) + 1)
    if not options.operators:
        yield from graph_entries(device.target)
        yield from graph_limit_entries(device, options.seed) if device.limits else ()


def _write(folder: Path, entry: Entry, device: Device, format: str) -> dict[str, Any] | None:
    """Writes a case, and returns its line. None if the format cannot express it."""
    entry, graph = labels.checked(entry, device)
    data = labels.as_mlir(entry, graph, device) if format == "mlir" else entry.data
    if data is None:
        return None
    name = f"{_ILLEGAL if entry.kind else _LEGAL}/{entry.name}"
    line: dict[str, Any] = {"file": f"{name}.{format}", "target": device.spelling}
    line |= {"expect": ["violates" if entry.kind else "conforms"], "rule": entry.rule}
    line |= {"kind": entry.kind, "also": entry.also} if entry.kind else {}
    operators = (node.op for region in regions_within(graph.entries) for node in region.nodes if node.inputs)
    line |= {"why": entry.why, "operators": list(dict.fromkeys(operators))} | layout.signature(graph)
    (folder / line["file"]).write_bytes(data)
    if entry.numbers:
        line["desc"] = f"{name}/{DESCRIPTION}"
        (folder / name).mkdir()
        for file, contents in layout.runnable_files(line, {"tosa": entry.data, format: data}, entry.numbers).items():
            if contents is data:
                # Small files fill whole blocks, so a second copy of each graph would take an eighth of the space.
                with suppress(OSError):
                    (folder / name / file).hardlink_to(folder / line["file"])
                    continue
            (folder / name / file).write_bytes(contents)
    return line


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
        for name in (_LEGAL, _ILLEGAL, layout.CASES):
            moved.append((staging / name).rename(staging.parent / name))
        moved = []
    finally:
        for each in (*moved, staging):
            shutil.rmtree(each, ignore_errors=True)
