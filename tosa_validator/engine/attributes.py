"""Whether an attribute's value is of the kind that the operator's table asks for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tosa_rules import specification
from tosa_rules.language import fits, is_integer
from tosa_rules.tables import Argument, OperatorTable
from tosa_validator.graph.nodes import Region, Tensor


def is_valid(operator: OperatorTable, argument: Argument, value: object, dtype: str) -> bool:
    """`dtype` is the argument's type, with a type variable resolved."""
    if argument.kind == "enum":
        return isinstance(value, str) and value in specification(operator.version).enums[argument.type]
    if argument.kind == "string":
        return isinstance(value, str | bytes)
    if argument.kind == "graph":
        return isinstance(value, Region)
    if argument.kind == "scalar":
        return _is_scalar(value, dtype)
    if argument.type in operator.columns:
        return isinstance(value, Tensor) and value.data is not None
    return isinstance(value, tuple | list) and _are_integers(value, dtype if is_integer(dtype) else "i64")


def _are_integers(values: Sequence[Any], dtype: str) -> bool:
    for each in values:
        if isinstance(each, bool) or not isinstance(each, int):
            return False
    return not values or bool(fits(min(values), dtype) and fits(max(values), dtype))


def _is_scalar(value: object, dtype: str) -> bool:
    if isinstance(value, bool) or dtype == "bool":
        return isinstance(value, bool) and dtype == "bool"
    if is_integer(dtype):
        return isinstance(value, int) and bool(fits(value, dtype))
    return isinstance(value, int | float)


def quoted(value: object) -> str:
    if isinstance(value, Region | Tensor):
        return f"a {type(value).__name__.lower()}"
    # Python refuses to print an integer of thousands of digits.
    members = value if isinstance(value, tuple | list) else [value]
    if any(isinstance(each, int) and each.bit_length() > 256 for each in members):
        return "a huge number"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
