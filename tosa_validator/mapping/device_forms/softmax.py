"""8-bit SOFTMAX in 16 bits, which stays within a step of TFLite's and takes a few passes instead of thirty."""

from __future__ import annotations

from collections.abc import Callable
from math import exp

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.device_forms.choosing import close_form
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.shared_steps.lookups import interpolate_by_table
from tosa_validator.mapping.shared_steps.rescaling import narrow, rescale, widen

_ONE = 32767
# Each exponential is off by up to half of its last bit. Over more classes, that could add up to a whole step.
_MOST_CLASSES = 200
# A longer stretch of the reciprocal would bend too much between a table's entries.
_MOST_CLASSES_BY_TABLE = 16


@close_form("SOFTMAX", steps=1)
def by_division(op: Call, g: Builder) -> Tensor | None:
    def reciprocal(total: Tensor) -> Tensor:
        return narrow(g, g.binary("INTDIV", g.like(total, _ONE * _ONE), total), "i16")

    return _softmax(op, g, reciprocal) if op.operand(0).shape[-1] <= _MOST_CLASSES else None


@close_form("SOFTMAX", steps=1)
def by_table_of_reciprocals(op: Call, g: Builder) -> Tensor | None:
    classes = op.operand(0).shape[-1]
    divisor = max(1 << (classes - 1).bit_length(), 2)

    def reciprocal(total: Tensor) -> Tensor | None:
        entries = [round(_ONE * _ONE / max((at - 256) * 128 * divisor, _ONE)) for at in range(513)]
        return interpolate_by_table(g, rescale(g, total, 1 / divisor, "i16", once=True), entries)

    return _softmax(op, g, reciprocal) if classes <= _MOST_CLASSES_BY_TABLE else None


def _softmax(op: Call, g: Builder, reciprocal: Callable[[Tensor], Tensor | None]) -> Tensor | None:
    x, last = op.operand(0), (len(op.operand(0).shape) - 1,)
    step = op.options["beta"] * x.scale
    if (x.dtype, op.output.dtype) != ("i8", "i8") or step <= 0:
        return None
    below = g.sub(widen(g, x.value), widen(g, g.reduce("REDUCE_MAX", x.value, last)))
    entries = [round(_ONE * exp(min(at - 256, 0) * step)) for at in range(513)]
    exponentials = interpolate_by_table(g, rescale(g, below, 128, "i16"), entries)
    share = exponentials and reciprocal(g.reduce("REDUCE_SUM", widen(g, exponentials), last))
    if exponentials is None or share is None:
        return None
    return rescale(g, g.mul(exponentials, share), 256 / (_ONE * _ONE), "i8", (0, -128), once=True)
