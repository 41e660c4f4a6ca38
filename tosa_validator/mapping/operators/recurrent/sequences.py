"""What the recurrent operators share: unrolling over time, weights, and state.

Within a cell every tensor is [rows, 1, 1, width], as CONV2D takes it, so that a step needs no RESHAPE.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.shared_steps.products import float_weight, hybrid_input, pointwise
from tosa_validator.mapping.shared_steps.rescaling import ACTIVATION_RANGES

_SHORTEN = "Run the sequence in shorter pieces. The state carries over."


class Timeline:
    """An input of [batch, depth], or a sequence of them, and the order in which its steps are taken."""

    def __init__(self, g: Builder, x: Operand, time_major: bool, backwards: bool = False) -> None:
        if len(x.shape) not in (2, 3) or 0 in x.shape:
            raise Invalid(f"its input has the shape {list(x.shape)}, which is not a batch of steps")
        self.g = g
        self.x = x
        self.is_batch_major = len(x.shape) == 3 and not time_major
        self.steps, self.batch = (x.shape[1], x.shape[0]) if self.is_batch_major else (prod(x.shape[:-2]), x.shape[-2])
        if self.steps > limits.MAX_UNROLLED_STEPS:
            raise NotMapped(f"a sequence of {self.steps:,} steps (at most {limits.MAX_UNROLLED_STEPS:,})", _SHORTEN)
        self._backwards = backwards
        self.rows = self.rows_of(x)

    def rows_of(self, x: Operand) -> Tensor:
        """The batch of each step in turn, for the input or a sequence that goes with it."""
        if x.shape[:-1] != self.x.shape[:-1]:
            raise Invalid(f"the sequences {list(self.x.shape)} and {list(x.shape)} differ in length or batch")
        value = self.g.transpose(x.value, (1, 0, 2)) if self.is_batch_major else x.value
        return self.g.reshape(value, (self.steps * self.batch, 1, 1, x.shape[-1]))

    def at(self, rows: Tensor, step: int) -> Tensor:
        return self.g.slice_axis(rows, 0, step * self.batch, self.batch)

    def unroll(self, take_step: Callable[[int], Tensor]) -> Tensor:
        """The results of all the steps, laid out as the input is."""
        g, order = self.g, -1 if self._backwards else 1
        first, *others = range(self.steps)[::order]
        budget = g.nodes_left
        results = [take_step(first)]
        if (needed := (budget - g.nodes_left) * self.steps) > budget:
            raise NotMapped(f"a sequence that unrolls to {needed:,} TOSA operators", _SHORTEN)
        results += map(take_step, others)
        rows = g.concat(results[::order], 0)
        if self.is_batch_major:
            return g.transpose(g.reshape(rows, (self.steps, self.batch, rows.shape[-1])), (1, 0, 2))
        return g.reshape(rows, (*self.x.shape[:-1], rows.shape[-1]))


class State:
    """An operand that the operator updates in place."""

    def __init__(self, op: Call, position: int, batch: int, width: int) -> None:
        self.operand = operand = op.operand(position)
        if prod(operand.shape) != batch * width:
            raise Invalid(
                f"its state has the shape {list(operand.shape)}, but a batch of {batch} needs {[batch, width]}",
                "Check the model at the batch size that its state was made for, or convert it again with this one.",
            )
        self._walk = walk = op.walk
        self.value = walk.g.reshape(operand.value, (batch, 1, 1, width))

    def store(self) -> None:
        g, operand = self._walk.g, self.operand
        self._walk.update(operand.tensor, g.reshape(g.cast(self.value, operand.dtype), operand.shape))


class Dense:
    """A matrix of [units, depth] and perhaps a bias, made once and applied at any number of steps."""

    def __init__(self, g: Builder, weight: Tensor, units: int, bias: Operand | None = None) -> None:
        if len(weight.shape) != 2 or weight.shape[0] != units or 0 in weight.shape:
            raise Invalid(f"weights of the shape {list(weight.shape)} do not fit {units} units")
        self.g = g
        self._weight = g.reshape(weight, (units, 1, 1, weight.shape[1]))
        self._bias = g.reshape(vector(g, bias.value, units), (units,)) if bias else None

    def __call__(self, x: Tensor, zero_point: int = 0, weight_zero: int = 0) -> Tensor:
        units, _, _, depth = self._weight.shape
        if x.shape[-1] != depth:
            raise Invalid(f"weights of the shape {[units, depth]} do not fit {x.shape[-1]} features")
        return pointwise(self.g, x, self._weight, self._bias, (zero_point, weight_zero))


def vector(g: Builder, x: Tensor, units: int) -> Tensor:
    """A value for each unit, in the shape that broadcasts over a batch."""
    if prod(x.shape) != units:
        raise Invalid(f"an operand of the shape {list(x.shape)} does not fit {units} units")
    return g.reshape(x, (1, 1, 1, units))


def real_dense(op: Call, weights: Operand, units: int, bias: Operand | None = None) -> Callable[[Tensor], Tensor]:
    """A `Dense` in floating point. With quantized weights, its input is first rounded as the hybrid kernels do."""
    g, asymmetric = op.walk.g, op.options["asymmetric_quantize_inputs"]
    dense = Dense(g, float_weight(g, weights, "fp32"), units, bias)
    return lambda x: dense(hybrid_input(g, x, weights, (3,), asymmetric))


def activate_real(g: Builder, x: Tensor, activation: str) -> Tensor:
    if activation == "TANH":
        return g.unary("TANH", x)
    if activation not in ACTIVATION_RANGES:
        raise NotMapped(f"the activation {activation}")
    return g.clamp(x, *ACTIVATION_RANGES[activation])


def both_directions(
    op: Call,
    g: Builder,
    auxiliary: Operand | None,
    has_auxiliary_weights: bool,
    run: Callable[[int, Timeline, Operand | None], Tensor],
) -> Sequence[Tensor]:
    """The results of a bidirectional operator. `run` takes 0 for the forward cell and 1 for the backward one."""
    x = backward_input = op.operand(0)
    x.shape_of_rank(3, "the input")
    if auxiliary and not has_auxiliary_weights:
        backward_input, auxiliary = auxiliary, None
    time_major = op.options["time_major"]
    forward = run(0, Timeline(g, x, time_major), auxiliary)
    backward = run(1, Timeline(g, backward_input, time_major, backwards=True), auxiliary)
    return [g.concat([forward, backward], 2)] if op.options["merge_outputs"] else [forward, backward]
