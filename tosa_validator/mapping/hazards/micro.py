"""Forms in which TFLite Micro's kernel runs, and gives something other than LiteRT's result or the operator's."""

from __future__ import annotations

from math import ceil, exp, frexp, tanh

from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.error_bounds import errors_if_off
from tosa_validator.mapping.hazards import EIGHT_BITS, hazard
from tosa_validator.mapping.lstm_positions import FORGET_GATE, HIDDEN_STATE, RECURRENT_WEIGHTS
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.shared_steps.quantized import reach_of
from tosa_validator.mapping.tflite_checks.setup import suits_micro

# CUMSUM adds this many bits below each term.
_RUNNING_SUM_BITS = 19


def warn_of_disagreement(op: Call, g: Builder, detail: str, hint: str | None = None) -> None:
    """Warn that the two runtimes disagree, unless TFLite Micro could not run the model anyway."""
    if suits_micro(op):
        g.warn(rules.RUNTIMES_DISAGREE, detail, hint)


@hazard("CUMSUM", results=EIGHT_BITS)
def running_sum(op: Call, g: Builder) -> None:
    x = op.operand(0)
    if x.zero_point:
        detail = f"TFLite Micro, which alone runs it, starts each sum at {-x.zero_point} steps. The graph starts at 0"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize the input with a zero point of 0.")
    if x.shape[x.axis(op.operand(1).scalar("the axis"))] * reach_of(x) << _RUNNING_SUM_BITS > 1 << 31:
        detail = "large inputs would take its sums past 32 bits in TFLite Micro, which wraps where the graph does not"
        g.warn(rules.OVERFLOW, detail, "Sum shorter runs.")


@hazard("DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", results=["INT16"])
def narrow_bias(op: Call, g: Builder) -> None:
    bias = op.optional(3 if op.type == "TRANSPOSE_CONV" else 2)
    if bias and bias.type == "INT32":
        detail = "TFLite Micro reads its int32 bias as if it were int64, and the graph reads it as it is"
        g.warn(rules.KERNEL_FAULT, detail, "To run the model in TFLite Micro, quantize with a 64-bit bias.")


@hazard("FULLY_CONNECTED", results=["INT16"])
def dense_rounding(op: Call, g: Builder) -> None:
    """TFLite Micro scales int16 sums by a short multiplier, or rounds them twice. LiteRT scales in floating point."""
    if g.rounding != "double" and op.operand(0).dtype == "i16" and errors_if_off(op, g, 1) is None:
        detail = (
            "TFLite Micro scales its int16 sums less precisely than LiteRT, by a step that later layers can enlarge"
        )
        warn_of_disagreement(op, g, detail, "For a graph that follows TFLite Micro, pass --rounding double.")


@hazard("GREATER")
def wide_greater(op: Call, g: Builder) -> None:
    if op.operand(0).type == "INT16":
        detail = "TFLite Micro never sets up its scales for int16, and gives wrong results where LiteRT's are right"
        warn_of_disagreement(op, g, detail)


@hazard("RELU6", results=["INT8", "INT16"])
def relu6(op: Call, g: Builder) -> None:
    """TFLite Micro only clamps the stored integers. Both runtimes' results are lines, so their ends bound the gap."""
    x, output = op.operand(0), op.output
    if not (x.scale > 0 and output.scale > 0):
        return
    most = integer_range(x.dtype)[1]
    top = min(most - x.zero_point, 6 / x.scale)
    # LiteRT's line bends where the result saturates.
    bend = min(top, (most - output.zero_point) * output.scale / x.scale)
    gap = max(
        abs(x.zero_point + steps - min(output.zero_point + steps * x.scale / output.scale, most))
        for steps in (0, bend, top)
    )
    if round(gap) > 1:
        detail = f"TFLite Micro ignores its result's quantization, and is up to {round(gap):,} steps from LiteRT"
        warn_of_disagreement(op, g, detail, "Quantize the result as the input is.")


@hazard("LOGISTIC", "TANH", results=["INT8"])
def sigmoid(op: Call, g: Builder) -> None:
    """TFLite Micro saturates from some whole number of steps on, which at a coarse scale is too soon."""
    scale = op.operand(0).scale
    start = 15 // 2.0 ** frexp(scale)[1] * scale * (2 if op.type == "TANH" else 1)
    if scale > 1 and (gap := round(256 / (1 + exp(start)))) > 1:
        warn_of_disagreement(
            op, g, f"at the input scale {scale:.3g}, TFLite Micro saturates up to {gap} steps too soon"
        )


@hazard("LOGISTIC", results=["INT8"])
def fixed_logistic(op: Call, g: Builder) -> None:
    if abs(op.output.scale * 256 - 1) > 1 / 256 and op.output.zero_point == -128:
        detail = f"TFLite Micro takes its result's scale for 1/256. The graph goes by {op.output.scale:g}, as stated"
        g.warn(rules.KERNEL_FAULT, detail, "Give the result the scale 1/256.")


@hazard("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", results=["INT16"])
def symmetric_convolution(op: Call, g: Builder) -> None:
    if op.operand(2 if op.type == "TRANSPOSE_CONV" else 0).zero_point or op.output.zero_point:
        detail = "TFLite Micro ignores the zero points of its int16 operands. The graph does not"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize int16 tensors with a zero point of 0.")


@hazard("TANH", results=["INT8"])
def fixed_tanh(op: Call, g: Builder) -> None:
    """TFLite Micro takes the result to have the scale 1/128 and the zero point 0. LiteRT reads what it has."""
    x, output = op.operand(0), op.output
    if not output.scale or (output.scale, output.zero_point) == (1 / 128, 0):
        return
    least, most = integer_range(x.dtype)
    gap = 0.0
    for stored in range(least, most + 1):
        real = tanh((stored - x.zero_point) * x.scale)
        in_litert = min(max(real / output.scale + output.zero_point, least), most)
        gap = max(gap, abs(in_litert - min(real * 128, most)))
    if gap > 1:
        detail = f"TFLite Micro ignores its result's quantization, and is up to {ceil(gap)} steps from LiteRT"
        warn_of_disagreement(op, g, detail, "Give the result the scale 1/128 and the zero point 0.")


@hazard("UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(op: Call, g: Builder) -> None:
    activation = op.options["fused_activation_function"]
    # It refuses recurrent weights of rank 1, which are diagonals.
    if activation != "TANH" and len(op.operand(RECURRENT_WEIGHTS[FORGET_GATE]).shape) == 2:
        warn_of_disagreement(op, g, f"TFLite Micro's kernel is right only with TANH, and this has {activation}")


@hazard("UNIDIRECTIONAL_SEQUENCE_LSTM", results=["INT8"])
def hidden_state(op: Call, g: Builder) -> None:
    """TFLite Micro writes the hidden state as the state tensor is quantized, and LiteRT as its intermediate is."""
    state = op.operand(HIDDEN_STATE)
    for hidden in op.source.intermediates[4:5]:
        if hidden.scales and state.scale:
            gap = abs(hidden.scales[0] / state.scale - 1) * 128 + abs(hidden.zero_points[0] - state.zero_point)
            if gap > 1:
                detail = "its output state, which TFLite Micro goes by, is not quantized as LiteRT's intermediate is"
                warn_of_disagreement(op, g, detail, "Quantize the model again.")
