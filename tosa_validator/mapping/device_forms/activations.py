"""Activations with no SELECT and no GATHER."""

from __future__ import annotations

from math import exp, tanh

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.calls import Call
from tosa_validator.mapping.device_forms.arithmetic import centred_product
from tosa_validator.mapping.kernels.lookups import interpolate_by_table
from tosa_validator.mapping.kernels.quantized import (
    exponent_of,
    is_quantized,
    reach_of,
    requantize,
    scale_to,
    to_output,
)
from tosa_validator.mapping.kernels.rescaling import fixed_point, narrow, rescale, widen
from tosa_validator.mapping.kernels.sigmoids import RESULT_SCALE, position_factor
from tosa_validator.mapping.operands import Operand

# TFLite's own table ends here for LOGISTIC, and at half of it for TANH.
_LEVEL_FROM = 256 / 24
_POSITIONS_PER_UNIT = 24 * 512


def sigmoid_by_table(op: Call, g: Builder) -> Tensor | None:
    """One int16 TABLE of the true curve. An input whose range is far wider than the bend is first magnified."""
    x, is_tanh = op.operand(0), op.type == "TANH"
    if x.dtype != "i16" or exponent_of(op.output.scale) != exponent_of(RESULT_SCALE):
        return None
    multiplier, shift = position_factor(op.type, x.scale)
    step = multiplier / (1 << shift) / _POSITIONS_PER_UNIT
    gain = max(int(step * 32768 * (1 + is_tanh) / _LEVEL_FROM), 1)

    def curve(position: float) -> float:
        real = (position - 256) * 128 * step / gain
        return 32768 * (tanh(real) if is_tanh else 1 / (1 + exp(-real)))

    # Each entry makes up for half of what a chord falls short of the curve.
    heights = [curve(at) + (2 * curve(at) - curve(at - 1) - curve(at + 1)) / 16 for at in range(513)]
    entries = [min(max(round(height), -32767), 32767) for height in heights]
    return interpolate_by_table(g, x.value if gain == 1 else rescale(g, x.value, gain, "i16"), entries)


def leaky_relu_by_maximum(op: Call, g: Builder) -> Tensor | None:
    """With a slope from 0 to 1, the right side of the bend is the greater. 8 bits become a table anyway."""
    x, alpha, output = op.operand(0), op.options["alpha"], op.output
    if x.dtype != "i16" or not 0 <= alpha <= 1:
        return None
    sides = requantize(g, x.value, x, output), _leak(op, g, x.value)
    return narrow(g, g.binary("MAXIMUM", *(widen(g, side) for side in sides)), "i16")


def leaky_relu_by_halves(op: Call, g: Builder) -> Tensor | None:
    x = op.operand(0)
    if x.dtype != "i16" or x.zero_point or op.output.zero_point:
        return None
    return _by_halves(op, g, _leak(op, g, g.clamp(x.value, -32768, 0)), "SUB" if op.options["alpha"] < 0 else "ADD")


def _leak(op: Call, g: Builder, value: Tensor) -> Tensor:
    x, output = op.operand(0), op.output
    factor = fixed_point(x.scale * abs(op.options["alpha"]) / output.scale)
    return scale_to(g, value, factor, reach_of(x), output.dtype, x.zero_point, output.zero_point)


def prelu_by_halves(op: Call, g: Builder) -> Tensor | None:
    (x, alpha), output = op.operands(2), op.output
    if not is_quantized(x) or alpha.dtype != x.dtype:
        return None
    product = centred_product(g, Operand(x.tensor, g.clamp(x.value, -32768, x.zero_point)), alpha)
    leak = to_output(g, product, x.scale * alpha.scale / output.scale, reach_of(x) * reach_of(alpha), output)
    return _by_halves(op, g, leak, "ADD")


def _by_halves(op: Call, g: Builder, leak: Tensor, joining: str) -> Tensor:
    """Each side of the bend is zero where the other is not, so their sum is exact."""
    x, output = op.operand(0), op.output
    rest = requantize(g, g.clamp(x.value, x.zero_point, 32767), x, output)
    total = g.binary(joining, widen(g, rest, output.zero_point), widen(g, leak, output.zero_point))
    return narrow(g, total, output.dtype, output.zero_point)
