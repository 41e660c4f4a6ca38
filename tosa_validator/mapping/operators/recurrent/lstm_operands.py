"""The operands of a full LSTM cell, by name."""

from __future__ import annotations

from tosa_validator.mapping import lstm_positions as at
from tosa_validator.mapping.lstm_positions import FORGET_GATE, INPUT_GATE
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.recurrent.sequences import State
from tosa_validator.mapping.refusals import Invalid


class Gate:
    """`norm` holds the coefficients of layer normalization."""

    def __init__(self, op: Call, index: int, direction: int | None) -> None:
        first = (direction or 0) * at.BACKWARD
        self.index = index
        self.weights = op.operand(first + at.WEIGHTS[index])
        self.recurrent = op.operand(first + at.RECURRENT_WEIGHTS[index])
        self.bias = op.operand(first + at.BIASES[index])
        self.peephole = op.optional(first + at.PEEPHOLES[index]) if index in at.PEEPHOLES else None
        self.norm: Operand | None = None
        self.auxiliary: Operand | None = None
        if direction is not None:
            self.auxiliary = op.optional(at.AUXILIARY_WEIGHTS[direction][index])
        elif op.optional(at.NORMS[FORGET_GATE]):
            self.norm = op.operand(at.NORMS[index])


class Cell:
    """`direction` is None unless the operator has two. Without an input gate, it is 1 less the forget gate."""

    def __init__(self, op: Call, batch: int, direction: int | None = None) -> None:
        first = (direction or 0) * at.BACKWARD
        has_input_gate = op.optional(first + at.WEIGHTS[INPUT_GATE]) is not None
        self.gates = [Gate(op, index, direction) for index in range(INPUT_GATE if has_input_gate else FORGET_GATE, 4)]
        self.projection = op.optional(first + at.PROJECTION)
        self.projection_bias = op.optional(first + at.PROJECTION_BIAS)
        self.units = self.gates[-1].weights.shape_of_rank(2, "the output gate's weights")[0]
        self.width = self.projection.shape_of_rank(2, "the projection")[0] if self.projection else self.units
        hidden, memory = (at.HIDDEN_STATE, at.CELL_STATE) if direction is None else at.BIDIRECTIONAL_STATES[direction]
        self.hidden = State(op, hidden, batch, self.width)
        self.memory = State(op, memory, batch, self.units)
        self.clip: float = op.options["cell_clip"]
        self.projection_clip: float = op.options["proj_clip"]
        if min(self.clip, self.projection_clip) < 0:
            raise Invalid(f"its clips are {self.clip:g} and {self.projection_clip:g}, and neither may be negative")

    def store(self) -> None:
        self.hidden.store()
        self.memory.store()
