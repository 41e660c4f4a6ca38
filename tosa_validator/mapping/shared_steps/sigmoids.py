"""TFLite's int16 LOGISTIC and TANH, bit for bit. Both interpolate in one table of the logistic function."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from math import exp

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right
from tosa_validator.mapping.shared_steps.lookups import interpolate, interpolate_by_table
from tosa_validator.mapping.shared_steps.quantized import INT16_SEGMENT_BITS, exponent_of
from tosa_validator.mapping.shared_steps.rescaling import centre, divide_away, narrow, rescale, widen

RESULT_SCALE = 2.0**-15
_ENTRIES_PER_UNIT = 24
_LAST_ENTRY = 255
# Both curves are level from this position on.
_LEVEL = 1 << 17


def logistic_int16(g: Builder, x: Tensor, scale: float) -> Tensor:
    """LOGISTIC of int16 values at the given scale, held as i16 or i32. The result is an i16 at RESULT_SCALE."""
    position = _position(g, x, *position_factor("LOGISTIC", scale))

    def mirrored() -> Tensor:
        height = _height(g, position, 9, _LAST_ENTRY - 1)
        signed = g.select(g.binary("GREATER_EQUAL", position, 0), height, g.subtract_from((1 << 25) - 1, height))
        return g.cast(shift_right(g, signed, 10, rounding=True), "i16")

    def by_tables() -> Tensor | None:
        steps = _from_middle(g, position, 9, _LAST_ENTRY - 1, 10)
        return steps and narrow(g, g.add(widen(g, steps), widen(g, g.like(steps, 1 << 14))), "i16")

    return g.either(mirrored, by_tables, cheaper=True)


def tanh_int16(g: Builder, x: Tensor, scale: float) -> Tensor:
    """Like `logistic_int16`, since `tanh(x) = 2 * logistic(2 * x) - 1`."""
    position = _position(g, x, *position_factor("TANH", scale))

    def mirrored() -> Tensor:
        height = g.sub(_height(g, position, 8, _LAST_ENTRY), 1 << 23)
        signed = g.select(g.binary("GREATER_EQUAL", position, 0), height, g.subtract_from(-1, height))
        return g.cast(shift_right(g, signed, 8, rounding=True), "i16")

    return g.either(mirrored, lambda: _from_middle(g, position, 8, _LAST_ENTRY, 8), cheaper=True)


def position_factor(curve: str, scale: float) -> tuple[int, int]:
    """The multiplier and shift that give an input in steps of a 512th of the distance between entries."""
    exponent = exponent_of(scale)
    if exponent == -12 or (exponent == -11 and curve == "TANH"):
        scale = 2.0**exponent
    multiplier, shift = scale * _ENTRIES_PER_UNIT * 512, 0
    while multiplier <= 32767 / 2 and shift <= 30:
        multiplier, shift = multiplier * 2, shift + 1
    return int(min(multiplier, _LEVEL)), shift


def _position(g: Builder, x: Tensor, multiplier: int, shift: int) -> Tensor:
    """Each input's position in the table. At a coarse scale it is clamped first, so that nothing overflows."""
    if not shift:
        reach = _LEVEL // multiplier + 1
        x = g.clamp(x, -reach, reach)
    return g.mul(centre(g, x, 0), multiplier, shift)


def _from_middle(g: Builder, position: Tensor, bits: int, last: int, dropped: int) -> Tensor | None:
    """`_height` less its value at zero, with the position's sign, and less `dropped` bits.

    An int16 TABLE interpolates with too few bits, so two are read at their entries alone: the start and the rise.
    """
    half = [entry - (1 << 15) for entry in _entries()[: last + 1]]
    half += half[-1:] * (258 - len(half))
    starts = [-entry for entry in half[256:0:-1]] + half
    index = rescale(g, g.sub(position, 1 << (bits - 1)), 2.0**-bits, "i16", once=True)
    # Where this saturates, the curve is level.
    key = rescale(g, index, 1 << INT16_SEGMENT_BITS, "i16")
    start = interpolate_by_table(g, key, starts[:-1])
    rise = interpolate_by_table(g, key, [after - before for before, after in pairwise(starts)])
    if start is None or rise is None:
        return None
    past = narrow(g, g.sub(position, g.mul(index, 1 << bits)), "i16")
    return divide_away(g, g.add(g.mul(start, 1 << bits), g.mul(rise, past)), 1 << dropped, "i16")


def _height(g: Builder, position: Tensor, bits: int, last: int) -> Tensor:
    """The curve at the position's magnitude, with `16 + bits` fractional bits. It is level from entry `last` on."""
    bounded = g.binary("MINIMUM", g.unary("ABS", position), last << bits)
    return interpolate(g, bounded, bits, _LAST_ENTRY + 1, lambda: [entry << bits for entry in _entries()])


@cache
def _entries() -> list[int]:
    """TFLite's table of the logistic. Each entry is raised by half a chord's shortfall, which evens out the error."""

    def curve(entry: float) -> float:
        return 65536 / (1 + exp(-entry / _ENTRIES_PER_UNIT))

    raised = [curve(at) + (2 * curve(at) - curve(at - 1) - curve(at + 1)) / 16 for at in range(_LAST_ENTRY)]
    return [*map(round, raised), 65535, 65535]
