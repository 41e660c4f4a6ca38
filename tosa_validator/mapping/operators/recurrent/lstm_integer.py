"""The integer LSTM, as LiteRT computes it for int8, and as TFLite Micro does for what only it runs.

Values within a cell are int16s, held as i32. A gate takes Q3.12 and gives Q0.15.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import as_float32
from tosa_validator.mapping.lstm_positions import CELL_GATE, FORGET_GATE, INPUT_GATE, OUTPUT_GATE
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.recurrent.lstm_normalization import layer_normalization
from tosa_validator.mapping.operators.recurrent.lstm_operands import Cell, Gate
from tosa_validator.mapping.operators.recurrent.sequences import Dense, Timeline, vector
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.shared_steps.exponentials import as_nodes, lstm_gate, lstm_gate_table
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_right, shift_right_away
from tosa_validator.mapping.shared_steps.lookups import int16_position, look_up_in
from tosa_validator.mapping.shared_steps.quantized import exponent_of, float32_ratio, scale_of
from tosa_validator.mapping.shared_steps.rescaling import rescale, saturate
from tosa_validator.mapping.shared_steps.sigmoids import logistic_int16, tanh_int16

Function = Callable[[Tensor], Tensor]

GATE_BITS = 3
_GATE_SCALE = 2.0**-12
_ONE = (1 << 15) - 1
# The intermediate tensors are the four gates and the hidden state. With 12, the cell has 8-bit gates.
_HIDDEN_INTERMEDIATE, _INTERMEDIATES_OF_8_BIT_GATES = 4, 12


def integer_lstm(op: Call, g: Builder, cell: Cell, timeline: Timeline) -> Tensor:
    inner = op.source.intermediates
    if len(inner) == _INTERMEDIATES_OF_8_BIT_GATES:
        raise NotMapped("an LSTM with 8-bit gates", "Quantize the model again, with the usual 16-bit gates.")
    if cell.hidden.operand.type != timeline.x.type:
        raise Invalid(f"its input is {timeline.x.type.lower()}, and its state {cell.hidden.operand.type.lower()}")
    is_for_litert = timeline.x.type == "INT8" and len(inner) > _HIDDEN_INTERMEDIATE
    result = timeline.unroll((_LiteRtCell if is_for_litert else _MicroCell)(op, g, cell, timeline).take_step)
    cell.store()
    return result


def gate_function(g: Builder, name: str, bits: int) -> Function:
    """LiteRT's `logistic` or `tanh` of values with `bits` integer bits. All its uses share one table."""
    table = g.computed("i16", (1, 1 << 16, 1), lambda: lstm_gate_table(name, bits))
    return lambda x: g.either(
        lambda: g.cast(look_up_in(g, table, int16_position(g, x)), "i32"), lambda: lstm_gate(as_nodes(g), name, bits, x)
    )


def saturated(g: Builder, x: Tensor) -> Tensor:
    return g.clamp(x, *integer_range("i16"))


