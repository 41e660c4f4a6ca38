"""The basic LSTM kernel: one step, with one matrix for all the gates. Its last two results are its scratch space."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.recurrent.lstm_integer import GATE_BITS, gate_function, saturated
from tosa_validator.mapping.operators.recurrent.sequences import Dense, State, Timeline
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right, shift_right_away
from tosa_validator.mapping.shared_steps.quantized import exponent_of, scale_of
from tosa_validator.mapping.shared_steps.rescaling import fixed_point, rescale, saturate

_MEMORY_BITS = 4


def basic_lstm(op: Call, g: Builder) -> list[Tensor]:
    if (len(op.inputs), len(op.outputs)) != (5, 4):
        raise Invalid("the basic kernel takes 5 operands and gives 4 results", "Convert the model again.")
    x, previous, weights, bias = op.operands(4)
    batch, units = x.shape_of_rank(2, "the input")[0], previous.shape_of_rank(2, "the previous output")[1]
    hidden, memory = State(op, 1, batch, units), State(op, 4, batch, units)
    joined = g.concat([Timeline(g, x, time_major=True).rows, hidden.value], 3)
    totals = Dense(g, weights.value, 4 * units, bias)(joined, 0, weights.zero_point)
    if not x.is_float:
        if exponent_of(op.outputs[1].scale) != _MEMORY_BITS - 15:
            raise Invalid(f"its state has the scale {op.outputs[1].scale:g}, not 2^-11", "Quantize the model again.")
        totals = _to_gate_scale(g, totals, scale_of(bias) * 2 ** (15 - GATE_BITS))
    gates = [g.slice_axis(totals, 3, gate * units, units) for gate in range(4)]
    hidden.value, memory.value = (_real_step if x.is_float else _integer_step)(g, gates, memory.value)
    hidden.store()
    memory.store()
    return [g.reshape(each, (batch, each.shape[3])) for each in (hidden.value, memory.value, joined, totals)]


def _to_gate_scale(g: Builder, sums: Tensor, scale: float) -> Tensor:
    """This kernel multiplies with ruy, which rounds twice, but unlike the other kernels takes every half up."""
    multiplier, shift = fixed_point(scale)
    if shift <= 31:
        return rescale(g, sums, scale, "i16")
    return saturate(g, shift_right(g, g.mul(sums, multiplier, 31), shift - 31, rounding=True), "i16")


def _real_step(g: Builder, gates: Sequence[Tensor], memory: Tensor) -> tuple[Tensor, Tensor]:
    admit, candidate, forget, show = map(g.unary, ("SIGMOID", "TANH", "SIGMOID", "SIGMOID"), gates)
    memory = g.add(g.mul(admit, candidate), g.mul(forget, memory))
    return g.mul(show, g.unary("TANH", memory)), memory


def _integer_step(g: Builder, gates: Sequence[Tensor], memory: Tensor) -> tuple[Tensor, Tensor]:
    logistic, tanh = gate_function(g, "logistic", GATE_BITS), gate_function(g, "tanh", GATE_BITS)
    admit, candidate, forget, show = logistic(gates[0]), tanh(gates[1]), logistic(gates[2]), logistic(gates[3])
    added = shift_right_away(g, g.mul(admit, candidate, 15), _MEMORY_BITS)
    memory = saturated(g, g.add(added, g.mul(forget, g.cast(memory, "i32"), 15)))
    shown = g.mul(show, tanh(saturated(g, g.mul(memory, 1 << (_MEMORY_BITS - GATE_BITS)))), 15)
    return saturate(g, shift_right_away(g, shown, 8), "i8"), g.cast(memory, "i16")
