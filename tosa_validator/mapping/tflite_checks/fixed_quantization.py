"""Scales and zero points that are built into a kernel. A runtime refuses any other, or computes something else."""

from __future__ import annotations

from tosa_validator.core.rules import Fault
from tosa_validator.formats.tflite.model import Operator, Tensor
from tosa_validator.mapping.tflite_checks import rules

# By operator, input type and output type: the output's scale and zero point.
_OUTPUTS = {
    ("SOFTMAX", "INT8", "INT8"): (1 / 256, -128),
    ("SOFTMAX", "INT16", "INT16"): (1 / 32768, 0),
    ("LOG_SOFTMAX", "INT8", "INT8"): (1 / 16, 127),
}
_SCALE_TOLERANCE = 0.001
_SYMMETRIC_IN_INT16 = frozenset((
    "BATCH_MATMUL", "CONCATENATION", "FULLY_CONNECTED", "LOG_SOFTMAX", "LOGISTIC", "MUL", "RELU", "RELU6",
    "SOFTMAX", "TANH",
))  # fmt: skip
_WEIGHTED = frozenset(("CONV_2D", "FULLY_CONNECTED"))
# The axis of input 1 along which each kernel applies scales, whichever the file names.
_CHANNEL_AXIS = {
    "BATCH_MATMUL": -1, "CONV_2D": 0, "DEPTHWISE_CONV_2D": 3, "EMBEDDING_LOOKUP": 0, "FULLY_CONNECTED": 0,
    "TRANSPOSE_CONV": 0,
}  # fmt: skip
CONSTRAINED = _SYMMETRIC_IN_INT16.union(_WEIGHTED, _CHANNEL_AXIS)
# How far the bias's scale may be from that of the sums, in steps of the output.
_BIAS_TOLERANCE = 0.02
_HINT = "Quantize the model again with the converter, which knows what each kernel needs."


def fixed_quantization_fault(op: Operator) -> Fault | None:
    """The first scale or zero point that the kernel cannot take, for an operator in CONSTRAINED whose types fit."""
    first, result = op.inputs[0], op.outputs[0]
    if first is None:
        return None
    if op.type in _CHANNEL_AXIS and (fault := _axis_fault(op)):
        return fault
    if op.type in _WEIGHTED and (fault := _weights_fault(op, first, result)):
        return fault
    if op.type not in _SYMMETRIC_IN_INT16 or not result.scales:
        return None
    if fixed := _OUTPUTS.get((op.type, first.type, result.type)):
        scale, zero_point = result.scales[0], result.zero_points[0]
        if abs(scale / fixed[0] - 1) > _SCALE_TOLERANCE or zero_point != fixed[1]:
            has = f"its output has the scale {scale:g} and the zero point {zero_point}"
            return Fault(rules.QUANTIZATION_FIXED, f"{has}, not 1/{1 / fixed[0]:g} and {fixed[1]}", _HINT)
    if first.type == result.type == "INT16":
        for tensor in (*op.inputs, result):
            if tensor and tensor.type == "INT16" and any(tensor.zero_points):
                return _not_symmetric(tensor, "the int16")
    return None


def _axis_fault(op: Operator) -> Fault | None:
    weights = op.inputs[1]
    if weights is None or not weights.is_per_channel:
        return None
    axis = -2 if op.options.get("adj_y") else _CHANNEL_AXIS[op.type]
    axis += len(weights.shape) if axis < 0 else 0
    if axis == weights.channel_axis:
        return None
    has = f"{weights.label} has its scales along dimension {weights.channel_axis}"
    return Fault(rules.QUANTIZATION_CHANNELS, f"{has}, but the kernels take them only along dimension {axis}", _HINT)


def _weights_fault(op: Operator, x: Tensor, result: Tensor) -> Fault | None:
    weights, is_dense = op.inputs[1], op.type == "FULLY_CONNECTED"
    if weights is None or not weights.scales:
        return None
    if any(weights.zero_points) and _needs_symmetric_weights(op, x, weights):
        return _not_symmetric(weights, "its")
    bias = op.inputs[2] if len(op.inputs) > 2 else None
    if (is_dense or x.type == "UINT8") and weights.is_per_tensor and bias and x.scales and result.scales:
        problem = bias_scale_problem(x, weights, bias, result)
        return Fault(rules.QUANTIZATION_FIXED, problem, _HINT) if problem else None
    return None


def bias_scale_problem(x: Tensor, weights: Tensor, bias: Tensor, result: Tensor) -> str | None:
    """Says how the bias's scale differs from that of the sums, where the weights are quantized per tensor."""
    stated, wanted = bias.scales[0] if bias.is_per_tensor else 0.0, x.scales[0] * weights.scales[0]
    if abs(stated - wanted) > _BIAS_TOLERANCE * result.scales[0]:
        return f"its bias has the scale {stated:g}, and the kernel takes it for {wanted:g}, that of the sums"
    return None


def _needs_symmetric_weights(op: Operator, x: Tensor, weights: Tensor) -> bool:
    if op.type == "FULLY_CONNECTED":
        return x.type == "FLOAT32" or weights.type in ("INT4", "INT2")
    return x.type in ("INT8", "INT16")


def _not_symmetric(tensor: Tensor, whose: str) -> Fault:
    detail = f"{tensor.label} has the zero point {max(tensor.zero_points, key=abs)}"
    return Fault(rules.QUANTIZATION_FIXED, f"{detail}, but {whose} kernel needs 0", _HINT)
