"""Functions of quantized values as look-ups, none of which needs EXT-INT16. Entries are computed on export."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.kernels.quantized import INT16_SEGMENT_BITS, INT16_SEGMENTS, scale_of
from tosa_validator.mapping.operands import Operand, Result

Entries = Callable[[], list[int]]


def look_up(g: Builder, index: Tensor, dtype: str, count: int, entries: Entries) -> Tensor:
    """`entries()[index]`, for an i32 index below `count`."""
    return look_up_in(g, g.computed(dtype, (1, count, 1), entries), index)


def look_up_in(g: Builder, table: Tensor, index: Tensor) -> Tensor:
    """The same, in a table of the shape [1, count, 1], which several look-ups may share."""
    size = prod(index.shape)
    return g.reshape(g.op("GATHER", (table, g.reshape(index, (1, size))), table.dtype, (1, size, 1)), index.shape)


def interpolate(g: Builder, position: Tensor, bits: int, segments: int, entries: Entries) -> Tensor:
    """A line through `segments + 1` i32 entries that are `2**bits` apart, at a position before the last of them."""
    index = g.binary("LOGICAL_RIGHT_SHIFT", position, bits)
    start = look_up(g, index, "i32", segments, lambda: entries()[:-1])
    rise = look_up(g, index, "i32", segments, lambda: [after - before for before, after in pairwise(entries())])
    return g.add(start, g.mul(rise, g.binary("BITWISE_AND", position, (1 << bits) - 1), bits))


def int16_position(g: Builder, x: Tensor) -> Tensor:
    """How far an i16 is above the least one."""
    return g.add(g.cast(x, "i32"), 1 << 15)


def apply_curve(g: Builder, curve: str, x: Operand, output: Result) -> Tensor:
    """One of `curves.CURVES`, from the table that TFLite makes of it."""
    scale_of(output)

    def entries() -> list[int]:
        from tosa_validator.mapping.kernels import curves

        return curves.table(curve, x, output)

    if x.dtype == "i8":
        return g.table(x.value, g.computed("i8", (256,), entries))
    position = int16_position(g, x.value)
    if curve == "SQRT":
        # Its kernel does not interpolate.
        return look_up(g, position, "i16", 1 << 16, entries)
    return g.cast(interpolate(g, position, INT16_SEGMENT_BITS, INT16_SEGMENTS, entries), "i16")
