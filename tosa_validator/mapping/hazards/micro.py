"""Forms in which TFLite Micro's kernel runs, and gives something other than LiteRT's result or the operator's."""

from __future__ import annotations

from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.calls import Call
from tosa_validator.mapping.kernels.quantized import reach_of

# CUMSUM adds this many bits below each term.
_RUNNING_SUM_BITS = 19
# The operands of an LSTM that TFLite Micro refuses: peepholes, the projection and normalization.
_LSTM_EXTRAS = (9, 10, 11, 16, 17, 20, 21, 22, 23)


def running_sum(op: Call, g: Builder) -> None:
    x = op.operand(0)
    if x.zero_point:
        detail = f"TFLite Micro, which alone runs it, starts each sum at {-x.zero_point} steps. The graph starts at 0"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize the input with a zero point of 0.")
    if x.shape[x.axis(op.operand(1).scalar("the axis"))] * reach_of(x) << _RUNNING_SUM_BITS > 1 << 31:
        detail = "large inputs would take its sums past 32 bits in TFLite Micro, which wraps where the graph does not"
        g.warn(rules.OVERFLOW, detail, "Sum shorter runs.")


def narrow_bias(op: Call, g: Builder) -> None:
    bias = op.optional(3 if op.type == "TRANSPOSE_CONV" else 2)
    if bias and bias.type == "INT32":
        detail = "TFLite Micro reads its int32 bias as if it were int64, and the graph reads it as it is"
        g.warn(rules.KERNEL_FAULT, detail, "To run the model in TFLite Micro, quantize with a 64-bit bias.")


def wide_greater(op: Call, g: Builder) -> None:
    if op.operand(0).type == "INT16":
        detail = "TFLite Micro never sets up its scales for int16, and gives wrong results where LiteRT's are right"
        g.warn(rules.RUNTIMES_DISAGREE, detail)


def relu6(op: Call, g: Builder) -> None:
    """TFLite Micro only clamps the stored integers. Both results are straight lines, so their ends tell."""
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
        g.warn(rules.RUNTIMES_DISAGREE, detail, "Quantize the result as the input is.")


def lstm(op: Call, g: Builder) -> None:
    # Recurrent weights of rank 1 are diagonals, which it refuses too.
    has_extras = len(op.operand(6).shape) == 1 or any(op.optional(position) for position in _LSTM_EXTRAS)
    if has_extras or op.optional(1) is None:
        return
    activation = op.options["fused_activation_function"]
    if op.output.is_float and not op.operand(1).is_float:
        g.warn(rules.RUNTIMES_DISAGREE, "TFLite Micro reads its quantized weights as if they were floats")
    elif activation != "TANH":
        g.warn(rules.RUNTIMES_DISAGREE, f"TFLite Micro's kernel is right only with TANH, and this has {activation}")
