"""QUANTIZE and DEQUANTIZE."""

from __future__ import annotations

import struct
from bisect import bisect_left
from math import copysign, prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.building.layout import replaced
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.dequantizing import dequantize
from tosa_validator.mapping.shared_steps.floats import round_half_away
from tosa_validator.mapping.shared_steps.quantized import requantize, scale_of

_FOUR_BIT_RANGES = {"INT4": (-8, 7), "UINT4": (0, 15)}
_INFINITY_BITS = 0x7F800000


@maps("DEQUANTIZE", also=("FLOAT8_E4M3FN", "FLOAT8_E5M2"))
def dequantize_operator(op: Call, g: Builder) -> Tensor:
    """CAST, SUB and MUL. Constant weights become floating-point constants."""
    return dequantize(g, op.operand(0), op.output.dtype)


@maps("QUANTIZE", also=tuple(_FOUR_BIT_RANGES))
def quantize(op: Call, g: Builder) -> Tensor:
    """RESCALE between integers. From floating point, it scales, rounds halves away from zero, and saturates."""
    x, output = op.operand(0), op.output
    if not x.is_float:
        return requantize(g, x.value, x, output)
    value = g.cast(x.value, "fp32")
    low, high = _FOUR_BIT_RANGES.get(output.type) or integer_range(output.dtype)
    if output.tensor.is_per_tensor and output.dtype == "i8" and not x.is_constant:
        return g.cast(_by_thresholds(g, value, output, low, high), "i8")
    reciprocals, zero_points = _channels(g, x, output)
    steps = g.add(round_half_away(g, g.mul(value, reciprocals)), zero_points)
    return g.cast(g.clamp(steps, low, high), output.dtype)


def _channels(g: Builder, x: Operand, output: Result) -> tuple[Tensor, Tensor]:
    """The reciprocal of each of the output's scales, and its zero points, shaped to broadcast."""
    tensor, shape = output.tensor, (1,) * len(x.shape)
    count = len(tensor.scales)
    if count > 1:
        axis = x.axis(tensor.channel_axis)
        if x.shape[axis] != count:
            raise Invalid(f"its result has {count} scales for {x.shape[axis]} channels")
        shape = replaced(shape, axis, count)
    if not min(tensor.scales, default=0) > 0:
        raise Invalid("its result lacks a scale", "Quantize the model again.")
    reciprocals = g.computed("fp32", shape, lambda: [1 / scale for scale in tensor.scales])
    if len(tensor.zero_points) != count:
        return reciprocals, g.like(reciprocals, output.zero_point)
    offset = UINT8_OFFSET if output.type == "UINT8" else 0
    return reciprocals, g.computed("fp32", shape, lambda: [point - offset for point in tensor.zero_points])


def _by_thresholds(g: Builder, x: Tensor, output: Result, low: int, high: int) -> Tensor:
    """Quantize exactly without division, where a product with the reciprocal could round to the other step.

    The product only finds the two nearest steps, and the input is compared with where the upper one begins.
    """
    size, count, first = prod(x.shape), high - low, low - output.zero_point
    estimate = g.sub(g.unary("FLOOR", g.mul(g.reshape(x, (1, size)), 1 / scale_of(output))), first)
    lower = g.elementwise("CLAMP", (estimate,), "fp32", min_val=0.0, max_val=count - 1.0, nan_mode="IGNORE")
    table = g.computed("fp32", (1, count, 1), lambda: [_start_of(first + 1 + at, output.scale) for at in range(count)])
    thresholds = g.reshape(g.op("GATHER", (table, g.cast(lower, "i32")), "fp32", (1, size, 1)), x.shape)
    offsets = g.select(g.binary("GREATER_EQUAL", x, thresholds), g.like(x, low + 1), low)
    return g.add(g.reshape(lower, x.shape), offsets)


def _start_of(step: int, scale: float) -> float:
    """The least float32 that TFLite rounds to this many steps from the zero point, or more."""

    def nth_float(n: int) -> float:
        return copysign(struct.unpack("<f", struct.pack("<I", abs(n)))[0], n)

    def is_reached(n: int) -> bool:
        quotient = as_float32(nth_float(n) / scale)
        return quotient >= step - 0.5 if step > 0 else quotient > step - 0.5

    floats = range(_INFINITY_BITS + 1) if step > 0 else range(-_INFINITY_BITS, 1)
    return nth_float(floats[bisect_left(floats, True, key=is_reached)])
