"""Copies from one place in memory to another."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tosa_validator.npu.arithmetic import Shape
from tosa_validator.npu.errors import FaultyFile
from tosa_validator.npu.machine import Machine
from tosa_validator.npu.memory import BYTE, Block


class End(NamedTuple):
    """The source or the destination. Its `strides` go from plane to plane, and from row to row."""

    region: int
    start: int
    strides: Shape = (0, 0)

    def block(self, shape: Shape) -> Block:
        return Block(self.start, shape, (*self.strides, 1), BYTE)

    def row(self, plane: int, row: int) -> "End":
        return End(self.region, self.start + plane * self.strides[0] + row * self.strides[1])


@dataclass(frozen=True)
class Copy:
    """Copies [planes, rows, bytes]. If its length `is_rounded_up`, it may carry bytes that were never written."""

    source: End
    destination: End
    shape: Shape
    is_rounded_up: bool = False

    def __call__(self, machine: Machine) -> None:
        origin, target = machine.regions[self.source.region], machine.regions[self.destination.region]
        read, written = self.source.block(self.shape), self.destination.block(self.shape)
        values, marks = origin.views(read, writing=False) if self.is_rounded_up else (origin.read(read), None)
        kept = None if marks is None else marks.copy()
        target.write(written, values)
        if kept is not None and (target_marks := target.views(written, writing=True)[1]) is not None:
            target_marks[...] = kept


@dataclass(frozen=True)
class IndexedCopy:
    """A gather, which picks its source's rows by 32-bit `indices` of [planes, rows], or a scatter."""

    copy: Copy
    region: int
    indices: Block
    highest: int
    gathers: bool

    def __call__(self, machine: Machine) -> None:
        indices = machine.regions[self.region].read(self.indices).copy()
        if indices.min() < 0 or indices.max() > self.highest:
            raise FaultyFile(f"its indices go from {indices.min()} to {indices.max()}, outside 0 to {self.highest}")
        for (plane, row), index in np.ndenumerate(indices):
            source, destination = (int(index), row) if self.gathers else (row, int(index))
            ends = self.copy.source.row(plane, source), self.copy.destination.row(plane, destination)
            Copy(*ends, (1, 1, self.copy.shape[2]))(machine)
