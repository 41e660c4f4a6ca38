"""CUMSUM and REDUCE_PROD, which TOSA must mostly do in steps."""

from __future__ import annotations

from math import prod

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.reduction.reductions import Reduction, all_or_any
from tosa_validator.mapping.refusals import NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.shared_steps.conversions import as_integer, from_integer
from tosa_validator.mapping.shared_steps.fixed_arithmetic import wrapping_product
from tosa_validator.mapping.shared_steps.quantized import is_quantized, reach_of, scale_of, to_output
from tosa_validator.mapping.shared_steps.rescaling import centre, fixed_point_16, saturate
from tosa_validator.mapping.shared_steps.windows import delayed, trailing_sums


@maps("CUMSUM")
def cumulative_sum(op: Call, g: Builder) -> Tensor:
    """PAD, SLICE and ADD, once for each doubling of the axis's length."""
    x, output = op.operand(0), op.output
    axis = x.axis(op.operand(1).scalar("the axis"))
    length, backwards = x.shape[axis], op.options["reverse"]
    terms = centre(g, x.value, x.zero_point) if is_quantized(x) else x.value
    if backwards:
        terms = g.reverse(terms, axis)
    if op.options["exclusive"]:
        terms = delayed(g, terms, axis, 1)
    sums = trailing_sums(g, terms, axis, 1 << max(length - 1, 0).bit_length())
    if backwards:
        sums = g.reverse(sums, axis)
    return to_output(g, sums, x.scale / scale_of(output), length * reach_of(x), output) if is_quantized(x) else sums


@maps("REDUCE_PROD")
def product(op: Call, g: Builder) -> Tensor:
    """REDUCE_PRODUCT along each axis. Integers take SLICEs and MULs, one for each factor if they are quantized."""
    reduction, output = Reduction(op), op.output
    x = reduction.x
    if x.dtype == "bool":
        return all_or_any(op, g)
    if x.is_float or not reduction.count:
        return reduction.apply(g, "REDUCE_PRODUCT", x.value, 1)
    if is_quantized(x):
        result = _quantized_product(g, _in_rows(g, reduction, centre(g, x.value, x.zero_point)), x.scale, output)
    else:
        result = from_integer(g, wrapping_product(g, _in_rows(g, reduction, as_integer(g, x))), output)
    return g.reshape(result, reduction.shape)


def _in_rows(g: Builder, reduction: Reduction, value: Tensor) -> Tensor:
    """A row of factors for each result."""
    kept = [axis for axis in range(len(value.shape)) if axis not in reduction.axes]
    return g.reshape(g.transpose(value, kept + reduction.axes), (prod(reduction.shape), reduction.count))


def _quantized_product(g: Builder, rows: Tensor, scale: float, output: Result) -> Tensor:
    """The kernel scales and rounds after each factor, by the same share of the whole scale."""
    count = rows.shape[1]
    if count > limits.MAX_UNROLLED_STEPS:
        raise NotMapped(f"a quantized product of {count} factors", "Take the product in floating point.")
    multiplier, shift = fixed_point_16(scale / scale_of(output) ** (1 / count))
    scaled = g.mul(rows, multiplier)
    result = g.slice_axis(rows, 1, 0, 1)
    for at in range(1, count):
        result = g.mul(result, g.slice_axis(scaled, 1, at, 1), shift)
    return saturate(g, g.mul(result, multiplier, shift), output.dtype, output.zero_point)
