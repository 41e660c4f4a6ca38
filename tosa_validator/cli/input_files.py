"""Finding the files that the command line names, and reading them."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence

from tosa_validator.check.settings_used import names_of_no_open_input
from tosa_validator.check.sources import Source, read_source
from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.formats.registry import SUFFIXES, usual_suffixes
from tosa_validator.formats.source import Data, file_name, load, read_bounded

STANDARD_INPUT = "-"


def names_kept_from_options(argv: Sequence[str]) -> list[str]:
    """Puts `./` before a file whose name starts with a dash, so that it can never act as an option."""
    words = list(argv)
    for position, word in enumerate(words):
        if word == "--" and not os.path.lexists(word):
            break
        if word.startswith("-") and word != STANDARD_INPUT and os.path.lexists(word):
            if not word.lower().endswith(SUFFIXES):
                raise UsageError(f"{file_name(word)} is both an option and a file here: rename the file")
            words[position] = os.path.join(os.curdir, word)
    return words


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


def source_at(path: str, data: Data | None = None) -> Source:
    """Reads the file that an argument names, unless its `data` have been read already."""
    return read_source(file_name(path), read(path) if data is None else data, protected([path])[0] if path else None)


def read(path: str) -> Data:
    if path != STANDARD_INPUT:
        if os.path.isdir(path) and not _search(path) and not os.path.exists(os.path.join(path, "saved_model.pb")):
            raise UnreadableError(f"a folder with no {usual_suffixes()} file to check")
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


def require_inputs(names: Sequence[str], paths: Sequence[str], signature: str | None) -> None:
    """Raises UsageError for a name in --input-shape that none of several files has."""
    for path in paths:
        if not names or not os.path.isfile(path):  # A pipe can be read only once.
            return
        try:
            parts = source_at(path).parts
        except UnreadableError:
            continue
        names = names_of_no_open_input(names, parts, signature)
    if names:
        raise UsageError(f"none of the models has an input named {names[0]!r} with unknown dimensions")
