"""Activations with no SELECT and no GATHER."""

from __future__ import annotations

from math import ceil, exp, tanh

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import VALUES_PER_NODE
from tosa_validator.mapping.device_forms.arithmetic import centred_product
from tosa_validator.mapping.device_forms.choosing import cheaper_form, close_form
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.shared_steps.lookups import interpolate_by_table
from tosa_validator.mapping.shared_steps.quantized import (
    INT16_SEGMENT_BITS,
    exponent_of,
    is_quantized,
    reach_of,
    requantize,
    scale_to,
    to_output,
)
from tosa_validator.mapping.shared_steps.rescaling import fixed_point, narrow, rescale, widen
from tosa_validator.mapping.shared_steps.scalar_kernels import scaled
from tosa_validator.mapping.shared_steps.sigmoids import RESULT_SCALE, position_factor

# TFLite's own table ends here for LOGISTIC, and at half of it for TANH.
_LEVEL_FROM = 256 / 24
_POSITIONS_PER_UNIT = 24 * 512
# Bounds the inputs of a rectifier that are tried one by one.
_NEAR_BEND = 1024


@close_form("LOGISTIC", steps=3)
@close_form("TANH", steps=5)
def sigmoid_by_table(op: Call, g: Builder) -> Tensor | None:
    """One int16 TABLE of the true curve. An input whose range is far wider than the bend is first magnified."""
    x, is_tanh = op.operand(0), op.type == "TANH"
    if x.dtype != "i16" or exponent_of(op.output.scale) != exponent_of(RESULT_SCALE):
        return None
    multiplier, shift = position_factor(op.type, x.scale)
    step = multiplier / (1 << shift) / _POSITIONS_PER_UNIT
    gain = min(max(int(step * 32768 * (1 + is_tanh) / _LEVEL_FROM), 1), 32767)

    def curve(position: float) -> float:
        real = (position - 256) * 128 * step / gain
        return 32768 * (tanh(real) if is_tanh else 1 / (1 + exp(-real)))

    # Each entry makes up for half of what a chord falls short of the curve.
    heights = [curve(at) + (2 * curve(at) - curve(at - 1) - curve(at + 1)) / 16 for at in range(513)]
    entries = [min(max(round(height), -32767), 32767) for height in heights]
    return interpolate_by_table(g, x.value if gain == 1 else rescale(g, x.value, gain, "i16"), entries)


@cheaper_form("LEAKY_RELU")
def leaky_relu_by_maximum(op: Call, g: Builder) -> Tensor | None:
    """For int16 and a slope from 0 to 1, the MAXIMUM of the input and its product with the slope."""
    x, alpha = op.operand(0), op.options["alpha"]
    if x.dtype != "i16" or alpha < 0 or not _leak_is_smaller(op, g, alpha, 1):
        return None
    return _by_maximum(op, g, _leak(op, g, x.value))


@close_form("LEAKY_RELU", steps=1)
def leaky_relu_by_table(op: Call, g: Builder) -> Tensor | None:
    """One int16 TABLE whose middle entry is at zero. It does not apply if the result can saturate."""
    x, alpha, output = op.operand(0), op.options["alpha"], op.output
    gain = x.scale / output.scale
    if x.dtype != "i16" or x.zero_point or output.zero_point or gain * max(abs(alpha), 1) > 1:
        return None
    ends = range(-32768, 32769, 1 << INT16_SEGMENT_BITS)
    return interpolate_by_table(g, x.value, [min(round(at * gain * (alpha if at < 0 else 1)), 32767) for at in ends])


@cheaper_form("LEAKY_RELU")
def leaky_relu_by_halves(op: Call, g: Builder) -> Tensor | None:
    x = op.operand(0)
    if x.dtype != "i16" or x.zero_point or op.output.zero_point:
        return None
    return _by_halves(op, g, _leak(op, g, g.clamp(x.value, -32768, 0)), "SUB" if op.options["alpha"] < 0 else "ADD")


def _leak(op: Call, g: Builder, value: Tensor) -> Tensor:
    x, output = op.operand(0), op.output
    factor = fixed_point(x.scale * abs(op.options["alpha"]) / output.scale)
    return scale_to(g, value, factor, reach_of(x), output.dtype, (x.zero_point, output.zero_point))


@cheaper_form("PRELU")
def prelu_by_maximum(op: Call, g: Builder) -> Tensor | None:
    """Like `leaky_relu_by_maximum`, for slopes of up to 1. If they are all the same, it becomes a table."""
    x, alpha = op.operands(2)
    slopes = alpha.value.data
    if not is_quantized(x) or alpha.dtype != x.dtype or slopes is None:
        return None
    g.spend(slopes.count // limits.MAX_VALUES_READ)
    if not _leak_is_smaller(op, g, alpha.scale, int(slopes.bounds()[1]) - alpha.zero_point):
        return None
    return _by_maximum(op, g, _sloped(op, g, x))


def _leak_is_smaller(op: Call, g: Builder, scale: float, steps: int) -> bool:
    """Whether, once both sides are rounded, a slope of `steps * scale` is nowhere steeper than the other side."""
    gain = op.operand(0).scale / op.output.scale
    # Rounding moves each side by less than a step, so it can swap them only near the bend.
    if steps * scale > 1 or (steps > 0 and _NEAR_BEND * gain * (1 - steps * scale) < 2):
        return False
    if steps <= 0 or not g.rounds_twice:
        return True
    usual, leak = fixed_point(gain), fixed_point(gain * scale)
    near = ceil(2 / (gain * (1 - steps * scale)))
    g.spend(near // VALUES_PER_NODE)
    return all(abs(scaled(x * steps, *leak)) <= abs(scaled(x, *usual)) for x in range(-near, near + 1))


def _by_maximum(op: Call, g: Builder, leak: Tensor) -> Tensor:
    x, output = op.operand(0), op.output
    return narrow(g, g.binary("MAXIMUM", widen(g, requantize(g, x.value, x, output)), widen(g, leak)), output.dtype)


@cheaper_form("PRELU")
def prelu_by_halves(op: Call, g: Builder) -> Tensor | None:
    x, alpha = op.operands(2)
    if not is_quantized(x) or alpha.dtype != x.dtype:
        return None
    return _by_halves(op, g, _sloped(op, g, Operand(x.tensor, g.clamp(x.value, -32768, x.zero_point))), "ADD")


def _sloped(op: Call, g: Builder, x: Operand) -> Tensor:
    alpha, output = op.operand(1), op.output
    scale, reach = x.scale * alpha.scale / output.scale, reach_of(x) * reach_of(alpha)
    return to_output(g, centred_product(g, x, alpha), scale, reach, output)


def _by_halves(op: Call, g: Builder, leak: Tensor, joining: str) -> Tensor:
    """Join the positive part and the sloped negative part. Each is zero where the other is not, so this is exact."""
    x, output = op.operand(0), op.output
    rest = requantize(g, g.clamp(x.value, x.zero_point, 32767), x, output)
    total = g.binary(joining, widen(g, rest, output.zero_point), widen(g, leak, output.zero_point))
    return narrow(g, total, output.dtype, output.zero_point)
