"""LSTM cells, unrolled over time. This file has the floating-point form."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.lstm_positions import (
    AUXILIARY_INPUT,
    AUXILIARY_WEIGHTS,
    CELL_GATE,
    FORGET_GATE,
    INPUT_GATE,
    OUTPUT_GATE,
)
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.recurrent.lstm_basic import basic_lstm
from tosa_validator.mapping.operators.recurrent.lstm_integer import integer_lstm
from tosa_validator.mapping.operators.recurrent.lstm_operands import Cell, Gate
from tosa_validator.mapping.operators.recurrent.sequences import (
    Timeline,
    activate_real,
    both_directions,
    real_dense,
    vector,
)
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.products import float_weight

_VARIANCE_FLOOR = 1e-8


@maps("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(op: Call, g: Builder) -> Tensor | Sequence[Tensor]:
    """1x1 CONV2Ds and gates for each step, with the state in VARIABLEs. Integer gates GATHER from a table."""
    if op.options.get("kernel_type") == "BASIC":
        return basic_lstm(op, g)
    timeline = Timeline(g, op.operand(0), op.options.get("time_major", True))
    cell = Cell(op, timeline.batch)
    if timeline.x.is_float:
        return _run(op, g, cell, timeline, None)
    return integer_lstm(op, g, cell, timeline)


@maps("BIDIRECTIONAL_SEQUENCE_LSTM")
def bidirectional_lstm(op: Call, g: Builder) -> Sequence[Tensor]:
    """As UNIDIRECTIONAL_SEQUENCE_LSTM, once in each direction."""

    def run(direction: int, timeline: Timeline, auxiliary: Operand | None) -> Tensor:
        return _run(op, g, Cell(op, timeline.batch, direction), timeline, auxiliary)

    forget_weights = op.optional(AUXILIARY_WEIGHTS[0][FORGET_GATE])
    return both_directions(op, g, op.optional(AUXILIARY_INPUT), forget_weights is not None, run)


def _run(op: Call, g: Builder, cell: Cell, timeline: Timeline, auxiliary: Operand | None) -> Tensor:
    activation, hidden, memory = op.options["fused_activation_function"], cell.hidden, cell.memory
    auxiliary_rows = timeline.rows_of(auxiliary) if auxiliary else None
    gates = {gate.index: _gate(op, g, cell, gate, timeline, auxiliary_rows) for gate in cell.gates}
    project = cell.projection and real_dense(op, cell.projection, cell.width, cell.projection_bias)

    def take_step(step: int) -> Tensor:
        forget = g.unary("SIGMOID", gates[FORGET_GATE](step))
        admit = g.unary("SIGMOID", gates[INPUT_GATE](step)) if INPUT_GATE in gates else g.subtract_from(1, forget)
        candidate = activate_real(g, gates[CELL_GATE](step), activation)
        memory.value = _clip(g, g.add(g.mul(forget, memory.value), g.mul(admit, candidate)), cell.clip)
        shown = g.mul(g.unary("SIGMOID", gates[OUTPUT_GATE](step)), activate_real(g, memory.value, activation))
        hidden.value = _clip(g, project(shown), cell.projection_clip) if project else shown
        return hidden.value

    result = timeline.unroll(take_step)
    cell.store()
    return result


def _gate(
    op: Call, g: Builder, cell: Cell, gate: Gate, timeline: Timeline, auxiliary_rows: Tensor | None
) -> Callable[[int], Tensor]:
    """A function from a step to what the gate's activation is given, from the state as it then is."""
    units = cell.units
    from_inputs = real_dense(op, gate.weights, units, None if gate.norm else gate.bias)(timeline.rows)
    if auxiliary_rows and gate.auxiliary:
        from_inputs = g.add(from_inputs, real_dense(op, gate.auxiliary, units)(auxiliary_rows))
    recur = _recurrence(op, g, gate.recurrent, cell)
    peephole = gate.peephole and vector(g, float_weight(g, gate.peephole, "fp32"), units)
    norm, bias = gate.norm and vector(g, gate.norm.value, units), vector(g, gate.bias.value, units)

    def total_at(step: int) -> Tensor:
        total = g.add(timeline.at(from_inputs, step), recur(cell.hidden.value))
        if peephole:
            total = g.add(total, g.mul(cell.memory.value, peephole))
        return g.add(g.mul(_normalize(g, total), norm), bias) if norm else total

    return total_at


def _recurrence(op: Call, g: Builder, weights: Operand, cell: Cell) -> Callable[[Tensor], Tensor]:
    if len(weights.shape) != 1 or cell.width != cell.units:
        return real_dense(op, weights, cell.units)
    diagonal = vector(g, float_weight(g, weights, "fp32"), cell.units)
    return lambda hidden: g.mul(hidden, diagonal)


def _normalize(g: Builder, x: Tensor) -> Tensor:
    def mean(values: Tensor) -> Tensor:
        return g.mul(g.reduce("REDUCE_SUM", values, (3,)), 1 / x.shape[3])

    centred = g.sub(x, mean(x))
    return g.mul(centred, g.unary("RSQRT", g.add(mean(g.mul(centred, centred)), _VARIANCE_FLOOR)))


def _clip(g: Builder, x: Tensor, bound: float) -> Tensor:
    return g.clamp(x, -bound, bound) if bound > 0 else x
