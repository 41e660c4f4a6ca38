"""TFLite's fixed-point kernels on one Python integer, for the tables that stand in for them.

Qm.n has m integer bits and n fractional ones.
"""

from __future__ import annotations

from collections.abc import Callable
from math import sqrt

from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.shared_steps.rescaling import fixed_point

_ONE = 1 << 31


def _multiply(a: int, b: int, bits: int = 31) -> int:
    """A product, less `bits` fractional bits. Halves go up."""
    return (a * b + (1 << bits >> 1)) >> bits


def _shift_right(x: int, amount: int) -> int:
    """A right shift whose halves go away from zero. A negative amount shifts left."""
    if amount <= 0:
        return x << -amount
    return (x - (x < 0) + (1 << amount >> 1)) >> amount


def scaled(x: int, multiplier: int, shift: int) -> int:
    """`x * multiplier / 2**shift`, rounded twice."""
    return _shift_right(_multiply(x << max(31 - shift, 0), multiplier), max(shift - 31, 0))


def _factor(scale: float) -> tuple[int, int]:
    """The multiplier and shift for a scale, which is capped since a table saturates long before it is too large."""
    return fixed_point(min(scale, 2.0**100))


def _int16_factor(scale: float) -> tuple[int, int]:
    """A Q0.15 multiplier, and the left shift that goes with it."""
    multiplier, shift = _factor(as_float32(scale))
    return min(_multiply(multiplier, 1, 16), 32767), 31 - shift


def _saturate16(x: int) -> int:
    return min(max(x, -32768), 32767)


def _hard_swish(x: int, in_scale: float, out_scale: float) -> int:
    fine, fine_scale = x << 7, in_scale / 128
    multiplier, exponent = _int16_factor(fine_scale / (3 / 32768))
    if exponent > 0:
        ramp = _saturate16(2 * _multiply(_saturate16(fine << (exponent - 1)), multiplier, 15))
    else:
        ramp = _shift_right(_multiply(fine, multiplier, 15), -exponent)
    multiplier, exponent = _int16_factor(fine_scale / out_scale)
    gated = int(((ramp + 32768) >> 1) * _multiply(fine, multiplier, 15) / 32768)
    return _shift_right(gated, -exponent)


def _inverse_sqrt(x: int) -> int:
    """`1 / sqrt(x)` in Q11.20 for a small positive integer, as `fixed_arithmetic.inverse_sqrt` has it."""
    if x == 1:
        return 1 << 20
    spare_pairs = (31 - x.bit_length()) // 2
    half_fraction, estimate = x << 2 * spare_pairs >> 4, 1 << 28
    for _ in range(5):
        cube = _multiply(_multiply(estimate, estimate), estimate) << 6
        estimate = (_multiply(estimate, 3 << 27) - _multiply(half_fraction, cube)) << 3
    return scaled(1, _multiply(estimate, round(2**30.5)), 23 - spare_pairs)


def _rsqrt(x: int, in_scale: float, out_scale: float) -> int:
    divisor = sqrt(in_scale) * out_scale
    if x <= 0 or not divisor:
        return _ONE
    multiplier, shift = _factor(1 / divisor)
    return scaled(_inverse_sqrt(x), multiplier, shift + 20)


# Each takes a value less its zero point and the two scales, and gives one that lacks the output's zero point.
INT8_KERNELS: dict[str, Callable[[int, float, float], int]] = {"HARD_SWISH": _hard_swish, "RSQRT": _rsqrt}
