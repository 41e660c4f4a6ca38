"""Picks an operator's form for a device.

The usual mapping always runs first, so the forms here are given only valid operands. Each gives None where it does
not apply. None of them knows a device's limits: it is built, and kept if the device takes its nodes.
Each is named by its module and its function, so that a check loads only those that it tries.
"""

from __future__ import annotations

from functools import partial
from importlib import import_module

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.device_forms.closeness import errors_with
from tosa_validator.mapping.operator_call import Call

# Several times cheaper than any exact form. With each go the most steps by which it differs from TFLite.
CLOSE: dict[str, tuple[int, tuple[str, ...]]] = {
    "ADD": (1, ("arithmetic.int16_sum_in_one_step",)),
    "LEAKY_RELU": (1, ("activations.leaky_relu_by_table",)),
    "LOGISTIC": (3, ("activations.sigmoid_by_table",)),
    "RESIZE_BILINEAR": (1, ("resizing.bilinear_rounded_up",)),
    "SOFTMAX": (1, ("softmax.by_division", "softmax.by_table_of_reciprocals")),
    "SUB": (1, ("arithmetic.int16_sum_in_one_step",)),
    "TANH": (5, ("activations.sigmoid_by_table",)),
}
# Exact, and cheaper than the usual form or safer for a compiler.
CHEAPER: dict[str, tuple[str, ...]] = {
    "ABS": ("arithmetic.absolute",),
    "ADD": ("arithmetic.sum_in_one_step",),
    "CONV_2D": ("filters.with_short_dilations", "filters.over_patches"),
    "DEPTHWISE_CONV_2D": ("filters.with_short_dilations",),
    "FULLY_CONNECTED": ("matrix.with_bias_apart",),
    "LEAKY_RELU": ("activations.leaky_relu_by_maximum", "activations.leaky_relu_by_halves"),
    "MAXIMUM": ("arithmetic.extreme",),
    "MEAN": ("reductions.by_convolution",),
    "MINIMUM": ("arithmetic.extreme",),
    "MUL": ("arithmetic.product",),
    "PRELU": ("activations.prelu_by_maximum", "activations.prelu_by_halves"),
    "RESIZE_BILINEAR": (
        "resizing.bilinear_by_pooling",
        "resizing.bilinear_by_convolution",
        "resizing.bilinear_with_a_shift",
    ),
    "SUB": ("arithmetic.sum_in_one_step",),
    "SUM": ("reductions.by_convolution",),
    "TRANSPOSE_CONV": ("transposed.by_phases",),
}
# Exact, and only for a device that refuses the usual form.
INSTEAD: dict[str, tuple[str, ...]] = {
    "ARG_MAX": ("reductions.search_in_rows",),
    "ARG_MIN": ("reductions.search_in_rows",),
    "AVERAGE_POOL_2D": ("windows.with_shorter_strides", "windows.average_by_convolution"),
    "CONV_2D": ("windows.with_shorter_strides", "filters.with_spare_taps", "filters.undilated"),
    "DEPTHWISE_CONV_2D": ("windows.with_shorter_strides", "filters.undilated", "filters.with_repeated_channels"),
    "FULLY_CONNECTED": ("matrix.by_matmul",),
    "MAX_POOL_2D": ("windows.with_shorter_strides",),
    "RESIZE_NEAREST_NEIGHBOR": ("resizing.nearest_by_repeating",),
    "TRANSPOSE": ("moving.transpose_in_few_axes",),
}


def best_form(op: Call, g: Builder, usual: Tensor, first_node: int) -> Tensor:
    """`usual` is the result of the nodes from `first_node` on. They go if another form is better."""
    if not any(op.type in forms for forms in (CLOSE, CHEAPER, INSTEAD)) or usual.data is not None:
        return usual
    if any(0 in x.shape for x in op.inputs if x) or usual.dtype not in ("i8", "i16", "i32"):
        return usual
    nodes = g.nodes[first_node:]
    result = _close_form(op, g) if g.device.close and op.type in CLOSE else None
    if result is None and g.device.fast:
        result = _first_taken(op, g, CHEAPER.get(op.type, ()))
    untried = (() if g.device.fast else CHEAPER.get(op.type, ())) + INSTEAD.get(op.type, ())
    if result is None and untried and not g.device.takes(nodes):
        result = _first_taken(op, g, untried)
    if result is not None:
        g.withdraw(set(nodes))
    return result or usual


def _first_taken(op: Call, g: Builder, forms: tuple[str, ...]) -> Tensor | None:
    return g.first_taken(partial(_build, form, op, g) for form in forms)


def _build(form: str, op: Call, g: Builder) -> Tensor | None:
    module, function = form.split(".")
    result: Tensor | None = getattr(import_module(f"{__package__}.{module}"), function)(op, g)
    return result


def _close_form(op: Call, g: Builder) -> Tensor | None:
    steps, forms = CLOSE[op.type]
    errors = errors_with(op, steps)
    result = _first_taken(op, g, forms) if errors else None
    if errors and result:
        op.walk.errors = errors
        most = in_steps(steps)
        g.warn(rules.CLOSE_FORM, f"{op.type} takes a quicker form, whose results may differ from TFLite's by {most}")
    return result


def in_steps(most: int) -> str:
    return "a step" if most == 1 else f"up to {most} steps"
