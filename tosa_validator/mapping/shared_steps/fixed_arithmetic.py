"""Fixed-point arithmetic on i32 tensors, which rounds exactly as TFLite's kernels do.

Qm.n has m integer bits and n fractional ones. A product with `shift=31` adds the integer bits of its factors.
"""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder


def shift_right(g: Builder, x: Tensor, amount: Tensor | int, *, rounding: bool = False) -> Tensor:
    """An arithmetic right shift, which rounds down, or with `rounding` to nearest with halves up."""
    if rounding or x.dtype != "i32":
        return g.binary("ARITHMETIC_RIGHT_SHIFT", x, amount, round=rounding)
    return g.either(
        lambda: g.binary("ARITHMETIC_RIGHT_SHIFT", x, amount, round=False), lambda: _floor_by_rounding(g, x, amount)
    )


def _floor_by_rounding(g: Builder, x: Tensor, amount: Tensor | int) -> Tensor:
    """A shift that rounds down, made from one that rounds to nearest by first moving half a step toward zero."""
    sign = g.clamp(x, -1, 0)
    if isinstance(amount, int):
        if amount in (0, 31):
            return sign if amount else x
        half, borrowed = g.like(x, 1 << (amount - 1)), sign
    else:
        moves = g.binary("MINIMUM", amount, 1)
        half, borrowed = shift_left(g, moves, g.sub(amount, moves)), g.mul(sign, moves)
    inward = g.sub(x, g.mul(g.add(g.add(sign, sign), 1), half))
    return g.add(shift_right(g, inward, amount, rounding=True), borrowed)


def shift_right_away(g: Builder, x: Tensor, amount: Tensor | int) -> Tensor:
    """A right shift that rounds to nearest, with halves away from zero."""
    magnitude = shift_right(g, g.unary("ABS", x), amount, rounding=True)
    return g.either(
        lambda: g.select(g.binary("GREATER_EQUAL", x, 0), magnitude, g.unary("NEGATE", magnitude)),
        lambda: g.mul(magnitude, g.clamp(x, -1, 1)),
    )


def shift_left(g: Builder, x: Tensor, amount: Tensor | int) -> Tensor:
    return g.binary("LOGICAL_LEFT_SHIFT", x, amount)


def wrapping_product(g: Builder, rows: Tensor) -> Tensor:
    """The integer product along axis 1, as a tree of MULs, since REDUCE_PRODUCT takes only floats."""
    while rows.shape[1] > 1:
        half, odd = divmod(rows.shape[1], 2)
        rows = g.pad_axis(rows, 1, 0, odd, 1)
        rows = g.mul(g.slice_axis(rows, 1, 0, half + odd), g.slice_axis(rows, 1, half + odd, half + odd))
    return rows


def normalize(g: Builder, x: Tensor) -> tuple[Tensor, Tensor]:
    """A value that is not negative, shifted left as far as it goes, and by how much."""
    spare_bits = g.sub(g.unary("CLZ", x), 1)
    return shift_left(g, x, spare_bits), spare_bits


def inverse_sqrt(g: Builder, x: Tensor) -> tuple[Tensor, Tensor]:
    """For a positive integer, a Q0.31 multiplier and a right shift (-3 to 12) that stand for `1 / sqrt(x)`."""
    one = 1 << 28
    spare_pairs = shift_right(g, g.sub(g.unary("CLZ", x), 1), 1)
    fraction = shift_right(g, shift_left(g, x, g.add(spare_pairs, spare_pairs)), 3)
    half_fraction = shift_right(g, fraction, 1, rounding=True)
    estimate = g.like(x, one)
    for _ in range(5):
        cube = g.mul(g.mul(g.mul(estimate, estimate, 31), estimate, 31), 64)
        estimate = g.mul(g.sub(g.mul(estimate, 3 * one // 2, 31), g.mul(half_fraction, cube, 31)), 8)
    return g.mul(estimate, round(2**30.5), 31), g.subtract_from(12, spare_pairs)
