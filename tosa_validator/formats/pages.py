"""Keeps the pages of a memory-mapped input from piling up while a writer streams its constants."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from tosa_validator.core.mapped_files import mapping_of, release
from tosa_validator.formats.source import Window
from tosa_validator.graph.constants import Constant, Packed

Piece = TypeVar("Piece", bound=Sized)

_RELEASE_EVERY = 1 << 22


def releasing_pages(pieces: Iterable[Piece], constants: Iterable[Constant]) -> Iterator[Piece]:
    """The pieces, with the pages of the files that `constants` are views of given back every so often."""
    return releasing_pages_of(pieces, (constant.raw() for constant in constants if isinstance(constant, Packed)))


def releasing_pages_of(pieces: Iterable[Piece], views: Iterable[Window]) -> Iterator[Piece]:
    """Yields the pieces, and every so often gives back the pages of these files or views of files."""
    mappings = set(filter(None, map(mapping_of, views)))
    unreleased = 0
    for piece in pieces:
        yield piece
        unreleased += len(piece)
        if unreleased >= _RELEASE_EVERY:
            unreleased = 0
            for mapping in mappings:
                release(mapping)
