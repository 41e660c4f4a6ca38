"""Conditions on the operands of recurrent cells."""

from __future__ import annotations

from collections.abc import Iterable
from math import prod

from tosa_validator.mapping.lstm_positions import (
    AUXILIARY_WEIGHTS,
    BACKWARD,
    BIASES,
    CELL_WEIGHTS,
    FORGET_GATE,
    INPUT_GATE,
    NORMS,
    OUTPUT_GATE,
    PEEPHOLES,
    PROJECTION,
    PROJECTION_BIAS,
    RECURRENT_WEIGHTS,
    WEIGHTS,
    backward,
    both_ways,
)
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, MICRO, Conditions, Test
from tosa_validator.mapping.tflite_checks.conditions.operand_shapes import rank, stored
from tosa_validator.mapping.tflite_checks.conditions.weights import has_bias

conditions = Conditions(need_shapes=True)

_SEQUENCE_LSTM, _TWO_WAY_LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM"
_INPUT_GATE = (WEIGHTS[INPUT_GATE], RECURRENT_WEIGHTS[INPUT_GATE], BIASES[INPUT_GATE])
_MATRICES = (*WEIGHTS, *RECURRENT_WEIGHTS)
_PEEPHOLES = tuple(PEEPHOLES.values())
_VECTORS = (*_PEEPHOLES, *BIASES, PROJECTION_BIAS)
_SVDF_BIAS_TOLERANCE = 1e-5

WEIGHT_PLACES = {
    "SVDF": (1, 2),
    "BIDIRECTIONAL_SEQUENCE_RNN": (1, 2, 5, 6, 10, 11),
    "LSTM": CELL_WEIGHTS,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": CELL_WEIGHTS,
    "BIDIRECTIONAL_SEQUENCE_LSTM": (*both_ways(*CELL_WEIGHTS), *AUXILIARY_WEIGHTS[0], *AUXILIARY_WEIGHTS[1]),
}


def _if_full(test: Test) -> Test:
    """Skips the test for an LSTM with the basic kernel, whose operands are others."""
    return lambda op: None if op.options.get("kernel_type") == "BASIC" else test(op)


def _parts_are_whole(offset: int = 0) -> Test:
    def test(op: Call) -> str | None:
        given = {place for place in range(1, BACKWARD + 1) if op.optional(offset + place)}
        peepholes = _PEEPHOLES if _INPUT_GATE[0] in given else _PEEPHOLES[1:]
        for part, places in ("input gate", _INPUT_GATE), ("peepholes", peepholes):
            if 0 < len(given.intersection(places)) < len(places):
                return f"it has only some of the operands of its {part}"
        weights, bias = (place in given for place in (PROJECTION, PROJECTION_BIAS))
        return "it has a projection's bias without its weights" if bias and not weights else None

    return test


def _one_weight_type(*places: int) -> Test:
    """The weights at these places must have one type. The kernel does not look at the types of the others."""

    def test(op: Call) -> str | None:
        types = sorted({x.type.lower() for x in weights_at(op, places)})
        return f"its weights mix {' and '.join(types)}" if op.output.is_float and len(types) > 1 else None

    return test


def weights_at(op: Call, places: Iterable[int]) -> list[Operand]:
    """The weights that are given at these places, without diagonals, which are float32 whatever the others are."""
    return [x for place in places if (x := op.optional(place)) and not is_diagonal(op, place)]


def is_diagonal(op: Call, place: int) -> bool:
    x = op.optional(place) if op.type == "UNIDIRECTIONAL_SEQUENCE_LSTM" and place in RECURRENT_WEIGHTS else None
    return x is not None and len(x.shape) == 1


def _integer_weights_are_stored(op: Call) -> str | None:
    """The kernel adds the rows of integer weights to the biases as it is set up, unless it normalizes."""
    biases = () if op.optional(NORMS[-1]) else BIASES
    return stored(*_MATRICES, PROJECTION, PROJECTION_BIAS, *biases)(op) if op.output.quantized else None


def _lists_every_input(count: int) -> Test:
    return lambda op: None if len(op.inputs) == count else f"it lists {len(op.inputs)} inputs, not {count}"


def _state_is_by_batch(*places: int) -> Test:
    def test(op: Call) -> str | None:
        batch = op.operand(0).shape[1 if op.options.get("time_major") else 0]
        for shape in (op.operand(place).shape for place in places):
            if len(shape) != 2 or shape[0] != batch:
                return f"its state has the shape {list(shape)}, not one row for each of a batch of {batch}"
        return None

    return test


