"""Quantized arithmetic as one operator between RESCALEs, which a compiler fuses into one pass over the data."""

from __future__ import annotations

from bisect import bisect_right

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.device_forms.choosing import cheaper_form, close_form
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.elementwise.arithmetic import HEADROOM, SUM_REACH, power_of_two_shifts
from tosa_validator.mapping.shared_steps.quantized import common_scale, is_quantized, reach_of, scale_to, to_output
from tosa_validator.mapping.shared_steps.rescaling import (
    Factor,
    activate,
    fixed_point,
    narrow,
    rescale,
    rescale_by,
    widen,
)
from tosa_validator.mapping.shared_steps.scalar_kernels import scaled

# What is added to an operand's multiplier, in turn, until rounding once gives all that rounding twice does.
_NUDGES = (0, 3, -3, 9, -9, 27, -27)
# What DOUBLE_ROUND adds, away from zero, before it shifts by more than 31.
_OUTWARD = 1 << 30
# A step of the 8-bit operand with the larger scale, once it has the common one.
_UNIT = 1 << (HEADROOM["i8"] - 1)
# With so many bits less, that step fits a 16-bit multiplier.
_SPARED_BITS = 5
_INT8_SUMS = range(-510, 511)


@cheaper_form("MUL")
def product(op: Call, g: Builder) -> Tensor | None:
    (a, b), output = op.operands(2), op.output
    if not is_quantized(a) or a.dtype != output.dtype:
        return None
    result = to_output(g, centred_product(g, a, b), a.scale * b.scale / output.scale, reach_of(a) * reach_of(b), output)
    return activate(g, result, op.options["fused_activation_function"], output)


def centred_product(g: Builder, a: Operand, b: Operand) -> Tensor:
    """The product of two operands less their zero points. A constant stays narrow, so that a compiler fuses both."""
    if not (a.zero_point or b.zero_point):
        return g.mul(a.value, b.value)
    return g.mul(widen(g, a.value, a.zero_point), widen(g, b.value, b.zero_point))


@cheaper_form("MAXIMUM", "MINIMUM")
def extreme(op: Call, g: Builder) -> Tensor | None:
    a, b = op.operands(2)
    if a.dtype not in ("i8", "i16"):
        return None
    return narrow(g, g.binary(op.type, widen(g, a.value), widen(g, b.value)), a.dtype)


@cheaper_form("ABS")
def absolute(op: Call, g: Builder) -> Tensor | None:
    x, output = op.operand(0), op.output
    if not is_quantized(x):
        return None
    return to_output(g, g.unary("ABS", widen(g, x.value, x.zero_point)), x.scale / output.scale, reach_of(x), output)


@cheaper_form("ADD", "SUB")
def sum_in_one_step(op: Call, g: Builder) -> Tensor | None:
    """ADD or SUB with one RESCALE for each operand, if that gives TFLite's result for every pair of inputs."""
    factors = _factors(op)
    if factors is None:
        return None
    *operand_factors, last = factors
    if factors[0] == factors[1] and (result := _sum_of_equal_scales(op, g, last)):
        return result
    for position, (x, (multiplier, shift)) in enumerate(zip(op.operands(2), operand_factors, strict=True)):
        if g.rounds_twice and shift > 31 and multiplier % (1 << (shift - HEADROOM[x.dtype])):
            nudged = _for_one_value(x, (multiplier, shift))
            if nudged is None and x.dtype == "i8" and last[0] and last[1] > 31:
                sign = -1 if op.type == "SUB" and position else 1
                nudged = _equivalent((multiplier, shift), x.zero_point, sign, _edges(last, op.output.zero_point))
            if nudged is None:
                return None
            operand_factors[position] = nudged, shift
    return _sum(op, g, operand_factors, last)


@close_form("ADD", "SUB", steps=1)
def int16_sum_in_one_step(op: Call, g: Builder) -> Tensor | None:
    """An int16 ADD or SUB with one RESCALE for each operand. TFLite rounds twice, so a few results differ by a step."""
    factors = _factors(op)
    if factors is None or op.output.dtype != "i16" or not g.rounds_twice or factors[0] == factors[1]:
        return None
    # The difference is one unit of the sum, which must be less than a step of the result.
    return _sum(op, g, factors[:2], factors[2]) if factors[2][1] > 31 else None


