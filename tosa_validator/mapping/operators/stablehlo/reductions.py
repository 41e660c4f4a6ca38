"""StableHLO's reductions. A body is applied to whole tensors, a logarithmic number of times."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.int64_narrowing import widened
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.stablehlo.common import (
    Combine,
    body_of,
    number_of,
    other_axes,
    pad_or_crop,
    per_axis,
    stored_as,
)
from tosa_validator.mapping.operators.stablehlo.elementwise import combine
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.registry import maps

_WINDOW_FUNCTIONS = {
    "ADD": "STABLEHLO_ADD",
    "MUL": "STABLEHLO_MULTIPLY",
    "MINIMUM": "STABLEHLO_MINIMUM",
    "MAXIMUM": "STABLEHLO_MAXIMUM",
    "ALL": "STABLEHLO_AND",
    "ANY": "STABLEHLO_OR",
}


@maps("STABLEHLO_REDUCE")
def reduce(op: Call, g: Builder) -> list[Tensor]:
    """A tree of its body, which must be elementwise."""
    values, initial = _inputs_and_initial_values(op, g)
    body, shape, axes = body_of(op, "body_subgraph_index"), values[0].shape, op.options["dimensions"] or ()
    kept = other_axes(axes, len(shape))
    kept_shape = [shape[axis] for axis in kept]
    count, width = prod(shape[axis] for axis in axes), prod(kept_shape)
    rows = [g.reshape(g.transpose(x, [*sorted(axes), *kept]), (count, width)) for x in values]
    # Rows are combined with their neighbours. An odd one out waits here, before those that were left out earlier.
    left_out = []
    while count:
        if count % 2:
            left_out.append([g.slice_axis(x, 0, count - 1, 1) for x in rows])
        count //= 2
        if count:
            pairs = [g.reshape(g.slice_axis(x, 0, 0, 2 * count), (count, 2 * width)) for x in rows]
            rows = body(*([g.slice_axis(x, 1, start, width) for x in pairs] for start in (0, width)))
    results = [g.broadcast_to(value, (1, width)) for value in initial]
    for row in reversed(left_out):
        results = body(results, row)
    return [g.reshape(result, kept_shape) for result in results]


@maps("STABLEHLO_REDUCE_WINDOW")
def stablehlo_reduce_window(op: Call, g: Builder) -> list[Tensor]:
    """PAD, then its body on shifted SLICEs. The body must be elementwise."""
    values, initial = _inputs_and_initial_values(op, g)
    rank = len(values[0].shape)
    padding = per_axis(op, "padding", 2 * rank, default=0)
    steps, strides, dilations = (
        per_axis(op, option, rank, default=1, least=1)
        for option in ("base_dilations", "window_strides", "window_dilations")
    )
    padded = [pad_or_crop(g, x, padding[::2], padding[1::2], steps, v) for x, v in zip(values, initial, strict=True)]
    sizes = per_axis(op, "window_dimensions", rank, least=1)
    return _windows(g, body_of(op, "body_subgraph_index"), padded, initial, (sizes, strides, dilations))


@maps("REDUCE_WINDOW", narrow=True)
def reduce_window(op: Call, g: Builder) -> Tensor:
    """Its function on shifted SLICEs."""
    x, initial, *window = op.operands(5)
    initial.check_count("the initial value", 1)
    sizes, strides, dilations = (operand.per_axis("the window", len(x.shape)) for operand in window)
    function = _WINDOW_FUNCTIONS.get(op.options["reduce_function"])
    if function is None or (function in ("STABLEHLO_AND", "STABLEHLO_OR") and x.type != "BOOL"):
        raise Invalid(f"its function, {op.options['reduce_function']}, is not one for {x.type.lower()} values")
    if min((*sizes, *strides, *dilations), default=1) < 1:
        raise Invalid("the sizes, strides and dilations of its window must be at least 1")
    numbers = [number_of(g, x), g.reshape(number_of(g, initial), ())]
    if x.type == "INT64":
        numbers = [widened(g, each) for each in numbers]
    [result] = _windows(
        g, lambda a, b: [combine(g, function, a[0], b[0])], numbers[:1], numbers[1:], (sizes, strides, dilations)
    )
    return stored_as(g, result, op.output)


def _inputs_and_initial_values(op: Call, g: Builder) -> tuple[list[Tensor], list[Tensor]]:
    operands, count = op.operands(), len(op.outputs)
    values, initial = operands[:count], operands[count:]
    if not 0 < count == len(initial) or any(x.shape != values[0].shape for x in values):
        raise Invalid("it needs an input and an initial value for each result, and inputs of one shape")
    return [x.value for x in values], [g.reshape(x.value, ()) for x in initial]


def _windows(
    g: Builder, body: Combine, values: list[Tensor], initial: Sequence[Tensor], window: tuple[Sequence[int], ...]
) -> list[Tensor]:
    """Reduce each window, one axis after another."""
    sizes, strides, dilations = window
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations, strict=True)]
    starts = [
        range(0, whole - span + 1, step) for whole, span, step in zip(values[0].shape, spans, strides, strict=True)
    ]
    shape = tuple(map(len, starts))
    if 0 in shape:
        return [g.const(x.dtype, shape, ()) for x in values]
    for axis, size in enumerate(sizes):
        values = _runs(g, body, values, axis, size, dilations[axis])
        positions = [starts[axis] if at == axis else range(whole) for at, whole in enumerate(values[0].shape)]
        values = [g.take(x, positions) for x in values]
    return body([g.broadcast_to(value, shape) for value in initial], values)


def _runs(g: Builder, body: Combine, values: list[Tensor], axis: int, size: int, dilation: int) -> list[Tensor]:
    """From each position along an axis, the reduction of `size` values that are `dilation` apart."""
    if size == 1:
        return values
    if size % 2:
        first, second, offset = _runs(g, body, values, axis, size - 1, dilation), values, size - 1
    else:
        offset = size // 2
        first = second = _runs(g, body, values, axis, offset, dilation)
    count = values[0].shape[axis] - (size - 1) * dilation
    return body(
        [g.slice_axis(x, axis, 0, count) for x in first],
        [g.slice_axis(x, axis, offset * dilation, count) for x in second],
    )
