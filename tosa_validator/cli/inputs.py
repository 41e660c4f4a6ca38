"""Finding the files that the command line names, and reading them."""

from __future__ import annotations

import os
import sys

from tosa_validator.errors import UnreadableError, UsageError
from tosa_validator.formats.sniff import identify
from tosa_validator.formats.source import load, read_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from tosa_validator.formats.source import Data

STANDARD_INPUT = "-"
SUFFIXES = (".tflite", ".lite", ".litert", ".tosa", ".mlir")


def find_files(paths: Iterable[str]) -> list[str]:
    """Each path once, and for a folder, the models and graphs under it."""
    found: list[str] = []
    for path in paths:
        # A folder that holds none stays, and is reported as unreadable: an empty gate must not pass.
        found += (path != STANDARD_INPUT and os.path.isdir(path) and _search(path)) or [path]
    return list(dict.fromkeys(found))


def _search(top: str) -> list[str]:
    found: list[str] = []
    for folder, subfolders, names in os.walk(top, onerror=lambda error: found.append(error.filename)):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        wanted = (name for name in names if name.lower().endswith(SUFFIXES) and not name.startswith("."))
        found.extend(os.path.join(folder, name) for name in sorted(wanted))
    return found


def read(path: str) -> Data:
    if path != STANDARD_INPUT:
        if os.path.isdir(path) and not _search(path) and not os.path.exists(os.path.join(path, "saved_model.pb")):
            raise UnreadableError("a folder with no .tflite, .tosa or .mlir file to check")
        return load(path)
    if sys.stdin is None or sys.stdin.isatty():
        raise UnreadableError("nothing is piped to standard input")
    try:
        return read_bounded(sys.stdin.buffer)
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from None


def protected(paths: Iterable[str | None]) -> list[str]:
    """The files behind these arguments, which no output may replace."""
    return ["/dev/stdin" if path == STANDARD_INPUT else path for path in paths if path]


def shapes_meant_for(data: Data, names: Sequence[str], signature: str | None) -> list[str]:
    """Those of `names` that are inputs of this model with unknown dimensions. The rest are for other models."""
    if not names or identify(data) != "tflite":
        return []
    from tosa_validator.tflite.reader import read_model

    model = read_model(data)
    signatures = [each for each in model.signatures if signature in (None, each.key)]
    entries = [each.subgraph for each in signatures] + ([model.subgraphs[0]] if signature is None else [])
    inputs = {tensor.name for subgraph in entries for tensor in subgraph.inputs if tensor.signature}
    inputs.update(name for each in signatures for name, tensor in each.inputs.items() if tensor.signature)
    return [name for name in names if name in inputs]


def require_inputs(names: Sequence[str], paths: Sequence[str], signature: str | None) -> None:
    """A mistyped name in --input-shape must not be ignored merely because there are several files."""
    for path in paths:
        if not names or not os.path.isfile(path):  # A pipe can be read only once.
            return
        try:
            found = shapes_meant_for(load(path), names, signature)
        except UnreadableError:
            continue
        names = [name for name in names if name not in found]
    if names:
        raise UsageError(f"none of the models has an input named {names[0]!r} with unknown dimensions")