class _IntegerCell:
    """The steps that the two runtimes share. They round differently in each of the methods that they define."""

    logistic: Function
    tanh: Function
    tanh_of_memory: Function

    def __init__(self, op: Call, g: Builder, cell: Cell, timeline: Timeline) -> None:
        self.op, self.g, self.cell, self.timeline = op, g, cell, timeline
        self.hidden = cell.hidden.operand
        exponent = exponent_of(cell.memory.operand.scale)
        if exponent is None or not -15 <= exponent <= -9:
            raise Invalid(
                f"its cell state has the scale {cell.memory.operand.scale:g}, not a power of two from 2^-15 to 2^-9",
                "Quantize the model again.",
            )
        self.exponent: int = exponent
        cell.memory.value = g.cast(cell.memory.value, "i32")
        self.prepare()
        self.gates = {gate.index: self.gate(gate) for gate in cell.gates}

    def take_step(self, step: int) -> Tensor:
        g, cell, gates = self.g, self.cell, self.gates
        forget = self.logistic(gates[FORGET_GATE](step))
        admit = self.logistic(gates[INPUT_GATE](step)) if INPUT_GATE in gates else g.subtract_from(_ONE, forget)
        kept = self.shift(g.mul(forget, cell.memory.value), 15)
        added = self.shift(g.mul(admit, self.tanh(gates[CELL_GATE](step))), 30 + self.exponent)
        bound = int(min(cell.clip * 2**-self.exponent, _ONE))
        memory = g.clamp(g.add(kept, added), -bound, bound) if bound else saturated(g, g.add(kept, added))
        cell.memory.value = memory
        cell.hidden.value = self.output(g.mul(self.logistic(gates[OUTPUT_GATE](step)), self.tanh_of_memory(memory)))
        return cell.hidden.value

    def prepare(self) -> None:
        """Choose the three activation functions, and make whatever else the steps share."""
        raise NotImplementedError

    def gate(self, gate: Gate) -> Callable[[int], Tensor]:
        """A function from a step to what the gate's activation is given, from the state as it then is."""
        raise NotImplementedError

    def shift(self, x: Tensor, amount: int) -> Tensor:
        raise NotImplementedError

    def output(self, product: Tensor) -> Tensor:
        """The hidden state, from a Q0.30."""
        raise NotImplementedError


class _MicroCell(_IntegerCell):
    def prepare(self) -> None:
        g, cell = self.g, self.cell
        if cell.projection or any(gate.peephole or gate.norm for gate in cell.gates):
            raise NotMapped("peepholes, a projection or normalization in an LSTM that only TFLite Micro could run")
        self.logistic = lambda x: g.cast(logistic_int16(g, x, _GATE_SCALE), "i32")
        self.tanh = lambda x: g.cast(tanh_int16(g, x, _GATE_SCALE), "i32")
        self.tanh_of_memory = lambda x: g.cast(tanh_int16(g, x, 2.0**self.exponent), "i32")

    def gate(self, gate: Gate) -> Callable[[int], Tensor]:
        g, cell, timeline = self.g, self.cell, self.timeline
        from_inputs = self._connection(timeline.x, gate.weights, gate.bias)(timeline.rows)
        recur = self._connection(self.hidden, gate.recurrent, None)
        return lambda step: saturated(g, g.add(timeline.at(from_inputs, step), recur(cell.hidden.value)))

    def _connection(self, source: Operand, weights: Operand, bias: Operand | None) -> Function:
        g, dense = self.g, Dense(self.g, weights.value, self.cell.units, bias)
        scale = as_float32(source.scale * weights.scale) / _GATE_SCALE
        return lambda x: g.cast(rescale(g, dense(x, source.zero_point), scale, "i16"), "i32")

    def shift(self, x: Tensor, amount: int) -> Tensor:
        return shift_right_away(self.g, shift_right(self.g, x, 1, rounding=True), amount - 1)

    def output(self, product: Tensor) -> Tensor:
        return rescale(self.g, product, 2**-30 / self.hidden.scale, self.hidden.dtype, (0, self.hidden.zero_point))


