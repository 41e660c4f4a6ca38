"""What is checked: a file that has been read into its parts, or a graph in memory."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.parts import Part
from tosa_validator.formats.registry import identify
from tosa_validator.formats.source import Data


class Source:
    """`name` is what reports call it, and `path` the file that no output may replace."""

    __slots__ = ("name", "parts", "path")

    def __init__(self, name: str, parts: Sequence[Part], path: str | os.PathLike[str] | None = None) -> None:
        self.name = name
        self.parts = parts
        self.path = path


def read_source(name: str, data: Data, path: str | os.PathLike[str] | None = None) -> Source:
    return Source(name, identify(data).read(data), path)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts a file's name before the message of an UnreadableError, since readers and mappings leave it out."""
    try:
        yield
    except UnreadableError as error:
        raise UnreadableError(f"{name}: {error}") from None
