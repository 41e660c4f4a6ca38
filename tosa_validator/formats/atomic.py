"""Output files that appear whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from tosa_validator.core.errors import OutputError

_MAX_LINKS = 40


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only if the block ends well.

    A device, a pipe or an open descriptor (`/dev/stdout`) cannot be replaced, and is written to as it is.
    Raises OutputError if `path` is one of `inputs`, and in place of any OSError.
    """
    name = os.fspath(path)
    if not name or "\0" in name:
        raise OutputError(f"cannot write {name!r}: that is not a file name")
    try:
        existing = _status(name)
        if existing and stat.S_ISREG(existing.st_mode):
            _refuse_inputs(name, existing, inputs)
        with _opened(name, existing) as file:
            yield file
    except OSError as error:
        raise OutputError(f"cannot write {name}: {_cause(name, error)}") from error


def _status(name: str) -> os.stat_result | None:
    try:
        return os.stat(name)
    except FileNotFoundError:
        return None


def _refuse_inputs(name: str, existing: os.stat_result, inputs: Iterable[str | os.PathLike[str]]) -> None:
    for source in inputs:
        with suppress(OSError, ValueError):  # an input that cannot be found is not the output
            if os.path.samestat(existing, os.stat(source)):
                raise OutputError(f"cannot write {name}: it is the input {os.fspath(source)}")


def _cause(name: str, error: OSError) -> str:
    folder = os.path.dirname(name)
    if isinstance(error, FileNotFoundError) and folder and not os.path.exists(folder):
        return f"the folder {folder} does not exist"
    return (error.strerror or str(error)).lower()


def _descriptor(name: str) -> int | None:
    """The open descriptor that a name such as /dev/stdout stands for, even if it leads to an ordinary file."""
    for _ in range(_MAX_LINKS):
        folder, base = os.path.split(name)
        if base.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(base)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


@contextmanager
def _opened(name: str, existing: os.stat_result | None) -> Iterator[BinaryIO]:
    descriptor = _descriptor(name) if existing else None
    if descriptor is not None:
        with open(descriptor, "wb", closefd=False) as file:
            yield file
    elif name.endswith(os.sep) or (existing and not stat.S_ISREG(existing.st_mode)):
        with open(name, "wb") as file:
            yield file
    else:
        if existing and not os.access(name, os.W_OK):
            raise OutputError(f"cannot write {name}: the file is read-only")
        with _renamed(os.path.realpath(name), existing) as file:
            yield file


@contextmanager
def _renamed(name: str, existing: os.stat_result | None) -> Iterator[BinaryIO]:
    temporary = os.path.join(os.path.dirname(name), f".tosa-validate-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if existing:
                os.chmod(temporary, stat.S_IMODE(existing.st_mode))
            yield file
        os.replace(temporary, name)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
