"""Plain recurrent cells, and SVDF."""

from __future__ import annotations

from collections.abc import Sequence
from operator import truediv

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.recurrent.sequences import (
    Dense,
    State,
    Timeline,
    activate_real,
    both_directions,
    real_dense,
    vector,
)
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.fixed_arithmetic import shift_left, shift_right
from tosa_validator.mapping.shared_steps.products import float_weight
from tosa_validator.mapping.shared_steps.quantized import float32_ratio
from tosa_validator.mapping.shared_steps.rescaling import centre, rescale

# A cell's operands are its weights, its recurrent weights, its bias and its state.
_CELL_OPERANDS = 4
_AUXILIARY_INPUT = 9
# How many 16-bit halves an i32 can sum.
_MAX_HALVES = 1 << 15


@maps("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN")
def rnn(op: Call, g: Builder) -> Tensor:
    """A 1x1 CONV2D and the activation for each step, with the state in a VARIABLE."""
    x = op.operand(0)
    x.shape_of_rank(2 if op.type == "RNN" else 3, "the input")
    return _run(op, g, 0, Timeline(g, x, op.options.get("time_major", True)), None)


@maps("BIDIRECTIONAL_SEQUENCE_RNN")
def bidirectional_rnn(op: Call, g: Builder) -> Sequence[Tensor]:
    """As UNIDIRECTIONAL_SEQUENCE_RNN, once in each direction."""
    auxiliary, weights = op.optional(_AUXILIARY_INPUT), op.optional(_AUXILIARY_INPUT + 1)
    if weights is None and not op.options["time_major"]:
        # Only LiteRT's time-major kernel gives this input to the backward cell.
        auxiliary = None
    return both_directions(op, g, auxiliary, weights is not None, lambda *way: _run(op, g, *way))


def _run(op: Call, g: Builder, direction: int, timeline: Timeline, auxiliary: Operand | None) -> Tensor:
    first = 1 + direction * _CELL_OPERANDS
    weights, recurrent_weights, bias = (op.operand(first + offset) for offset in range(3))
    units, _ = weights.shape_of_rank(2, "the weights")
    from_inputs = real_dense(op, weights, units, bias)(timeline.rows)
    if auxiliary:
        auxiliary_weights = op.operand(_AUXILIARY_INPUT + 1 + direction)
        from_inputs = g.add(from_inputs, real_dense(op, auxiliary_weights, units)(timeline.rows_of(auxiliary)))
    recur = real_dense(op, recurrent_weights, units)
    state = State(op, first + 3, timeline.batch, units)

    def take_step(step: int) -> Tensor:
        total = g.add(timeline.at(from_inputs, step), recur(state.value))
        state.value = activate_real(g, total, op.options["fused_activation_function"])
        return state.value

    result = timeline.unroll(take_step)
    state.store()
    return result


@maps("SVDF")
def svdf(op: Call, g: Builder) -> Tensor:
    """A 1x1 CONV2D into a sliding window in a VARIABLE, then MUL and REDUCE_SUM over time."""
    x, feature_weights, time_weights = op.operands(3)
    batch, _ = x.shape_of_rank(2, "the input")
    filters, memory = time_weights.shape_of_rank(2, "the weights over time")
    rank, bias, output = op.options["rank"], op.optional(3), op.output
    if rank < 1 or filters % rank or not memory:
        raise Invalid(f"weights of the shape {[filters, memory]} do not fit the rank {rank}")
    state = State(op, 4, batch, filters * memory)
    rows = Timeline(g, x, time_major=True).rows
    if x.is_float:
        window = _slide(g, state, real_dense(op, feature_weights, filters)(rows), memory)
        sums = _sum(g, _terms(g, window, float_weight(g, time_weights, "fp32"), rank, bias))
        return activate_real(g, sums, op.options["fused_activation_function"])

    held = state.operand
    # LiteRT works the scales out in double. Only TFLite Micro runs int8 state, and it does so in float.
    ratio = truediv if held.dtype == "i16" else float32_ratio
    features = Dense(g, feature_weights.value, filters)(rows, x.zero_point)
    features = rescale(g, features, ratio(x.scale * feature_weights.scale, held.scale), held.dtype)
    if held.zero_point:
        # TFLite Micro adds it after saturating, so the sum can wrap.
        features = g.cast(centre(g, features, -held.zero_point), held.dtype)
    # CONCAT of int16 would need EXT-INT16.
    state.value = g.cast(state.value, "i32")
    window = centre(g, _slide(g, state, g.cast(features, "i32"), memory), held.zero_point)
    terms = _terms(g, window, g.cast(time_weights.value, "i32"), rank, bias)
    sums = _wrapping_sum(g, terms) if held.dtype == "i16" else _sum(g, terms)
    # The integer kernels leave the activation to the range of the output.
    return rescale(g, sums, ratio(held.scale * time_weights.scale, output.scale), output.dtype, (0, output.zero_point))


def _slide(g: Builder, state: State, features: Tensor, memory: int) -> Tensor:
    """Drop each filter's oldest value and add its newest. The window is [batch, filters, memory]."""
    batch, filters = features.shape[0], features.shape[-1]
    kept = g.slice_axis(g.reshape(state.value, (batch, filters, memory)), 2, 1, memory - 1)
    state.value = g.concat([kept, g.reshape(features, (batch, filters, 1))], 2)
    state.store()
    return state.value


def _terms(g: Builder, window: Tensor, weights: Tensor, rank: int, bias: Operand | None) -> Tensor:
    """What adds up to each result, as [batch, units, terms]."""
    batch, filters, memory = window.shape
    units = filters // rank
    terms = g.reshape(g.mul(window, weights), (batch, units, rank * memory))
    if bias is None:
        return terms
    column = g.reshape(vector(g, bias.value, units), (units, 1))
    return g.concat([terms, g.broadcast_to(column, (batch, units, 1))], 2)


def _sum(g: Builder, terms: Tensor) -> Tensor:
    return g.reshape(g.reduce("REDUCE_SUM", terms, (2,)), terms.shape[:2])


def _wrapping_sum(g: Builder, terms: Tensor) -> Tensor:
    """Products of int16s can overflow a sum. The kernels wrap and TOSA may not, so each half is summed apart."""
    if terms.shape[2] > _MAX_HALVES:
        raise NotMapped(f"a sum of {terms.shape[2]:,} products of int16 values")
    low = _sum(g, g.binary("BITWISE_AND", terms, 0xFFFF))
    high = g.add(_sum(g, shift_right(g, terms, 16)), shift_right(g, low, 16))
    return g.binary("BITWISE_OR", shift_left(g, high, 16), g.binary("BITWISE_AND", low, 0xFFFF))
