"""The operands of a full LSTM cell, by name."""

from __future__ import annotations

from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.recurrent.sequences import State
from tosa_validator.mapping.refusals import Invalid

INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE = range(4)
BIDIRECTIONAL_AUXILIARY_INPUT = 39
# Where each group begins within one direction's operands. The cell gate has no peephole.
_WEIGHTS, _RECURRENT, _BIASES, _PROJECTION, _PROJECTION_BIAS, _CELL_OPERANDS = 1, 5, 12, 16, 17, 17
_PEEPHOLES = {INPUT_GATE: 9, FORGET_GATE: 10, OUTPUT_GATE: 11}
_STATES, _NORMS, _BIDIRECTIONAL_STATES = 18, 20, 35


class Gate:
    """`norm` holds the coefficients of layer normalization."""

    def __init__(self, op: Call, index: int, direction: int | None) -> None:
        first = (direction or 0) * _CELL_OPERANDS
        self.index = index
        self.weights = op.operand(first + _WEIGHTS + index)
        self.recurrent = op.operand(first + _RECURRENT + index)
        self.bias = op.operand(first + _BIASES + index)
        self.peephole = op.optional(first + _PEEPHOLES[index]) if index in _PEEPHOLES else None
        self.norm: Operand | None = None
        self.auxiliary: Operand | None = None
        if direction is not None:
            self.auxiliary = op.optional(BIDIRECTIONAL_AUXILIARY_INPUT + 1 + 4 * direction + index)
        elif op.optional(_NORMS + FORGET_GATE):
            self.norm = op.operand(_NORMS + index)


class Cell:
    """`direction` is None unless the operator has two. Without an input gate, it is 1 less the forget gate."""

    def __init__(self, op: Call, batch: int, direction: int | None = None) -> None:
        first = (direction or 0) * _CELL_OPERANDS
        has_input_gate = op.optional(first + _WEIGHTS + INPUT_GATE) is not None
        self.gates = [Gate(op, index, direction) for index in range(INPUT_GATE if has_input_gate else FORGET_GATE, 4)]
        self.projection = op.optional(first + _PROJECTION)
        self.projection_bias = op.optional(first + _PROJECTION_BIAS)
        self.units = self.gates[-1].weights.shape_of_rank(2, "the output gate's weights")[0]
        self.width = self.projection.shape_of_rank(2, "the projection")[0] if self.projection else self.units
        states = _STATES if direction is None else _BIDIRECTIONAL_STATES + 2 * direction
        self.hidden = State(op, states, batch, self.width)
        self.memory = State(op, states + 1, batch, self.units)
        self.clip: float = op.options["cell_clip"]
        self.projection_clip: float = op.options["proj_clip"]
        if min(self.clip, self.projection_clip) < 0:
            raise Invalid(f"its clips are {self.clip:g} and {self.projection_clip:g}, and neither may be negative")

    def store(self) -> None:
        self.hidden.store()
        self.memory.store()
