"""TFLite's fixed-point exponential, reciprocal, logistic and tanh, bit for bit.

Each is written once, over an `Arithmetic`. With `ON_NUMBERS` it computes the entries of a table, and with `as_nodes`
it builds the same steps into the graph, for a device that cannot look them up.
Qm.n has m integer bits and n fractional ones.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import exp
from typing import Any, NamedTuple, TypeVar

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right
from tosa_validator.mapping.shared_steps.rescaling import narrow, rescale

# A Python integer, a numpy array of int64, or an i32 tensor of the graph.
Value = TypeVar("Value")

_GATE_ONE = 1 << 15


class Arithmetic(NamedTuple):
    """Integer operations, which take their arguments as the builder's do.

    `factors(count, one, values)` gives for each bit of `count` its value if the bit is set, and otherwise `one`.
    A count above 255 is taken for 255.
    """

    add: Callable[..., Any]
    sub: Callable[..., Any]
    subtract_from: Callable[..., Any]
    mul: Callable[..., Any]
    shift_right: Callable[..., Any]
    absolute: Callable[..., Any]
    minimum: Callable[..., Any]
    clamp: Callable[..., Any]
    factors: Callable[[Any, int, Sequence[int]], Iterator[Any]]


def _shifted(x: Any, amount: int, rounding: bool = False) -> Any:
    return (x + (1 << amount >> 1) * rounding) >> amount


def _minimum(a: Any, b: Any) -> Any:
    """Works on an integer and on an array alike, without numpy."""
    return a - (a - b) * (a > b)


def _number_factors(count: Any, one: int, values: Sequence[int]) -> Iterator[Any]:
    return (one - (one - value) * (_minimum(count, 255) >> bit & 1) for bit, value in enumerate(values))


def _node_factors(g: Builder, count: Tensor, one: int, values: Sequence[int]) -> Iterator[Tensor]:
    key = narrow(g, count, "i8", -128)
    for bit, value in enumerate(values):
        is_set = g.table(key, g.const("i8", (256,), [each >> bit & 1 for each in range(256)]))
        yield g.subtract_from(one, rescale(g, is_set, one - value, "i32"))


ON_NUMBERS = Arithmetic(
    add=operator.add,
    sub=operator.sub,
    subtract_from=operator.sub,
    mul=lambda a, b, shift=0: _shifted(a * b, shift, rounding=True),
    shift_right=_shifted,
    absolute=abs,
    minimum=_minimum,
    clamp=lambda x, low, high: -_minimum(-_minimum(x, high), -low),
    factors=_number_factors,
)


def as_nodes(g: Builder) -> Arithmetic:
    return Arithmetic(
        add=g.add,
        sub=g.sub,
        subtract_from=g.subtract_from,
        mul=g.mul,
        shift_right=partial(shift_right, g),
        absolute=partial(g.unary, "ABS"),
        minimum=partial(g.binary, "MINIMUM"),
        clamp=g.clamp,
        factors=partial(_node_factors, g),
    )


def exp_of_negated(a: Arithmetic, x: Value, integer_bits: int, bits: int) -> Value:
    """`exp(-x)` with `bits` fractional bits, for a positive x of the same width that has `integer_bits`.

    It is a series on the last quarter of x, times a constant for each bit of the number of quarters before that.
    """
    one = 1 << bits
    quarters = a.shift_right(a.sub(x, 1), bits - integer_bits - 2)
    offset = a.add(a.sub(a.mul(quarters, one // 4), a.mul(x, 1 << integer_bits)), one // 8)
    square = a.mul(offset, offset, bits)
    higher = a.add(a.shift_right(a.mul(square, square, bits), 2, rounding=True), a.mul(square, offset, bits))
    series = a.add(offset, a.shift_right(a.add(a.mul(higher, round(one / 3), bits), square), 1, rounding=True))
    at_eighth = round(exp(-1 / 8) * one)
    result: Value = a.minimum(a.add(a.mul(series, at_eighth, bits), at_eighth), one - 1)
    constants = [round(exp(-(2**bit) / 4) * one) for bit in range(min(integer_bits + 2, 8))]
    for factor in a.factors(quarters, one, constants):
        result = a.mul(result, factor, bits)
    return result


def _reciprocal(a: Arithmetic, x: Value, bits: int) -> Value:
    """`1 / x` with two integer bits, for an x from 0.5 to 1 with `bits` fractional ones, by Newton's method."""
    one = 1 << (bits - 2)
    estimate: Value = a.add(a.mul(x, round(-32 / 17 * one), bits), round(48 / 17 * one))
    for _ in range(3):
        error = a.subtract_from(one, a.mul(x, estimate, bits))
        estimate = a.add(estimate, a.mul(a.mul(estimate, error, bits), 4))
    return estimate


def half_reciprocal(g: Builder, x: Tensor) -> Tensor:
    """`0.5 / x` for a normalized `x`, both in Q0.31."""
    estimate = _reciprocal(as_nodes(g), x, 31)
    # Doubling saturates, since Q0.31 cannot hold 1.
    return g.add(estimate, g.binary("MINIMUM", estimate, g.subtract_from((1 << 31) - 1, estimate)))


def lstm_gate(a: Arithmetic, name: str, integer_bits: int, x: Value) -> Any:
    """The `logistic` or `tanh` of LiteRT's integer LSTM, from an int16 with `integer_bits` to Q0.15."""
    one, sign = _GATE_ONE, a.clamp(x, -1, 1)
    # With one more integer bit, the same integer stands for the 2x that tanh needs.
    exponential = exp_of_negated(a, a.absolute(x), integer_bits + (name == "tanh"), 15)
    estimate = _reciprocal(a, a.shift_right(a.add(exponential, one), 1), 15)
    if name == "tanh":
        return a.mul(sign, a.clamp(a.mul(a.sub(estimate, one // 4), 4), -one, one - 1))
    above_half = a.sub(a.minimum(a.mul(estimate, 2), one - 1), one // 2)
    return a.add(a.add(a.mul(sign, above_half), one // 2), a.minimum(sign, 0))


def lstm_gate_table(name: str, integer_bits: int) -> bytes:
    """`lstm_gate` at every int16. It is too far from a line between 513 points for an int16 TABLE to match it."""
    import numpy as np

    every_int16 = np.arange(-_GATE_ONE, _GATE_ONE, dtype=np.int64)
    return bytes(lstm_gate(ON_NUMBERS, name, integer_bits, every_int16).astype("<i2"))
