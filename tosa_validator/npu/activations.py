"""What follows the scaling of a result: limits, look-up tables, and the curves that are built in."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tosa_validator.npu.arithmetic import Array, clamped
from tosa_validator.npu.machine import INTERNAL, Extent, Machine

TABLE_MEMORY_BYTES = 2048
_SEGMENTS = 512
# By the fraction bits of the input, which tell the two curves apart.
TANH, SIGMOID = 8, 9


@dataclass(frozen=True)
class Limits:
    low: int
    high: int

    def __call__(self, machine: Machine, values: Array) -> Array:
        return clamped(values, self.low, self.high)


@dataclass(frozen=True)
class Table:
    """256 entries at the address `start`, of which the first is for the input `lowest`."""

    start: int
    lowest: int
    dtype: np.dtype[Any]

    def __call__(self, machine: Machine, values: Array) -> Array:
        entries = Extent(INTERNAL, self.start, 256 * self.dtype.itemsize).read(machine).view(self.dtype)
        found: Array = entries.take(values - self.lowest, mode="clip")
        return found


@dataclass(frozen=True)
class InterpolatedTable:
    """512 pairs of a base and a slope, along which the input's low `fraction` bits go. A `wide` result keeps those."""

    start: int
    fraction: int = 7
    wide: bool = False

    def __call__(self, machine: Machine, values: Array) -> Array:
        pairs = Extent(INTERNAL, self.start, TABLE_MEMORY_BYTES).read(machine).view("<i2").astype(np.int64)
        end = _SEGMENTS // 2 << self.fraction
        segment, along = np.divmod(clamped(values, -end, end - 1) + end, 1 << self.fraction)
        line: Array = (pairs[0::2][segment] << self.fraction) + pairs[1::2][segment] * along
        return line if self.wide else clamped(_rounded(line, values, self.fraction), -32768, 32767)


def _rounded(line: Array, inputs: Array, fraction: int) -> Array:
    """Gives 16 bits. The table of a sigmoid is centred on zero, and both curves round alike on either side."""
    if fraction in (TANH, SIGMOID):
        line = line - (inputs < 0)
    if fraction == SIGMOID:
        line, fraction = line + (1 << 24), 10
    return (line + (1 << fraction - 1)) >> fraction


@dataclass(frozen=True)
class BuiltInCurve:
    """The TANH or SIGMOID of an Ethos-U55. Like TFLite's, both come from one table of the sigmoid's upper half."""

    fraction: int

    def __call__(self, machine: Machine, values: Array) -> Array:
        knots = _upper_half_of_sigmoid()
        level = np.interp(np.abs(values) / (1 << self.fraction), np.arange(len(knots)), knots)
        line = np.sign(values) * (level * (1 << self.fraction)).astype(np.int64)
        return clamped(_rounded(line, values, self.fraction), -32767, 32767)


@cache
def _upper_half_of_sigmoid() -> Array:
    """Samples at steps of 1/24, in units of 2**-16 above a half. Each is raised by half of its chords' sag."""

    before, at, after = (32768 * np.tanh((np.arange(256) + offset) / 48) for offset in (-1, 0, 1))
    knots: Array = np.rint(at + (2 * at - before - after) / 16)
    knots[-1] = 32767
    return knots
