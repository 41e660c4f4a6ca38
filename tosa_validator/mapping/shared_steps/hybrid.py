"""Float operators with quantized weights. LiteRT rounds their input to 8 bits as it runs, and so do we, in float."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.shared_steps.dequantizing import dequantize
from tosa_validator.mapping.shared_steps.rescaling import flip_uint8

# Keeps the reciprocal of a step finite where every value is zero.
_LEAST_RANGE = 1e-30


def real_weight(g: Builder, weight: Operand, dtype: str) -> Tensor:
    if weight.is_float:
        return g.cast(weight.value, dtype)
    g.warn(
        rules.APPROXIMATE,
        "its weights are dequantized and its sums are in floating point, where LiteRT's are in integers",
        "`tosa-validate verify` measures the difference. For an integer target, quantize the activations too.",
    )
    if weight.quantized and (weight.type == "UINT8" or any(weight.tensor.zero_points)):
        weight = _as_symmetric(g, weight)
    return dequantize(g, weight, dtype)


def _as_symmetric(g: Builder, weight: Operand) -> Operand:
    """The hybrid kernels ignore a zero point, and read uint8 as int8, which old converters stored under that type."""
    from copy import copy

    tensor = copy(weight.tensor)
    tensor.type, tensor.zero_points = "INT8", ()
    return Operand(tensor, flip_uint8(g, weight.value, entering=False) if weight.type == "UINT8" else weight.value)


def round_to_8_bits(g: Builder, x: Tensor, axes: Sequence[int], asymmetric: bool) -> Tensor:
    """The values that an int8 would keep of `x`, with one scale for all that lies along `axes`."""
    if not asymmetric:
        step = _step(g, g.reduce("REDUCE_MAX", g.unary("ABS", x), axes), 127)
        return g.mul(_in_steps(g, x, step), step)
    low = g.binary("MINIMUM", g.reduce("REDUCE_MIN", x, axes), 0)
    high = g.binary("MAXIMUM", g.reduce("REDUCE_MAX", x, axes), 0)
    step = _step(g, g.sub(high, low), 255)
    top = g.add(_in_steps(g, low, step), 255)
    return g.mul(g.binary("MINIMUM", _in_steps(g, x, step), top), step)


def _step(g: Builder, extent: Tensor, steps: int) -> Tensor:
    return g.mul(g.binary("MAXIMUM", extent, _LEAST_RANGE), 1 / steps)


def _in_steps(g: Builder, x: Tensor, step: Tensor) -> Tensor:
    return g.unary("FLOOR", g.add(g.mul(x, g.unary("RECIPROCAL", step)), 0.5))
