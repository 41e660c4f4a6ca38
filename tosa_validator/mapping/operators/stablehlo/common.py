"""What the mappings of StableHLO's operators share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import registry
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.refusals import Invalid, NotMapped
from tosa_validator.mapping.shared_steps.conversions import as_integer, from_integer

Combine = Callable[[Sequence[Tensor], Sequence[Tensor]], list[Tensor]]

_NARROW_INTEGERS = ("i8", "i16")
# What a body may hold, with or without STABLEHLO_ before it. These treat a whole tensor as they do a scalar.
_ELEMENTWISE = frozenset({
    "ABS", "ADD", "AND", "CAST", "CLAMP", "COMPARE", "CONVERT", "EQUAL", "GREATER", "GREATER_EQUAL", "LESS",
    "LESS_EQUAL", "LOGICAL_AND", "LOGICAL_NOT", "LOGICAL_OR", "MAXIMUM", "MINIMUM", "MUL", "MULTIPLY", "NEG", "NEGATE",
    "NOT_EQUAL", "OR", "SELECT", "SELECT_V2", "SUB", "SUBTRACT",
})  # fmt: skip


def as_builtin(builtin: str, op: Call, values: Sequence[Tensor] = (), **options: Any) -> Tensor:
    """Map an operator as the builtin that does the same, with `values`, if given, in place of its operands'."""
    mapping = registry.find(builtin)
    if mapping is None:
        raise NotMapped(builtin)
    replaced: list[Operand | None] = [Operand(x.tensor, value) for x, value in zip(op.operands(), values, strict=False)]
    call = Call(op.source, replaced or op.inputs, op.walk)
    call.type, call.options = builtin, {"fused_activation_function": "NONE", **options}
    result = mapping.function(call, op.walk.g)
    return result if isinstance(result, Tensor) else result[0]


def check_unquantized(op: Call) -> None:
    if any(tensor.quantized for tensor in (*op.operands(), *op.outputs)):
        raise NotMapped("quantized StableHLO", "Convert the model to TFLite's own operators.")


def check_quantized_alike(tensors: Sequence[Result]) -> None:
    """Refuse tensors that are not all quantized in one way, for an operator that moves, picks or compares them."""
    if len({(tuple(each.tensor.scales), each.zero_point) for each in tensors if each.type != "BOOL"}) > 1:
        raise NotMapped("StableHLO with several quantizations", "Convert the model to TFLite's own operators.")


def number_of(g: Builder, x: Operand) -> Tensor:
    """The numbers that an operand stores, in a type that TOSA has arithmetic for."""
    return as_integer(g, x) if x.dtype in _NARROW_INTEGERS else x.value


def stored_as(g: Builder, x: Tensor, result: Result) -> Tensor:
    """Undo `number_of`. Integers wrap."""
    return from_integer(g, x, result) if result.dtype in _NARROW_INTEGERS else x


def stated_shape(result: Result) -> tuple[int, ...]:
    """The shape that the file gives a result, for an operator whose definition includes that shape."""
    if result.tensor.signature is not None:
        raise NotMapped("a StableHLO result of unknown shape", "Export the model with fixed shapes.")
    return result.tensor.shape


def per_axis(op: Call, option: str, count: int, default: int | None = None, least: int | None = None) -> Sequence[int]:
    """An option that has `count` values, none below `least`. If it has a `default`, it may be left out."""
    values: Sequence[int] = op.options[option] or (() if default is None else (default,) * count)
    if len(values) != count:
        raise Invalid(f"its {option} has {len(values)} values, but must have {count}")
    if least is not None and min(values, default=least) < least:
        raise Invalid(f"its {option} is {list(values)}, but none may be below {least}")
    return values


def other_axes(axes: Sequence[int], rank: int) -> list[int]:
    """The axes of a rank that are not among `axes`, which must be distinct and in range."""
    others = [axis for axis in range(rank) if axis not in axes]
    if len(axes) + len(others) != rank:
        raise Invalid(f"{list(axes[: rank + 1])} are not distinct axes of a tensor of rank {rank}")
    return others


def untranspose(g: Builder, x: Tensor, places: Sequence[int]) -> Tensor:
    """Move each axis of `x` to its place."""
    if other_axes(places, len(x.shape)):
        raise Invalid(f"{list(places)} is not an order of the axes of {list(x.shape)}")
    return g.transpose(x, sorted(range(len(places)), key=places.__getitem__))


def pad_or_crop(
    g: Builder, x: Tensor, low: Sequence[int], high: Sequence[int], steps: Sequence[int], value: Tensor | float
) -> Tensor:
    """Set the elements `steps` apart, then pad each edge, or crop it by a negative amount."""
    for axis, step in enumerate(steps):
        x = g.spread(x, axis, step, value)
    edges = list(zip(low, high, strict=True))
    sizes = [size + before + after for size, (before, after) in zip(x.shape, edges, strict=True)]
    padded = g.pad(x, [(max(before, 0), max(after, 0)) for before, after in edges], value)
    return g.slice(padded, [max(-before, 0) for before in low], sizes)


def body_of(op: Call, option: str) -> Combine:
    """A subgraph that combines two lists of scalars, as a function on whole tensors."""
    walk, context, index = op.walk, op.walk.context, op.options[option]
    for operator in context.model.subgraphs[index].operators:
        if operator.type.removeprefix("STABLEHLO_") not in _ELEMENTWISE:
            raise NotMapped(f"a body that holds {operator.type}")

    def combine(first: Sequence[Tensor], second: Sequence[Tensor]) -> list[Tensor]:
        were_stored, context.shapes_are_stored = context.shapes_are_stored, False
        try:
            results = walk.inline(index, [*first, *second])
        finally:
            context.shapes_are_stored = were_stored
        return [walk.g.broadcast_to(result, second[0].shape) for result in results]

    return combine
