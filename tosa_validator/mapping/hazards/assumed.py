"""Forms in which a kernel takes something for granted without testing it, and so gives wrong results."""

from __future__ import annotations

from tosa_validator.core import limits
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.hazards import QUANTIZED, hazard
from tosa_validator.mapping.hazards.micro import warn_of_disagreement
from tosa_validator.mapping.operator_call import Call

# C widens a smaller integer to this before it shifts.
_SHIFTED_BITS = 32


@hazard("REDUCE_PROD", "SUM", results=QUANTIZED)
def one_scale(op: Call, g: Builder) -> None:
    """LiteRT assumes one scale on each side. Only REDUCE_PROD also has a kernel for unquantized small integers."""
    counts = {len(x.tensor.scales) for x in (op.operand(0), op.output)}
    if counts != {1} and (op.type == "SUM" or counts != {0}):
        detail = (
            f"LiteRT's {op.output.type.lower()} kernel gives wrong results without one scale on its input and output"
        )
        g.warn(rules.KERNEL_FAULT, detail, "Quantize both per tensor, or cast the input to int32.")


@hazard("EMBEDDING_LOOKUP", results=["FLOAT32"])
def half_table(op: Call, g: Builder) -> None:
    if op.operand(1).type == "FLOAT16":
        detail = "LiteRT reads its float16 table as if it were quantized, and gives zeros. The graph converts the rows"
        g.warn(rules.KERNEL_FAULT, detail, "Put DEQUANTIZE before the lookup, or CAST after it.")


@hazard("DEPTHWISE_CONV_2D", results=["FLOAT32"])
def scale_for_each_channel(op: Call, g: Builder) -> None:
    weights = op.operand(1)
    if weights.quantized and len(weights.tensor.scales) < weights.shape[3]:
        detail = "its weights have one scale, and LiteRT reads one for each channel. The graph applies that one to all"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize this operator's weights per channel.")


@hazard("GELU", results=["INT16"])
def symmetric_table(op: Call, g: Builder) -> None:
    if abs(op.output.zero_point) > 1:
        detail = f"LiteRT's int16 table leaves out its output's zero point, {op.output.zero_point}. The graph does not"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize int16 tensors with a zero point of 0.")


@hazard("BATCH_MATMUL", results=["INT32"])
def raw_products(op: Call, g: Builder) -> None:
    if any(x.zero_point for x in op.operands(2)):
        detail = "for an int32 result, LiteRT ignores the zero points of its operands. The graph subtracts them"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize the operands with a zero point of 0.")


@hazard("STABLEHLO_SHIFT_LEFT")
def one_shape(op: Call, g: Builder) -> None:
    if op.operand(0).shape != op.operand(1).shape:
        detail = "its operands differ in shape, and LiteRT does not broadcast them as the graph does"
        g.warn(rules.KERNEL_FAULT, detail, "Broadcast them first.")


@hazard("STABLEHLO_SHIFT_LEFT")
def shift_in_range(op: Call, g: Builder) -> None:
    amounts = op.operand(1).value.data
    if amounts and amounts.count <= limits.MAX_VALUES_READ and set(amounts.values()) <= set(range(_SHIFTED_BITS)):
        return
    detail = f"for an amount outside 0 to {_SHIFTED_BITS - 1}, LiteRT shifts by its low bits where the graph gives 0"
    g.warn(rules.KERNEL_FAULT, detail, "This matters only if such an amount can occur.")


@hazard("SPACE_TO_BATCH_ND", results=["INT8"])
def zero_padding(op: Call, g: Builder) -> None:
    if abs(op.output.zero_point) > 1 and any(op.operand(2).values("the padding")):
        detail = f"TFLite Micro pads with 0, and LiteRT with the zero point, {op.output.zero_point}"
        warn_of_disagreement(op, g, detail, "Pad with PAD first, or give the convolution a dilation.")


@hazard("PAD", "PADV2", results=["INT16"])
def int16_padding(op: Call, g: Builder) -> None:
    if op.output.zero_point and not any(op.inputs[2:]):
        detail = "its output has a zero point, with which LiteRT pads, and TFLite Micro pads int16 with 0"
        warn_of_disagreement(op, g, detail, "Quantize int16 with a zero point of 0.")


@hazard("ADD", results=["INT32"])
def plain_sum(op: Call, g: Builder) -> None:
    activation = op.options["fused_activation_function"]
    if activation.startswith("RELU"):
        detail = f"TFLite Micro's int32 kernel leaves out the fused {activation}"
        warn_of_disagreement(op, g, detail, "Follow a plain ADD with MAXIMUM and MINIMUM.")


@hazard("UNIDIRECTIONAL_SEQUENCE_LSTM", results=QUANTIZED)
def symmetric_weights(op: Call, g: Builder) -> None:
    if any(x and x.zero_point for x in op.inputs[1:9]):
        detail = "its weights have a zero point, which TFLite Micro subtracts and LiteRT ignores"
        warn_of_disagreement(op, g, detail, "Quantize the weights with a zero point of 0.")
