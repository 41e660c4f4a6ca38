"""Where an operation's inputs and output are kept. Each is a volume of [height, width, depth]."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tosa_validator.npu.arithmetic import Array, Shape
from tosa_validator.npu.errors import FaultyFile
from tosa_validator.npu.machine import Machine
from tosa_validator.npu.memory import Block

# The channels that lie side by side in the layout NHCWB16.
BRICK = 16


class Tile(NamedTuple):
    """A rectangle of a volume, and the address of its first element."""

    rows: range
    columns: range
    base: int


class FeatureMap:
    """A volume in memory. `strides` go down, across and, in NHCWB16 only, from one brick to the next."""

    def __init__(self, region: int, shape: Shape, dtype: np.dtype[Any], tiles: list[Tile], strides: Shape) -> None:
        self.region, self.shape, self.dtype = region, shape, dtype
        self._blocks = [each for tile in tiles for each in self._blocks_of(tile, strides)]

    def _blocks_of(self, tile: Tile, strides: Shape) -> Iterator[tuple[tuple[slice, ...], Block]]:
        place = slice(tile.rows.start, tile.rows.stop), slice(tile.columns.start, tile.columns.stop)
        area, depth, size = (len(tile.rows), len(tile.columns)), self.shape[2], self.dtype.itemsize
        bricks = depth // BRICK if len(strides) == 3 else 0
        whole, base = bricks * BRICK, tile.base
        if bricks:
            yield (*place, slice(whole)), Block(base, (*area, bricks, BRICK), (*strides, size), self.dtype)
            base += bricks * strides[2]
        if whole < depth:
            yield (*place, slice(whole, depth)), Block(base, (*area, depth - whole), (*strides[:2], size), self.dtype)

    def read(self, machine: Machine) -> Array:
        memory = machine.regions[self.region]
        if len(self._blocks) == 1:
            return memory.read(self._blocks[0][1]).reshape(self.shape)
        values = np.empty(self.shape, self.dtype)
        for place, block in self._blocks:
            values[place] = memory.read(block).reshape(*block.shape[:2], -1)
        return values

    def write(self, machine: Machine, values: Array) -> None:
        for place, block in self._blocks:
            machine.regions[self.region].write(block, values[place].reshape(block.shape))


@dataclass(frozen=True)
class Chained:
    """A volume that goes from one operation to the next through a buffer of the NPU."""

    buffer: int
    shape: Shape
    dtype: np.dtype[Any]

    def read(self, machine: Machine) -> Array:
        values = machine.chained.get(self.buffer)
        if values is None or (values.shape, values.itemsize) != (self.shape, self.dtype.itemsize):
            held = "nothing" if values is None else f"{values.dtype} {list(values.shape)}"
            raise FaultyFile(f"it reads {self.dtype} {list(self.shape)} from a chaining buffer that holds {held}")
        return values.view(self.dtype)

    def write(self, machine: Machine, values: Array) -> None:
        machine.chained[self.buffer] = values


@dataclass(frozen=True)
class Scalar:
    """One value, which the stream holds in a register."""

    value: int

    def read(self, machine: Machine) -> Array:
        return np.full((1, 1, 1), self.value)


@dataclass(frozen=True)
class Input:
    source: FeatureMap | Chained | Scalar
    zero_point: int

    def read(self, machine: Machine, dtype: type[np.generic] = np.int64) -> Array:
        """Returns a new array of the values, less their zero point."""
        values: Array = self.source.read(machine).astype(dtype, order="C")
        if self.zero_point:
            values -= self.zero_point
        return values