def _bias_is_by_unit(*places: int) -> Test:
    def test(op: Call) -> str | None:
        for bias in filter(None, map(op.optional, places)):
            if bias.shape[:1] != (prod(bias.shape),):
                return f"its bias has the shape {list(bias.shape)}, whose first dimension is not the number of units"
        return None

    return test


conditions.add("rnn-state-shape", "RNN UNIDIRECTIONAL_SEQUENCE_RNN SVDF", BOTH, _state_is_by_batch(4))
conditions.add("bidirectional-rnn-state-shape", "BIDIRECTIONAL_SEQUENCE_RNN", LITERT, _state_is_by_batch(4, 8))
conditions.add("sequence-rnn-bias-rank", "UNIDIRECTIONAL_SEQUENCE_RNN", LITERT, rank((3,), 1))
conditions.add("rnn-bias-shape", "RNN SVDF", BOTH, _bias_is_by_unit(3))
conditions.add("bidirectional-rnn-bias-shape", "BIDIRECTIONAL_SEQUENCE_RNN", LITERT, _bias_is_by_unit(3, 7))
conditions.add("svdf-has-bias", "SVDF", MICRO, has_bias(3))


@conditions.define("svdf-bias-scale", "SVDF", MICRO, result_type="INT8")
def _bias_has_the_scale_of_the_sums(op: Call) -> str | None:
    bias, wanted = op.optional(3), op.operand(2).scale * op.operand(4).scale
    if bias is None:
        return None
    is_near = abs(bias.scale - wanted) < _SVDF_BIAS_TOLERANCE
    return None if is_near else f"its bias has the scale {bias.scale:g}, not {wanted:g}, that of the sums"


conditions.add("lstm-matrix-rank", "LSTM", LITERT, _if_full(rank((0, *_MATRICES), 2)))
conditions.add("lstm-vector-rank", "LSTM", LITERT, _if_full(rank((*_VECTORS, *NORMS), 1)))
conditions.add("rnn-weight-types", "RNN UNIDIRECTIONAL_SEQUENCE_RNN", LITERT, _one_weight_type(1, 2))
conditions.add(
    "lstm-weight-types",
    "LSTM",
    LITERT,
    _if_full(_one_weight_type(*WEIGHTS[:OUTPUT_GATE], *RECURRENT_WEIGHTS[:OUTPUT_GATE], *_PEEPHOLES, PROJECTION)),
)
conditions.add(
    "sequence-lstm-weight-types",
    _SEQUENCE_LSTM,
    LITERT,
    _one_weight_type(WEIGHTS[FORGET_GATE], *RECURRENT_WEIGHTS, *_PEEPHOLES),
)
conditions.add(
    "sequence-lstm-output-gate-types",
    _SEQUENCE_LSTM,
    LITERT,
    _one_weight_type(WEIGHTS[OUTPUT_GATE], RECURRENT_WEIGHTS[OUTPUT_GATE]),
)
conditions.add("forward-lstm-weight-types", _TWO_WAY_LSTM, LITERT, _one_weight_type(*CELL_WEIGHTS))
conditions.add("backward-lstm-weight-types", _TWO_WAY_LSTM, LITERT, _one_weight_type(*backward(*CELL_WEIGHTS)))
conditions.add("lstm-whole-parts", f"LSTM {_SEQUENCE_LSTM} {_TWO_WAY_LSTM}", LITERT, _if_full(_parts_are_whole()))
conditions.add("backward-lstm-whole-parts", _TWO_WAY_LSTM, LITERT, _parts_are_whole(BACKWARD))
conditions.add("lstm-constant-weights", f"LSTM {_SEQUENCE_LSTM}", LITERT, _if_full(_integer_weights_are_stored))
conditions.add("sequence-lstm-vector-rank", _SEQUENCE_LSTM, BOTH, rank((*_VECTORS, *NORMS), 1))
conditions.add("sequence-lstm-input-rank", _SEQUENCE_LSTM, BOTH, rank((0,), 3))
conditions.add("sequence-lstm-input-count", _SEQUENCE_LSTM, MICRO, _lists_every_input(24))
conditions.add("bidirectional-rnn-input-count", "BIDIRECTIONAL_SEQUENCE_RNN", LITERT, _lists_every_input(12))
conditions.add("bidirectional-lstm-input-count", _TWO_WAY_LSTM, LITERT, _lists_every_input(48))
conditions.add("bidirectional-lstm-matrix-rank", _TWO_WAY_LSTM, LITERT, rank(both_ways(*_MATRICES), 2))
conditions.add("bidirectional-lstm-vector-rank", _TWO_WAY_LSTM, LITERT, rank(both_ways(*_VECTORS), 1))
