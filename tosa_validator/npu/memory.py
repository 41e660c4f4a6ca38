"""Memory that knows which of its bytes have been written, and refuses any access that a correct file never makes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tosa_validator.npu.arithmetic import Array, Shape
from tosa_validator.npu.errors import FaultyFile

BYTE = np.dtype(np.uint8)
# A byte's mark is all ones once it is written, so the marks of a wider element read as its largest unsigned value.
_MARKS = {size: (np.dtype(f"u{size}"), (1 << 8 * size) - 1) for size in (1, 2, 4, 8)}


class Block:
    """Evenly strided elements, from the byte `start` of some memory. They lie between the bytes `low` and `high`."""

    __slots__ = ("start", "shape", "strides", "dtype", "low", "high")

    def __init__(self, start: int, shape: Shape, strides: Shape, dtype: np.dtype[np.generic]) -> None:
        self.start, self.shape, self.strides, self.dtype = start, shape, strides, dtype
        self.low, self.high = start, start + dtype.itemsize
        for count, stride in zip(shape, strides, strict=True):
            if stride < 0:
                self.low += (count - 1) * stride
            else:
                self.high += (count - 1) * stride


def run_of_bytes(start: int, length: int) -> Block:
    return Block(start, (length,), (1,), BYTE)


@dataclass(frozen=True)
class Memory:
    """Bytes, with a mark for each. Flash has no `marks`: all of it can be read, and none of it written."""

    name: str
    data: Array
    marks: Array | None = None

    @classmethod
    def blank(cls, name: str, size: int) -> Memory:
        return cls(name, np.zeros(size, BYTE), np.zeros(size, BYTE))

    def part(self, name: str, start: int, size: int) -> Memory:
        """Returns some of the same bytes, under another name."""
        place = slice(start, start + size)
        return Memory(name, self.data[place], None if self.marks is None else self.marks[place])

    def forget(self) -> None:
        """Takes every byte as never written."""
        if self.marks is not None:
            self.marks.fill(0)

    def read(self, block: Block) -> Array:
        """Returns a view of elements that must all have been written."""
        values, marks = self.views(block, writing=False)
        if marks is not None and marks.size and marks.min() != (written := _MARKS[block.dtype.itemsize][1]):
            index = np.unravel_index(np.argmax(marks != written), marks.shape)
            address = block.start + int(np.dot(index, block.strides))
            raise FaultyFile(f"it reads byte {address:,} of {self.name}, which was never written")
        return values

    def write(self, block: Block, values: Array) -> None:
        target, marks = self.views(block, writing=True)
        target[...] = values
        if marks is not None:
            marks.fill(_MARKS[block.dtype.itemsize][1])

    def views(self, block: Block, writing: bool) -> tuple[Array, Array | None]:
        """Returns views of the elements and of their marks, whether they have been written or not."""
        if writing and self.marks is None:
            raise FaultyFile(f"it writes to {self.name}, which is in flash")
        if block.low < 0 or block.high > self.data.size:
            access = f"{'writes' if writing else 'reads'} bytes {block.low:,} to {block.high - 1:,}"
            raise FaultyFile(f"it {access} of {self.name}, which has {self.data.size:,}")
        values: Array = np.ndarray(block.shape, block.dtype, self.data, block.start, block.strides)
        if self.marks is None:
            return values, None
        return values, np.ndarray(block.shape, _MARKS[block.dtype.itemsize][0], self.marks, block.start, block.strides)
