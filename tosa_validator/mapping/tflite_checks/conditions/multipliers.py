"""Conditions on the factors that kernels work out from scales. Most runtimes abort if one is out of range."""

from __future__ import annotations

from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, MICRO, Conditions, Test

conditions = Conditions()

_COMPARISONS = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"
# The bits that kernels add below each term, by type.
_SUM_BITS = {"INT8": 20, "UINT8": 20, "INT16": 15}
_DIFFERENCE_BITS = 7
# The fractional bits that SOFTMAX scales its input to.
_SOFTMAX_BITS = 26
_HARD_SWISH_BITS = 7


def _largest_scale(op: Call) -> float:
    return max(x.scale for x in op.inputs if x and x.type == op.output.type)


def _too_fine(op: Call) -> str:
    return f"its output's scale, {op.output.scale:g}, is too small beside its input's, {_largest_scale(op):g}"


def _compared_scales(types: tuple[str, ...], largest: float) -> Test:
    def test(op: Call) -> str | None:
        for x in op.operands():
            if x.type in types and not x.tensor.is_per_tensor:
                return "an 8-bit input has no single scale"
            if x.type in types and (x.scale == 1 or x.scale > largest):
                return f"an 8-bit input has the scale {x.scale:g}"
        return None

    return test


@conditions.define("add-multiplier", "ADD", BOTH)
@conditions.define("micro-sum-multiplier", "ADD_N CUMSUM SUB", MICRO)
def _sum_shrinks(op: Call) -> str | None:
    bits = _SUM_BITS.get(op.output.type)
    return _too_fine(op) if bits and op.output.scale and 2 * _largest_scale(op) >= op.output.scale * 2**bits else None


@conditions.define("squared-difference-multiplier", "SQUARED_DIFFERENCE", LITERT)
def _square_shrinks(op: Call) -> str | None:
    grows = op.output.type == "INT8" and (2 * _largest_scale(op) / 2**_DIFFERENCE_BITS) ** 2 >= op.output.scale
    return _too_fine(op) if grows else None


@conditions.define("hard-swish-multiplier", "HARD_SWISH", BOTH)
def _hard_swish_shrinks(op: Call) -> str | None:
    return (
        _too_fine(op) if op.output.quantized and _largest_scale(op) >= op.output.scale * 2**_HARD_SWISH_BITS else None
    )


@conditions.define("softmax-multiplier", "LOG_SOFTMAX SOFTMAX", BOTH)
def _exponent_grows(op: Call) -> str | None:
    x = op.operand(0)
    factor = x.scale * op.options.get("beta", 1)
    if x.dtype == "i8" and factor * 2**_SOFTMAX_BITS <= 1:
        return f"its input's scale times beta is {factor:g}, which is too small"
    return None


conditions.add("litert-compared-scales", _COMPARISONS, LITERT, _compared_scales(("INT8", "UINT8"), float("inf")))
conditions.add("micro-compared-scales", _COMPARISONS, MICRO, _compared_scales(("INT8",), 1))


@conditions.define("int16-per-tensor", "DEQUANTIZE NOT_EQUAL", LITERT)
def _one_int16_scale(op: Call) -> str | None:
    several = any(x.type == "INT16" and x.tensor.is_per_channel for x in op.operands())
    return "an int16 input is quantized per channel" if several and op.operand(0).quantized else None


@conditions.define("equal-second-scale", "EQUAL NOT_EQUAL", LITERT)
def _second_has_a_scale(op: Call) -> str | None:
    first, second = op.operands(2)
    lacks = first.type == "INT16" and first.quantized and not second.quantized
    return "its first int16 input has a scale, and its second has none" if lacks else None


@conditions.define("divisor-per-tensor", "DIV", LITERT, result_type="INT32")
def _divisor_has_one_scale(op: Call) -> str | None:
    return "its divisor is quantized per channel" if op.operand(1).tensor.is_per_channel else None


@conditions.define("add-n-inputs-alike", "ADD_N", MICRO)
def _inputs_alike(op: Call) -> str | None:
    unlike = op.output.type == "INT8" and len({(x.scale, x.zero_point) for x in op.operands()}) > 1
    return "its inputs differ in scale or zero point" if unlike else None


@conditions.define("int32-without-scale", "ADD DIV SUB", MICRO)
def _plain_int32(op: Call) -> str | None:
    if op.output.type != "INT32":
        return None
    operands = [*op.operands(), op.output] if op.type == "SUB" else op.operands()
    return "an int32 operand has a scale" if any(x.quantized for x in operands) else None


@conditions.define("product-scaled-types", "REDUCE_PROD", LITERT)
def _signed_if_quantized(op: Call) -> str | None:
    x = op.operand(0)
    return f"its {x.type.lower()} input has a scale" if x.quantized and x.type not in ("INT8", "INT16") else None


@conditions.define("quantize-types", "QUANTIZE", LITERT)
def _requantizes(op: Call) -> str | None:
    source, result = op.operand(0).type, op.output.type
    if (result == "UINT8" and source in ("INT16", "INT32")) or (result == "INT32" and source != "INT16"):
        return f"it cannot convert {source.lower()} to {result.lower()}"
    return None
