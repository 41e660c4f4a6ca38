"""The activations that most networks use."""

from __future__ import annotations

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.lookups import apply_curve
from tosa_validator.mapping.shared_steps.quantized import exponent_of, requantize, scale_of, to_output
from tosa_validator.mapping.shared_steps.rescaling import ACTIVATION_RANGES, quantized_bound
from tosa_validator.mapping.shared_steps.sigmoids import RESULT_SCALE, logistic_int16, tanh_int16

_RELU_RANGES = {**ACTIVATION_RANGES, "RELU_0_TO_1": (0.0, 1.0)}


@maps("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1")
def relu(op: Call, g: Builder) -> Tensor:
    """CLAMP, after a RESCALE if the quantization changes."""
    x, output = op.operand(0), op.output
    value = x.value if x.is_float else requantize(g, x.value, x, output)
    low, high = _RELU_RANGES[op.type]
    return g.clamp(value, quantized_bound(low, output), quantized_bound(high, output))


@maps("LOGISTIC", "TANH")
def sigmoid(op: Call, g: Builder) -> Tensor:
    """SIGMOID or TANH. 8-bit values use a TABLE, and int16 interpolates in TFLite's own table with GATHER."""
    x, output = op.operand(0), op.output
    if x.is_float:
        return g.unary("SIGMOID" if op.type == "LOGISTIC" else "TANH", x.value)
    if x.dtype == "i8":
        return apply_curve(g, op.type, x, output)
    result = (logistic_int16 if op.type == "LOGISTIC" else tanh_int16)(g, x.value, x.scale)
    if exponent_of(output.scale) == exponent_of(RESULT_SCALE):
        return result
    return to_output(g, result, RESULT_SCALE / scale_of(output), 1 << 15, output)


@maps("HARD_SWISH")
def hard_swish(op: Call, g: Builder) -> Tensor:
    """ADD, CLAMP and MUL, or a table if it is quantized."""
    x = op.operand(0)
    if not x.is_float:
        return apply_curve(g, op.type, x, op.output)
    return g.mul(x.value, g.mul(g.clamp(g.add(x.value, 3), 0, 6), 1 / 6))
