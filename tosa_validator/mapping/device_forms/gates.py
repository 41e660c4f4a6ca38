"""The logistic and tanh of LiteRT's integer LSTM as nodes, for a device that cannot look them up with GATHER.

These are the steps of `operators/recurrent/gate_tables.py`. An argument is an i32 with `bits` integer bits.
"""

from __future__ import annotations

from math import exp

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right
from tosa_validator.mapping.shared_steps.rescaling import narrow, rescale

_ONE = 1 << 15


def computed_gate(g: Builder, name: str, bits: int, x: Tensor) -> Tensor:
    sign = g.clamp(x, -1, 1)
    estimate = _twice_the_reciprocal_of_one_plus(g, _exp_of_negated(g, g.unary("ABS", x), bits + (name == "tanh")))
    if name == "tanh":
        return g.mul(sign, g.clamp(g.mul(g.sub(estimate, _ONE // 4), 4), -_ONE, _ONE - 1))
    above_half = g.sub(g.binary("MINIMUM", g.mul(estimate, 2), _ONE - 1), _ONE // 2)
    return g.add(g.add(g.mul(sign, above_half), _ONE // 2), g.binary("MINIMUM", sign, 0))


def _exp_of_negated(g: Builder, x: Tensor, bits: int) -> Tensor:
    """A series on the last quarter, times a constant for each bit of the number of quarters before it."""
    quarters = shift_right(g, g.sub(x, 1), 13 - bits)
    offset = g.add(g.sub(g.mul(quarters, _ONE // 4), g.mul(x, 1 << bits)), _ONE // 8)
    square = g.mul(offset, offset, 15)
    higher = g.add(shift_right(g, g.mul(square, square, 15), 2, rounding=True), g.mul(square, offset, 15))
    series = g.add(offset, shift_right(g, g.add(g.mul(higher, round(_ONE / 3), 15), square), 1, rounding=True))
    centre = round(exp(-1 / 8) * _ONE)
    result = g.binary("MINIMUM", g.add(g.mul(series, centre, 15), centre), _ONE - 1)
    key = narrow(g, quarters, "i8", -128)
    for bit in range(min(bits + 2, 8)):
        is_set = g.table(key, g.const("i8", (256,), [count >> bit & 1 for count in range(256)]))
        shortfall = rescale(g, is_set, _ONE - round(exp(-(2**bit) / 4) * _ONE), "i32")
        result = g.mul(result, g.subtract_from(_ONE, shortfall), 15)
    return result


def _twice_the_reciprocal_of_one_plus(g: Builder, x: Tensor) -> Tensor:
    """Three steps of Newton's method. The result has two integer bits."""
    one, half_sum = _ONE // 4, shift_right(g, g.add(x, _ONE), 1)
    estimate = g.add(g.mul(half_sum, round(-32 / 17 * one), 15), round(48 / 17 * one))
    for _ in range(3):
        error = g.subtract_from(one, g.mul(half_sum, estimate, 15))
        estimate = g.add(estimate, g.mul(g.mul(estimate, error, 15), 4))
    return estimate
