"""The layer normalization of LiteRT's integer LSTM, bit for bit, though the kernel has 64 bits and TOSA has 32."""

from __future__ import annotations

from collections.abc import Callable

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operators.recurrent.sequences import vector
from tosa_validator.mapping.refusals import NotMapped
from tosa_validator.mapping.shared_steps.fixed_arithmetic import inverse_sqrt, shift_left, shift_right, shift_right_away
from tosa_validator.mapping.shared_steps.rescaling import rescale

# The mean has this many fractional bits. Wide numbers are split into digits of the same size.
_DIGIT_BITS = 10
_BASE = 1 << _DIGIT_BITS
_MOST = (1 << 31) - 1
# The sum of more int16s than this could overflow.
_MAX_UNITS = 1 << 16


def layer_normalization(g: Builder, coefficients: Operand, bias: Operand, units: int) -> Callable[[Tensor], Tensor]:
    """A function from a gate's sums to Q3.12. Both are int16s, held as i32."""
    if units > _MAX_UNITS:
        raise NotMapped(f"normalizing {units:,} integer units")
    factors, offsets = g.cast(vector(g, coefficients.value, units), "i32"), vector(g, bias.value, units)
    least_variance = int(min(max(as_float32(10000 * coefficients.scale), 1), _MOST))

    def normalize(x: Tensor) -> Tensor:
        mean = _mean(g, x)
        variance = _variance(g, x, mean)
        variance = g.select(g.binary("GREATER", variance, 0), variance, least_variance)
        standard = _over_root(g, g.sub(g.mul(x, _BASE), mean), variance)
        scaled = shift_right_away(g, g.add(g.mul(standard, factors), offsets), _DIGIT_BITS)
        return g.cast(rescale(g, scaled, coefficients.scale * 2**12, "i16"), "i32")

    return normalize


def _sum(g: Builder, x: Tensor) -> Tensor:
    return g.reduce("REDUCE_SUM", x, (3,))


def _mean(g: Builder, x: Tensor) -> Tensor:
    """The mean of each row, by long division."""
    total, units = _sum(g, x), x.shape[3]
    whole = g.binary("INTDIV", total, units)
    fraction = g.binary("INTDIV", g.mul(g.sub(total, g.mul(whole, units)), _BASE), units)
    return g.add(g.mul(whole, _BASE), fraction)


def _variance(g: Builder, x: Tensor, mean: Tensor) -> Tensor:
    """`(sum(x * x) * (2**20 // units) - mean * mean) >> 20`, a digit at a time, from the lowest."""
    higher, low = _split(g, g.mul(x, x))
    high, middle = _split(g, higher)
    mean_high, mean_low = _split(g, mean)
    mean_digits = g.mul(mean_low, mean_low), g.mul(g.add(mean_high, mean_high), mean_low), g.mul(mean_high, mean_high)
    weight = _BASE * _BASE // x.shape[3]
    digits = [g.sub(g.mul(_sum(g, a), weight), b) for a, b in zip((low, middle, high), mean_digits, strict=True)]
    result = digits[0]
    for digit in digits[1:]:
        result = g.add(digit, shift_right(g, result, _DIGIT_BITS))
    return result


def _split(g: Builder, x: Tensor) -> tuple[Tensor, Tensor]:
    return shift_right(g, x, _DIGIT_BITS), g.binary("BITWISE_AND", x, _BASE - 1)


def _over_root(g: Builder, x: Tensor, variance: Tensor) -> Tensor:
    multiplier, shift = inverse_sqrt(g, variance)
    right = g.binary("MAXIMUM", shift, 0)
    multiplier = g.select(g.binary("GREATER", variance, 1), shift_left(g, multiplier, g.sub(right, shift)), _MOST)
    return shift_right_away(g, g.mul(x, multiplier, 31), right)
