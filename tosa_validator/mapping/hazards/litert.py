"""Forms in which LiteRT's kernel runs, and gives something other than the operator's result."""

from __future__ import annotations

from math import prod

from tosa_validator.core import limits
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import SUB_BYTE_BITS
from tosa_validator.mapping.hazards import EIGHT_BITS, LSTMS, QUANTIZED, hazard
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.shared_steps.quantized import is_quantized
from tosa_validator.mapping.shared_steps.rescaling import fixed_point

# The kernels move any other type as if it had four bytes.
_DIAGONAL_TYPES = ("FLOAT32", "INT8", "UINT8", "INT16", "INT32", "UINT32", "INT64")


@hazard("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")
def comparison(op: Call, g: Builder) -> None:
    a, b = op.operands(2)
    if a.dtype == "i16" and op.type not in ("EQUAL", "NOT_EQUAL"):
        if (a.scale, a.zero_point) != (b.scale, b.zero_point):
            detail = "its operands have different scales, but LiteRT compares the stored integers, as the graph does"
            g.warn(rules.KERNEL_FAULT, detail, "QUANTIZE one operand to the other's scale first.")
    elif a.dtype in ("i8", "i16") and max(a.scale, b.scale) >= 1:
        detail = "LiteRT compares wrongly at a scale of 1 or more. The graph compares the real values"
        g.warn(rules.KERNEL_FAULT, detail, "Multiply both operands by a small constant first.")
    elif a.dtype == "i16" and op.type == "NOT_EQUAL" and not (a.quantized and b.quantized):
        detail = "LiteRT takes int16 values that have no scale for zeros. The graph compares them as they are"
        g.warn(rules.KERNEL_FAULT, detail, "Use EQUAL and LOGICAL_NOT.")


@hazard("DIV", results=QUANTIZED)
def division(op: Call, g: Builder) -> None:
    """The kernel normalizes both operands, and shifts back by an amount that C defines only from 0 to 31."""
    a, b = op.operands(2)
    if not is_quantized(a):
        return
    shift = fixed_point(a.scale / (b.scale * op.output.scale))[1] - 1
    dividends, signed_divisors = _values(a), _values(b)
    divisors = [abs(value) for value in signed_divisors if value]
    if min(signed_divisors, default=0) < 0:  # The kernel then negates both.
        dividends += [-value for value in dividends]
    dividend_bits = [(~value if value < 0 else value).bit_length() for value in dividends if value]
    if not (dividend_bits and divisors):
        return
    if shift + max(divisors).bit_length() - min(dividend_bits) > 31:
        quotients = "a quotient of under half a step, LiteRT and TFLite Micro can give nonsense where the graph gives 0"
        g.warn(rules.KERNEL_FAULT, f"for {quotients}", "Multiply by a reciprocal, or divide in floating point.")
    if shift + min(divisors).bit_length() - max(dividend_bits) < 0:
        quotients = "a quotient far beyond the result's range, TFLite can give nonsense where the graph saturates"
        g.warn(rules.KERNEL_FAULT, f"for {quotients}", "Check that calibration gave its result a wide enough range.")


def _values(x: Operand) -> list[int]:
    """Values of `x` less its zero point: all of a small constant's, or else the extremes of each sign."""
    data = x.value.data
    if data is not None and data.count <= limits.MAX_VALUES_READ:
        return [value - x.zero_point for value in data.values()]
    least, most = (end - x.zero_point for end in integer_range(x.dtype))
    return [value for value in (least, -1, 1, most) if least <= value <= most]


