"""Float recurrent cells with operands that LiteRT does not test, and then misreads."""

from __future__ import annotations

from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.hazards import LSTMS, hazard
from tosa_validator.mapping.lstm_positions import FORGET_GATE, NORMS
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions.recurrent import WEIGHT_PLACES, is_diagonal, weights_at


@hazard(*LSTMS, "BIDIRECTIONAL_SEQUENCE_RNN", "SVDF", results=["FLOAT32"])
def one_weight_type(op: Call, g: Builder) -> None:
    places = WEIGHT_PLACES[op.type]
    if len({x.is_float for x in weights_at(op, places)}) > 1:
        detail = "only some of its weights are quantized, and LiteRT reads them all as one type. The graph does not"
        g.warn(rules.KERNEL_FAULT, detail, "Quantize all of this operator's weights, or none.")
    if any(is_diagonal(op, place) and not op.operand(place).is_float for place in places):
        detail = "LiteRT reads its quantized diagonal weights as if they were float32. The graph dequantizes them"
        g.warn(rules.KERNEL_FAULT, detail, "Leave the diagonals in float32.")


@hazard("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", results=["FLOAT32"])
def whole_normalization(op: Call, g: Builder) -> None:
    """The forget gate's coefficients say whether a cell normalizes, but the kernel applies any that it finds."""
    if not op.optional(NORMS[FORGET_GATE]) and any(map(op.optional, NORMS)):
        detail = "LiteRT normalizes only the gates that have coefficients. The graph normalizes none"
        g.warn(rules.KERNEL_FAULT, detail, "Give every gate its coefficients, or none.")
