"""MEAN, SUM, and the reductions that TOSA has an operator for."""

from __future__ import annotations

from math import nan, prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.building.emitter import finite_range
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.quantized import (
    is_quantized,
    reach_of,
    requantize,
    scale_of,
    scale_to,
    to_output,
)
from tosa_validator.mapping.shared_steps.rescaling import LONGEST_SHIFT, centre, fixed_point


class Reduction:
    """An operand, the `axes` that go, how many values each result is made from, and the result's shape."""

    def __init__(self, op: Call) -> None:
        self.x = x = op.operand(0)
        named = set(op.operand(1).values("the list of axes"))
        # A scalar ignores them.
        self.axes = sorted({x.axis(axis) for axis in named}) if x.shape else []
        self.count = prod(x.shape[axis] for axis in self.axes)
        if op.options["keep_dims"]:
            self.shape = tuple(1 if axis in self.axes else size for axis, size in enumerate(x.shape))
        else:
            self.shape = tuple(size for axis, size in enumerate(x.shape) if axis not in self.axes)

    def apply(self, g: Builder, name: str, value: Tensor, of_nothing: float = 0, **modes: str) -> Tensor:
        if not self.count:
            return g.full(value.dtype, self.shape, of_nothing)
        return g.reshape(g.reduce(name, value, self.axes, **modes), self.shape)

    def sum(self, g: Builder, value: Tensor) -> Tensor:
        return self.apply(g, "REDUCE_SUM", value)

    def mean_from(self, g: Builder, sums: Tensor, output: Result) -> Tensor:
        """The quantized mean, from the `sums` of the values less their zero point."""
        multiplier, shift = fixed_point(self.x.scale / scale_of(output))
        extra = min(self.count.bit_length() - 1, 32, LONGEST_SHIFT - shift)
        factor = (multiplier << extra) // self.count, shift + extra
        return scale_to(g, sums, factor, self.count * reach_of(self.x), output.dtype, (0, output.zero_point))

    def total_from(self, g: Builder, sums: Tensor, output: Result) -> Tensor:
        scale = self.x.scale / scale_of(output) if self.x.quantized else 1.0
        return to_output(g, sums, scale, self.count * reach_of(self.x), output)


@maps("MEAN", narrow=True)
def mean(op: Call, g: Builder) -> Tensor:
    """REDUCE_SUM along each axis, then MUL, RESCALE or INTDIV."""
    reduction, output = Reduction(op), op.output
    x, count = reduction.x, reduction.count
    if x.is_float:
        return g.cast(g.mul(reduction.sum(g, g.cast(x.value, "fp32")), 1 / count if count else nan), x.dtype)
    if not count:
        return reduction.sum(g, x.value)
    if not is_quantized(x):
        return _integer_mean(g, reduction)
    return reduction.mean_from(g, reduction.sum(g, centre(g, x.value, x.zero_point)), output)


def _integer_mean(g: Builder, reduction: Reduction) -> Tensor:
    """TFLite sums in 64 bits. Here each value is divided first, so that the sum fits, and remainders are carried."""
    x, count = reduction.x.value, reduction.count
    if count > integer_range(x.dtype)[1]:
        raise NotMapped(f"an integer mean of {count} values", "Take the mean in floating point.")

    def divided(value: Tensor) -> tuple[Tensor, Tensor]:
        quotient = g.binary("INTDIV", value, count)
        return quotient, g.sub(value, g.mul(quotient, count))

    quotients, remainders = divided(x)
    carry, remainder = divided(reduction.sum(g, remainders))
    whole = g.add(reduction.sum(g, quotients), carry)
    # A remainder of the other sign brings the mean one nearer to zero.
    direction = g.clamp(remainder, -1, 1)
    return g.select(g.binary("EQUAL", g.add(g.clamp(whole, -1, 1), direction), 0), g.add(whole, direction), whole)


@maps("SUM")
def total(op: Call, g: Builder) -> Tensor:
    """REDUCE_SUM along each axis, then RESCALE if it is quantized."""
    reduction, output = Reduction(op), op.output
    x = reduction.x
    if x.dtype == "bool":
        return all_or_any(op, g)
    if x.dtype not in ("i8", "i16"):
        return reduction.sum(g, x.value)
    return reduction.total_from(g, reduction.sum(g, centre(g, x.value, x.zero_point)), output)


@maps("REDUCE_MAX", "REDUCE_MIN", narrow=True)
def extreme(op: Call, g: Builder) -> Tensor:
    """REDUCE_MAX or REDUCE_MIN along each axis."""
    reduction, output = Reduction(op), op.output
    x = reduction.x
    if x.dtype == "bool":
        return all_or_any(op, g)
    least, most = finite_range(output.dtype)
    value = x.value if reduction.count else g.cast(x.value, output.dtype)
    # The kernels pass over a NaN.
    modes = {"nan_mode": "IGNORE"} if x.is_float else {}
    result = reduction.apply(g, op.type, value, least if op.type == "REDUCE_MAX" else most, **modes)
    if is_quantized(x) and output.quantized:
        return requantize(g, result, x, output)
    return result


@maps("REDUCE_ALL", "REDUCE_ANY")
def all_or_any(op: Call, g: Builder) -> Tensor:
    """REDUCE_ALL or REDUCE_ANY along each axis."""
    reduction = Reduction(op)
    is_all = op.type in ("REDUCE_ALL", "REDUCE_MIN", "REDUCE_PROD")
    return reduction.apply(g, "REDUCE_ALL" if is_all else "REDUCE_ANY", reduction.x.value, is_all)
