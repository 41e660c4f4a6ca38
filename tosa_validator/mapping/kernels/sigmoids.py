"""TFLite's int16 LOGISTIC and TANH, bit for bit. Both interpolate in one table of the logistic function."""

from __future__ import annotations

from math import exp

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.kernels.fixed_arithmetic import shift_right
from tosa_validator.mapping.kernels.lookups import interpolate
from tosa_validator.mapping.kernels.quantized import exponent_of
from tosa_validator.mapping.kernels.rescaling import centre

RESULT_SCALE = 2.0**-15
_ENTRIES_PER_UNIT = 24
_LAST_ENTRY = 255


def logistic_int16(g: Builder, x: Tensor, scale: float) -> Tensor:
    """Of an i16, or an i32 that would fit one, whose step is `scale`. The result is an i16 at RESULT_SCALE."""
    position = g.mul(centre(g, x, 0), *position_factor("LOGISTIC", scale))
    height = _height(g, position, 9, _LAST_ENTRY - 1)
    mirrored = _mirrored(g, position, height, (1 << 25) - 1)
    return g.cast(shift_right(g, mirrored, 10, rounding=True), "i16")


def tanh_int16(g: Builder, x: Tensor, scale: float) -> Tensor:
    """Like `logistic_int16`, since `tanh(x) = 2 * logistic(2 * x) - 1`."""
    position = g.mul(centre(g, x, 0), *position_factor("TANH", scale))
    height = g.sub(_height(g, position, 8, _LAST_ENTRY), 1 << 23)
    mirrored = _mirrored(g, position, height, -1)
    return g.cast(shift_right(g, mirrored, 8, rounding=True), "i16")


def position_factor(curve: str, scale: float) -> tuple[int, int]:
    """The multiplier and shift that give an input in steps of a 512th of the distance between entries."""
    exponent = exponent_of(scale)
    if exponent == -12 or (exponent == -11 and curve == "TANH"):
        scale = 2.0**exponent
    multiplier, shift = scale * _ENTRIES_PER_UNIT * 512, 0
    while multiplier <= 32767 / 2 and shift <= 30:
        multiplier, shift = multiplier * 2, shift + 1
    return min(int(multiplier), 65535), shift


def _mirrored(g: Builder, position: Tensor, height: Tensor, top: int) -> Tensor:
    """`height`, or `top - height` where the position is negative."""
    mirror = g.subtract_from(top, height)
    return g.either(
        lambda: g.select(g.binary("GREATER_EQUAL", position, 0), height, mirror),
        lambda: g.add(height, g.mul(g.sub(height, mirror), shift_right(g, position, 31))),
    )


def _height(g: Builder, position: Tensor, bits: int, last: int) -> Tensor:
    """The curve at the position's magnitude, with `16 + bits` fractional bits. It is level from entry `last` on."""
    bounded = g.binary("MINIMUM", g.unary("ABS", position), last << bits)
    return interpolate(g, bounded, bits, _LAST_ENTRY + 1, lambda: [entry << bits for entry in _entries()])


def _entries() -> list[int]:
    """Each is raised by half of what a chord falls short of the curve, which evens out the error."""

    def curve(entry: float) -> float:
        return 65536 / (1 + exp(-entry / _ENTRIES_PER_UNIT))

    raised = [curve(at) + (2 * curve(at) - curve(at - 1) - curve(at + 1)) / 16 for at in range(_LAST_ENTRY)]
    return [*map(round, raised), 65535, 65535]