def _factors(op: Call) -> list[Factor] | None:
    """The multiplier and shift of each of the two operands and of their sum, or None if the kernel has none."""
    (a, b), output = op.operands(2), op.output
    if not is_quantized(a) or a.dtype != output.dtype or power_of_two_shifts(op):
        return None
    scale = common_scale(a, b)
    factors = [fixed_point(each) for each in (a.scale / scale, b.scale / scale)]
    return [*factors, fixed_point(scale / (output.scale * (1 << HEADROOM[a.dtype])))]


def _sum(op: Call, g: Builder, factors: list[Factor], last: Factor) -> Tensor:
    output = op.output
    a, b = (
        rescale_by(g, x.value, (multiplier, shift - HEADROOM[x.dtype]), "i32", (x.zero_point, 0), once=True)
        for x, (multiplier, shift) in zip(op.operands(2), factors, strict=True)
    )
    result = scale_to(g, g.binary(op.type, a, b), last, SUM_REACH[output.dtype], output.dtype, (0, output.zero_point))
    return activate(g, result, op.options["fused_activation_function"], output)


def _sum_of_equal_scales(op: Call, g: Builder, last: Factor) -> Tensor | None:
    """Gives 8-bit operands less headroom than TFLite does, if no result shows it. An adder can then scale both."""
    (multiplier, shift), output = last, op.output
    shorter = shift - _SPARED_BITS
    if output.dtype != "i8" or shorter <= 31 or not g.rounds_twice:
        return None
    unit = _UNIT >> _SPARED_BITS
    wanted = [scaled(total * _UNIT, multiplier, shift) for total in _INT8_SUMS]
    once = wanted == [(total * unit * multiplier + (1 << (shorter - 1))) >> shorter for total in _INT8_SUMS]
    if not once and wanted != [scaled(total * unit, multiplier, shorter) for total in _INT8_SUMS]:
        return None
    a, b = (rescale(g, x.value, unit, "i32", (x.zero_point, 0)) for x in op.operands(2))
    result = rescale_by(g, g.binary(op.type, a, b), (multiplier, shorter), "i8", (0, output.zero_point), once=once)
    return activate(g, result, op.options["fused_activation_function"], output)


def _for_one_value(x: Operand, factor: Factor) -> int | None:
    """For an operand that is one constant, a multiplier with which one rounding gives what two do."""
    data, (multiplier, shift) = x.value.data, factor
    if data is None or data.count != 1:
        return None
    value = (data.values()[0] - x.zero_point) << HEADROOM[x.dtype]
    nudged: int = round((scaled(value, multiplier, shift) << shift) / value) if value else multiplier
    return nudged if nudged < 1 << 31 else None


def _equivalent(factor: Factor, zero_point: int, sign: int, edges: list[int]) -> int | None:
    """A multiplier for an 8-bit operand with which one rounding gives the same results as two.

    The other operand adds a multiple of `_UNIT`. So it is enough that, modulo that, none of the `edges` lies between
    what one rounding and two give.
    """
    multiplier, shift = factor
    half, values = 1 << (shift - 1), [x << HEADROOM["i8"] for x in range(-128 - zero_point, 128 - zero_point)]
    twice = [sign * ((x * multiplier + half + (_OUTWARD if x >= 0 else -_OUTWARD)) >> shift) for x in values]
    for nudged in (multiplier + nudge for nudge in _NUDGES if multiplier + nudge < 1 << 31):
        once = [sign * ((x * nudged + half) >> shift) for x in values]
        gaps = [(min(a, b) % _UNIT, abs(a - b)) for a, b in zip(once, twice, strict=True) if a != b]
        if all(bisect_right(edges, low) == bisect_right(edges, low + gap) for low, gap in gaps):
            return nudged
    return None


def _edges(factor: Factor, zero_point: int) -> list[int]:
    """The least sum that gives each 8-bit result, modulo `_UNIT`, in order and for two turns."""
    multiplier, shift = factor
    half, steps = 1 << (shift - 1), range(-127 - zero_point, 128 - zero_point)
    sums = [-((half + (_OUTWARD if step > 0 else -_OUTWARD) - (step << shift)) // multiplier) for step in steps]
    edges = sorted([each % _UNIT for each in sums])
    return edges + [edge + _UNIT for edge in edges]