class _LiteRtCell(_IntegerCell):
    def prepare(self) -> None:
        g, cell = self.g, self.cell
        self.logistic, self.tanh = gate_function(g, "logistic", GATE_BITS), gate_function(g, "tanh", GATE_BITS)
        bits = 15 + self.exponent
        self.tanh_of_memory = self.tanh if bits == GATE_BITS else gate_function(g, "tanh", bits)
        self._shown = self._intermediate(_HIDDEN_INTERMEDIATE)
        if not -128 <= self._shown.zero_point <= 127:
            raise Invalid(f"its hidden state has the zero point {self._shown.zero_point}", "Quantize the model again.")
        self._project = cell.projection and self._projection(cell.projection)

    def _intermediate(self, position: int) -> Result:
        tensor = self.op.source.intermediates[position]
        if tensor.type not in ("INT8", "INT16") or not tensor.scales or not 0 < tensor.scales[0] < inf:
            raise Invalid(f"its intermediate tensor {position} has no scale", "Quantize the model again.")
        return Result(tensor)

    def gate(self, gate: Gate) -> Callable[[int], Tensor]:
        g, cell, timeline, x, hidden = self.g, self.cell, self.timeline, self.timeline.x, self.hidden
        scale = self._intermediate(gate.index).scale if gate.norm else _GATE_SCALE
        sums = Dense(g, gate.weights.value, cell.units, None if gate.norm else gate.bias)(timeline.rows, x.zero_point)
        from_inputs = g.cast(rescale(g, sums, float32_ratio(gate.weights.scale * x.scale, scale), "i16"), "i32")
        recur = Dense(g, gate.recurrent.value, cell.units)
        recurrent_scale = float32_ratio(gate.recurrent.scale * hidden.scale, scale)
        peephole = gate.peephole and self._peephole(gate.peephole, scale)
        normalize = gate.norm and layer_normalization(g, gate.norm, gate.bias, cell.units)

        def total_at(step: int) -> Tensor:
            from_state = rescale(g, recur(cell.hidden.value, hidden.zero_point), recurrent_scale, "i32")
            total = saturated(g, g.add(timeline.at(from_inputs, step), from_state))
            if peephole:
                total = saturated(g, g.add(total, peephole(cell.memory.value)))
            return normalize(total) if normalize else total

        return total_at

    def _peephole(self, weights: Operand, gate_scale: float) -> Function:
        g, cell = self.g, self.cell
        units, width = cell.units, cell.width
        if width > units:
            raise NotMapped("peepholes with a projection that widens, for which LiteRT reads past their weights")
        factors = g.cast(vector(g, weights.value, units), "i32")
        if width < units:
            # The kernel takes the rows that it is given at once to be as wide as the projection, and so misses cells.
            rows = 1 if self.timeline.is_batch_major else self.timeline.batch
            used = g.tile(g.slice_axis(factors, 3, 0, width), (1, 1, 1, rows))
            factors = g.reshape(g.pad_axis(used, 3, 0, rows * (units - width)), (rows, 1, 1, units))
        scale = as_float32(2**self.exponent * weights.scale / gate_scale)
        return lambda memory: rescale(g, g.mul(memory, factors), scale, "i32")

    def shift(self, x: Tensor, amount: int) -> Tensor:
        return shift_right_away(self.g, x, amount)

    def output(self, product: Tensor) -> Tensor:
        g, scale, zero_point = self.g, as_float32(2**-30 / self._shown.scale), self._shown.zero_point
        if not self._project:
            return rescale(g, product, scale, "i8", (0, zero_point))
        # Before a projection, the kernel subtracts the zero point where it would otherwise add it.
        return self._project(saturate(g, rescale(g, product, scale, "i32"), "i8", -zero_point))

    def _projection(self, weights: Operand) -> Function:
        g, cell, shown, hidden = self.g, self.cell, self._shown, self.hidden
        dense = Dense(g, weights.value, cell.width)
        # The negated zero point may be 128, which CONV2D cannot take, so its share of the sums is added apart.
        zero_points = g.full("i8", (1, 1, 1, cell.units), shown.zero_point)
        offset = Dense(g, weights.value, cell.width, cell.projection_bias)(zero_points)
        scale = float32_ratio(weights.scale * shown.scale, hidden.scale)
        bound = int(min(as_float32(cell.projection_clip / scale_of(self.op.output)), 127))

        def project(x: Tensor) -> Tensor:
            projected = rescale(g, g.add(dense(x), offset), scale, "i8", (0, hidden.zero_point))
            return g.clamp(projected, -bound, bound) if bound else projected

        return project