@hazard("FULLY_CONNECTED", results=QUANTIZED)
def mixed_product(op: Call, g: Builder) -> None:
    """The kernel is chosen by the type of the result, and takes the other types on trust."""
    x, weights, result = op.operand(0).type, op.operand(1).type, op.output.type
    if (x == "UINT8") != (weights == "UINT8") or (x != result and (x, result) != ("UINT8", "INT16")):
        types = f"{x.lower()} input, {weights.lower()} weights and {result.lower()} result"
        detail = f"LiteRT has no kernel for its {types}, and runs one that misreads them. The graph does not"
        g.warn(rules.KERNEL_FAULT, detail, "Give the result the input's type, and the weights its signedness.")
    elif x != result and op.optional(2) is None:
        detail = "LiteRT's kernel from uint8 to int16 crashes without a bias"
        g.warn(rules.KERNEL_FAULT, detail, "Give it a bias of zeros.")


@hazard("DEPTHWISE_CONV_2D", results=["INT16"])
def packed_filter(op: Call, g: Builder) -> None:
    if op.operand(1).type == "INT4":
        detail = "LiteRT's int16 kernel reads its int4 weights as if they were int8. The graph reads them as they are"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize the weights to int8.")


@hazard("EMBEDDING_LOOKUP")
def packed_rows(op: Call, g: Builder) -> None:
    table = op.operand(1)
    blocks = table.tensor.blockwise
    length = blocks.block_size if blocks else prod(table.shape[1:])
    if length * SUB_BYTE_BITS.get(table.type, 8) % 8 and prod(table.shape) > length:
        runs = f"{'blocks' if blocks else 'rows'} of {length} {table.type.lower()} values"
        detail = f"{runs} do not all start on a byte, so LiteRT reads them from the wrong place. The graph does not"
        g.warn(rules.KERNEL_FAULT, detail, "Pad them to whole bytes, or quantize the table to 8 bits.")


@hazard("MATRIX_DIAG", "MATRIX_SET_DIAG")
def diagonal(op: Call, g: Builder) -> None:
    if op.output.type not in _DIAGONAL_TYPES:
        detail = f"LiteRT moves {op.output.type.lower()} values as if each had four bytes, and can crash"
        g.warn(rules.KERNEL_FAULT, f"{detail}. The graph moves them rightly", "Cast the operands to float32 or int32.")


@hazard("PRELU", results=["INT16"])
def wide_slopes(op: Call, g: Builder) -> None:
    if op.operand(1).type == "INT16":
        detail = "LiteRT reads its int16 slopes as if they were int8. The graph reads them as they are"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize the slopes to int8.")


@hazard("RFFT2D")
def narrow_transform(op: Call, g: Builder) -> None:
    if op.operand(1).values("the length of the transform")[1] == 1:
        detail = "LiteRT's transform is wrong at a width of 1. The graph gives the true one"
        g.warn(rules.KERNEL_FAULT, detail, "Transpose the input, so that the length of 1 comes first.")


@hazard("SVDF", results=EIGHT_BITS)
def narrow_state(op: Call, g: Builder) -> None:
    if op.operand(4).type == "INT8":
        detail = "LiteRT reads its int8 state as if it were int16. The graph follows TFLite Micro, which does not"
        g.warn(rules.KERNEL_FAULT, detail, "To run the model in LiteRT, quantize the state to int16.")


@hazard(*LSTMS, results=["FLOAT32"])
def linear_lstm(op: Call, g: Builder) -> None:
    if op.options["fused_activation_function"] == "NONE" and op.options.get("kernel_type") != "BASIC":
        detail = "with no activation, LiteRT leaves the cell state out of the output. The graph takes it in"
        g.warn(rules.KERNEL_FAULT, detail, "Give the LSTM an activation, such as tanh.")


@hazard(*LSTMS, "RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN", "SVDF", results=["FLOAT32"])
def recurrent_scales(op: Call, g: Builder) -> None:
    if any(x and x.quantized and x.tensor.is_per_channel for x in op.inputs):
        detail = (
            "its weights have a scale for each channel, and LiteRT's kernel takes such weights for zeros. "
            "The graph applies the scales, so the results differ entirely"
        )
        g.warn(rules.KERNEL_FAULT, detail, "Quantize this operator's weights per tensor.")
