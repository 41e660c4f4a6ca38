"""Conditions on the weights and biases of convolutions and products."""

from __future__ import annotations

from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, Conditions, Test
from tosa_validator.mapping.tflite_checks.fixed_quantization import bias_scale_problem

conditions = Conditions()


def _bias(op: Call) -> Operand | None:
    return op.optional(3 if op.type == "TRANSPOSE_CONV" else 2)


def _is_hybrid(op: Call) -> bool:
    return op.output.is_float and not op.operand(1).is_float


def _sole_zero_point(x: Operand) -> int:
    """The zero point that a kernel reads, which is 0 for a tensor that is quantized per channel."""
    return x.zero_point if x.tensor.is_per_tensor else 0


def has_bias(place: int) -> Test:
    return lambda op: None if op.optional(place) else "it has no bias"


conditions.add("conv-has-bias", "CONV_2D", LITERT, has_bias(2))


@conditions.define("hybrid-conv-groups", "CONV_2D", LITERT)
def _hybrid_has_one_group(op: Call) -> str | None:
    weights = op.operand(1)
    if _is_hybrid(op) and weights.shape[3] != op.operand(0).shape[3] and weights.tensor.is_per_tensor:
        return "for a float input in groups it needs weights with a scale for each channel"
    return None


@conditions.define("depthwise-bias-listed", "DEPTHWISE_CONV_2D", BOTH)
def _bias_is_not_left_out(op: Call) -> str | None:
    return "its bias is given as -1, not cut from the list of inputs" if op.inputs[-1] is None else None


@conditions.define("depthwise-bias-rank", "DEPTHWISE_CONV_2D", LITERT)
def _bias_is_a_vector(op: Call) -> str | None:
    bias = _bias(op)
    return f"its bias has the shape {list(bias.shape)}, not rank 1" if bias and len(bias.shape) != 1 else None


@conditions.define("depthwise-int16-bias", "DEPTHWISE_CONV_2D", LITERT)
def _int16_bias_is_wide(op: Call) -> str | None:
    bias = _bias(op)
    return (
        "its int16 kernel needs an int64 bias" if op.output.type == "INT16" and bias and bias.type == "INT32" else None
    )


@conditions.define("hybrid-depthwise-scales", "DEPTHWISE_CONV_2D", LITERT)
def _hybrid_is_per_channel(op: Call) -> str | None:
    weights = op.operand(1)
    if _is_hybrid(op) and (
        weights.type == "UINT8" or len(weights.tensor.scales) != weights.shape[weights.tensor.channel_axis]
    ):
        return "for a float input it needs signed weights with a scale for each channel"
    return None


@conditions.define("bias-zero-point", "CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV", LITERT)
def _bias_has_no_zero_point(op: Call) -> str | None:
    bias = None if (op.type, op.output.type) == ("TRANSPOSE_CONV", "UINT8") else _bias(op)
    return f"its bias has the zero point {bias.zero_point}, not 0" if bias and _sole_zero_point(bias) else None


@conditions.define("bias-type-option", "CONV_2D FULLY_CONNECTED TRANSPOSE_CONV", LITERT)
def _bias_has_the_stated_type(op: Call) -> str | None:
    stated, bias = op.options["quantized_bias_type"], _bias(op)
    # FLOAT32 is what an unset type reads as.
    if stated == "FLOAT32" or op.output.type != "INT16" or stated in ((bias.type,) if bias else ("INT32", "INT64")):
        return None
    return f"its option quantized_bias_type is {stated}, which is not the type of its bias"


@conditions.define("uint8-bias-scale", "DEPTHWISE_CONV_2D TRANSPOSE_CONV", LITERT)
def _bias_has_the_scale_of_the_sums(op: Call) -> str | None:
    bias = _bias(op)
    if bias is None or op.output.type != "UINT8":
        return None
    x = op.operand(2 if op.type == "TRANSPOSE_CONV" else 0)
    return bias_scale_problem(x.tensor, op.operand(1).tensor, bias.tensor, op.output.tensor)


@conditions.define("transpose-conv-weight-type", "TRANSPOSE_CONV", LITERT)
def _weights_are_whole_and_signed(op: Call) -> str | None:
    type = op.operand(1).type
    return f"its weights are {type.lower()}" if type == "INT4" or (type == "UINT8" and _is_hybrid(op)) else None


@conditions.define("hybrid-matmul-zero-point", "BATCH_MATMUL", LITERT)
def _hybrid_has_no_zero_point(op: Call) -> str | None:
    is_shifted = _is_hybrid(op) and any(op.operand(1).tensor.zero_points)
    return "for a float input it needs weights with no zero point" if is_shifted else None


@conditions.define("lookup-row-scales", "EMBEDDING_LOOKUP", LITERT)
def _scaled_rows_become_floats(op: Call) -> str | None:
    if op.operand(1).tensor.is_per_channel and not op.output.is_float:
        return f"its table has a scale for each row, but its result is {op.output.type.lower()}, not float"
    return None


@conditions.define("dense-float16", "FULLY_CONNECTED", LITERT, result_type="FLOAT32")
def _floats_are_single(op: Call) -> str | None:
    is_mixed = any(x and x.type == "FLOAT16" for x in op.inputs)
    return "it takes float16 weights or a float16 bias with no DEQUANTIZE before it" if is_mixed else None


@conditions.define("dense-uint8-scales", "FULLY_CONNECTED", LITERT)
def _uint8_has_one_scale(op: Call) -> str | None:
    is_refused = op.operand(0).type == "UINT8" and op.operand(1).tensor.is_per_channel
    return "for a uint8 input it needs weights with one scale" if is_refused else None


@conditions.define("dense-uint8-weight-type", "FULLY_CONNECTED", LITERT)
def _uint8_takes_the_weights(op: Call) -> str | None:
    x, weights, result = op.operand(0).type, op.operand(1).type, op.output.type
    is_packed = result == "UINT8" and weights in ("INT4", "INT2")
    if is_packed or ((x, result) == ("UINT8", "INT16") and weights != "UINT8"):
        return f"from {x.lower()} to {result.lower()} it cannot take {weights.lower()} weights"
    return None
