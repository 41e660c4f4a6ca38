"""Functions of quantized values as look-ups, which need EXT-INT16 only on a device. Entries are computed on export."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right
from tosa_validator.mapping.shared_steps.quantized import INT16_SEGMENT_BITS, INT16_SEGMENTS, scale_of
from tosa_validator.mapping.shared_steps.rescaling import narrow, rescale

Entries = Callable[[], list[int]]


def look_up(g: Builder, index: Tensor, dtype: str, count: int, entries: Entries) -> Tensor:
    """`entries()[index]`, for an i32 index below `count`."""
    return g.either(
        lambda: look_up_in(g, g.computed(dtype, (1, count, 1), entries), index),
        lambda: _look_up_bytes(g, index, dtype, count, entries),
        cheaper=True,
    )


def _look_up_bytes(g: Builder, index: Tensor, dtype: str, count: int, entries: Entries) -> Tensor | None:
    """An 8-bit TABLE for each byte of the entries. All but the highest are unsigned, and are stored 128 less."""
    if count > 256:
        return None
    key, size = narrow(g, index, "i8", -128), BITS[dtype] // 8

    def byte(at: int, scale: int) -> Tensor:
        offset = 0 if at == size - 1 else 128

        def column() -> list[int]:
            return [((entry >> 8 * at) + 128 - offset) % 256 - 128 for entry in entries()] + [0] * (256 - count)

        return rescale(g, g.table(key, g.computed("i8", (256,), column)), scale, "i32", (-offset, 0))

    if size == 1:
        return narrow(g, byte(0, 1), dtype)
    low = g.add(byte(1, 256), byte(0, 1))
    return narrow(g, low, dtype) if size == 2 else g.add(g.mul(g.add(byte(3, 256), byte(2, 1)), 1 << 16), low)


def look_up_in(g: Builder, table: Tensor, index: Tensor) -> Tensor:
    """A GATHER from a table of the shape [1, count, 1], which several look-ups may share."""
    size = prod(index.shape)
    return g.reshape(g.op("GATHER", (table, g.reshape(index, (1, size))), table.dtype, (1, size, 1)), index.shape)


def interpolate(g: Builder, position: Tensor, bits: int, segments: int, entries: Entries) -> Tensor:
    """A line through `segments + 1` i32 entries that are `2**bits` apart, at a position before the last of them."""
    index = g.either(lambda: g.binary("LOGICAL_RIGHT_SHIFT", position, bits), lambda: shift_right(g, position, bits))
    start = look_up(g, index, "i32", segments, lambda: entries()[:-1])
    rise = look_up(g, index, "i32", segments, lambda: [after - before for before, after in pairwise(entries())])
    past = g.either(
        lambda: g.binary("BITWISE_AND", position, (1 << bits) - 1), lambda: g.sub(position, g.mul(index, 1 << bits))
    )
    return g.add(start, g.mul(rise, past, bits))


def interpolate_int16(g: Builder, x: Tensor, entries: Entries) -> Tensor:
    """TFLite's look-up of an i16 among the ends of its segments."""
    return g.either(
        lambda: g.cast(interpolate(g, int16_position(g, x), INT16_SEGMENT_BITS, INT16_SEGMENTS, entries), "i16"),
        lambda: interpolate_by_table(g, x, entries()),
        cheaper=True,
    )


def interpolate_by_table(g: Builder, x: Tensor, entries: list[int]) -> Tensor | None:
    """`interpolate_int16` as one TABLE, or None if the target lacks it or a segment rises by more than 16 bits hold."""
    if not g.target.offers("TABLE", "i16") or any(abs(after - before) >> 15 for before, after in pairwise(entries)):
        return None
    heights = g.table(x, g.const("i16", (len(entries),), entries))
    return rescale(g, heights, 2.0**-INT16_SEGMENT_BITS, "i16", once=True)


def int16_position(g: Builder, x: Tensor) -> Tensor:
    """How far an i16 is above the least one."""
    return g.add(g.cast(x, "i32"), 1 << 15)


def apply_curve(g: Builder, curve: str, x: Operand, output: Result) -> Tensor:
    """Apply one of `curves.CURVES` to a quantized operand, through the table that TFLite makes of it."""
    scale_of(output)

    def entries() -> list[int]:
        from tosa_validator.mapping.shared_steps import curves  # Imports numpy.

        return curves.table(curve, x, output)

    if x.dtype == "i8":
        return g.table(x.value, g.computed("i8", (256,), entries))
    if curve == "SQRT":
        # Its kernel does not interpolate.
        return look_up(g, int16_position(g, x.value), "i16", 1 << 16, entries)
    return interpolate_int16(g, x.value, entries)
