"""Conditions on options, and on constants that stand for options."""

from __future__ import annotations

from itertools import pairwise

from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, MICRO, Conditions, Test

conditions = Conditions()


def _option(name: str, *allowed: object) -> Test:
    def test(op: Call) -> str | None:
        value = op.options[name]
        return None if value in allowed else f"its option {name} is {value}, not {' or '.join(map(str, allowed))}"

    return test


conditions.add("l2-norm-activation", "L2_NORMALIZATION", BOTH, _option("fused_activation_function", "NONE"))
conditions.add("svdf-activation", "SVDF", LITERT, _option("fused_activation_function", "RELU"), result_type="INT8")


@conditions.define("slice-index-types", "SLICE", LITERT)
def _one_index_type(op: Call) -> str | None:
    first, second = op.operand(1).type.lower(), op.operand(2).type.lower()
    return None if first == second else f"its start is {first}, but its size is {second}"


conditions.add("arg-output-type", "ARG_MAX ARG_MIN", LITERT, _option("output_type", "INT32", "INT64"))
conditions.add("shape-output-type", "SHAPE", LITERT, _option("out_type", "INT32", "INT64"))
conditions.add("fake-quant-range", "FAKE_QUANT", LITERT, _option("narrow_range", False))


@conditions.define("reverse-has-axis", "REVERSE_V2", BOTH)
def _has_an_axis(op: Call) -> str | None:
    return "its list of axes is empty" if 0 in op.operand(1).shape else None


@conditions.define("reverse-adjacent-axes", "REVERSE_V2", BOTH)
def _adjacent_axes(op: Call) -> str | None:
    axes = sorted(op.operand(0).axis(axis) for axis in op.operand(1).values("the axes"))
    return f"its axes {axes} are not adjacent" if any(b - a != 1 for a, b in pairwise(axes)) else None


@conditions.define("transpose-negative-axes", "TRANSPOSE", MICRO)
def _axes_from_the_front(op: Call) -> str | None:
    axes = op.operand(1).values("the axes")
    return f"its axes {list(axes)} count from the end" if min(axes, default=0) < 0 else None
