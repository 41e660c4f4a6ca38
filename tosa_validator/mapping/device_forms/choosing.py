"""Picks an operator's form for a device.

The usual mapping always runs first, so the forms here are given only valid operands. Each gives None where it does
not apply. None of them knows a device's limits: it is built, and kept if the device takes its nodes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.calls import Call
from tosa_validator.mapping.device_forms import activations, arithmetic, reductions, resizing, softmax, windows

Form = Callable[[Call, Builder], Tensor | None]

# Within a step of TFLite for 8 bits and a few for 16, and several times cheaper than any exact form.
CLOSE: dict[str, tuple[Form, ...]] = {
    "ADD": (arithmetic.int16_sum_in_one_step,),
    "LOGISTIC": (activations.sigmoid_by_table,),
    "SOFTMAX": (softmax.by_division, softmax.by_table_of_reciprocals),
    "SUB": (arithmetic.int16_sum_in_one_step,),
    "TANH": (activations.sigmoid_by_table,),
}
# Exact, and cheaper than the usual form.
CHEAPER: dict[str, tuple[Form, ...]] = {
    "ABS": (arithmetic.absolute,),
    "ADD": (arithmetic.sum_in_one_step,),
    "LEAKY_RELU": (activations.leaky_relu_by_maximum, activations.leaky_relu_by_halves),
    "MAXIMUM": (arithmetic.extreme,),
    "MEAN": (reductions.by_convolution,),
    "MINIMUM": (arithmetic.extreme,),
    "MUL": (arithmetic.product,),
    "PRELU": (activations.prelu_by_halves,),
    "SUB": (arithmetic.sum_in_one_step,),
    "SUM": (reductions.by_convolution,),
}
# Exact, and only for a device that refuses the usual form.
INSTEAD: dict[str, tuple[Form, ...]] = {
    "ARG_MAX": (reductions.search_in_rows,),
    "ARG_MIN": (reductions.search_in_rows,),
    "AVERAGE_POOL_2D": (windows.with_shorter_strides, windows.average_by_convolution),
    "CONV_2D": (windows.with_shorter_strides,),
    "DEPTHWISE_CONV_2D": (windows.with_shorter_strides,),
    "MAX_POOL_2D": (windows.with_shorter_strides,),
    "RESIZE_BILINEAR": (resizing.bilinear_by_convolution,),
    "RESIZE_NEAREST_NEIGHBOR": (resizing.nearest_by_repeating,),
    "TRANSPOSE_CONV": (windows.transposed_with_unit_strides,),
}


def best_form(op: Call, g: Builder, usual: Tensor, first_node: int) -> Tensor:
    """`usual` is the result of the nodes from `first_node` on. They go if another form is better."""
    if not any(op.type in forms for forms in (CLOSE, CHEAPER, INSTEAD)) or usual.data is not None:
        return usual
    if any(0 in x.shape for x in op.inputs if x) or op.output.dtype not in ("i8", "i16", "i32"):
        return usual
    nodes = g.nodes[first_node:]
    close = CLOSE.get(op.type, ()) if g.device.close else ()
    forms = close + CHEAPER.get(op.type, ()) if g.device.fast else ()
    if not forms and g.device.takes(nodes):
        return usual
    for form in (forms or CHEAPER.get(op.type, ())) + INSTEAD.get(op.type, ()):
        if result := g.attempt(partial(form, op, g)):
            g.withdraw(set(nodes))
            if form in close:
                _warn(op, g)
            return result
    return usual


def _warn(op: Call, g: Builder) -> None:
    steps = "a step" if op.output.dtype == "i8" or op.type in ("ADD", "SUB") else "a few steps"
    detail = f"{op.output.type.lower()} {op.type} takes a quicker form here and later, which may differ by {steps}"
    g.warn(rules.CLOSE_FORM, detail)
