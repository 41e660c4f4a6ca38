"""Finding the files that the command line names, and reading them."""

from __future__ import annotations

import os
import sys

from tosa_validator.errors import UnreadableError
from tosa_validator.formats.sniff import identify
from tosa_validator.formats.source import load, read_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from tosa_validator.formats.source import Data

STANDARD_INPUT = "-"
_SUFFIXES = (".tflite", ".lite", ".litert", ".tosa", ".mlir")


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
        wanted = (name for name in names if name.lower().endswith(_SUFFIXES) and not name.startswith("."))
        found += (os.path.join(folder, name) for name in sorted(wanted))
    return found


def read(path: str) -> Data:
    if path != STANDARD_INPUT:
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


def shapes_meant_for(data: Data, names: Sequence[str]) -> list[str]:
    """Those of `names` that are inputs of this model. The others are for the other models of a folder or project."""
    if not names or identify(data) != "tflite":
        return []
    from tosa_validator.tflite.reader import read_model

    model = read_model(data)
    inputs = {tensor.name for subgraph in model.subgraphs for tensor in subgraph.inputs}
    inputs.update(name for signature in model.signatures for name in signature.inputs)
    return [name for name in names if name in inputs]
