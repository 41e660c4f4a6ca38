"""The constants' bytes, which follow the flatbuffer's structure and are never all in memory.

Offsets in a flatbuffer point forward, so a vector can lie after the tables that hold it. Past 2 GB the same
bytes are named by their offset in the file instead.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from tosa_validator.core.errors import OutputError
from tosa_validator.formats.pages import releasing_pages
from tosa_validator.graph import packing
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.evaluation_budget import charge

LENGTH_BYTES = 4
ALIGNMENT = 8
# A constant of up to this many bytes is written in one piece.
_SMALL = 4096


class Span(NamedTuple):
    """Some bytes, counted from the end of the structure. Their length is written just before them."""

    start: int
    size: int


class DataSection:
    """The constants' bytes. `spans` has the place of each one's values, and then of its scales if it has any."""

    def __init__(self, constants: Iterable[Constant]) -> None:
        self.size = 0
        self.spans: dict[Constant, list[Span]] = {}
        for constant in constants:
            if constant.known and constant.count and constant not in self.spans:
                self.spans[constant] = [self._reserve(size) for size in _part_sizes(constant)]

    def _reserve(self, size: int) -> Span:
        start = self.size + LENGTH_BYTES
        start += -start % ALIGNMENT
        self.size = start + size
        return Span(start, size)

    def write(self, file: BinaryIO) -> None:
        charge(self.size)
        for piece in releasing_pages(self._pieces(), self.spans):
            file.write(piece)

    def _pieces(self) -> Iterator[bytes | memoryview]:
        position = 0
        for constant, spans in self.spans.items():
            for span, chunks in zip(spans, _parts(constant, spans), strict=True):
                # A length that does not fit is that of external data, whose tensor states it.
                length = (span.size % (1 << 8 * LENGTH_BYTES)).to_bytes(LENGTH_BYTES, "little")
                yield length.rjust(span.start - position, b"\0")
                position = span.start
                for chunk in chunks:
                    position += memoryview(chunk).nbytes
                    yield chunk
                if (size := position - span.start) != span.size:
                    raise OutputError(f"{constant.count} values of {constant.dtype} take {span.size} bytes, not {size}")


def _part_sizes(constant: Constant) -> list[int]:
    if element := packing.BLOCK_SCALED.get(constant.dtype):
        return [packing.byte_size(element, constant.count), packing.block_count(constant.count)]
    return [packing.byte_size(constant.dtype, constant.count)]


def _parts(constant: Constant, spans: list[Span]) -> list[Iterable[bytes | memoryview]]:
    if len(spans) == 1:
        return [constant.chunks() if spans[0].size > _SMALL else [constant.raw()]]
    raw = memoryview(constant.raw())
    return [[raw[: spans[0].size]], [raw[spans[0].size :]]]
