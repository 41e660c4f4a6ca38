"""What is checked: a file that has been read into its parts, or a graph in memory."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tosa_validator.core.errors import UnreadableError, ValidatorError
from tosa_validator.formats.parts import Part
from tosa_validator.formats.registry import identify
from tosa_validator.formats.source import Data


class Source:
    """`name` is what reports call it, and `path` the file that no output may replace. `data` is what was read."""

    __slots__ = ("name", "parts", "path", "data")

    def __init__(
        self, name: str, parts: Sequence[Part], path: str | os.PathLike[str] | None = None, data: Data | None = None
    ) -> None:
        self.name = name
        self.parts = parts
        self.path = path
        self.data = data

    @property
    def size(self) -> int | None:
        """The file's, in bytes, which bounds the work that it may ask for."""
        return None if self.data is None else len(self.data)


def read_source(name: str, data: Data, path: str | os.PathLike[str] | None = None) -> Source:
    return Source(name, identify(data).read(data), path, data)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts a file's name before the message of an UnreadableError, since readers and mappings leave it out.

    No error of ours that comes through here holds the file open, however long the caller keeps it.
    """
    try:
        yield
    except ValidatorError as error:
        _clear_frames(error)
        if isinstance(error, UnreadableError):
            raise UnreadableError(f"{name}: {error}") from None
        raise


def _clear_frames(error: BaseException | None) -> None:
    from traceback import clear_frames

    while error is not None:
        clear_frames(error.__traceback__)
        error = error.__context__
