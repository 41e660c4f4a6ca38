"""Which function maps which TFLite operator."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from importlib import import_module
from typing import NamedTuple, TypeVar

from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.index import MODULE_OF
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.operator_call import Call

MapFunction = Callable[[Call, Builder], Tensor | Sequence[Tensor]]
F = TypeVar("F", bound=MapFunction)


class Mapping(NamedTuple):
    function: MapFunction
    narrow: bool
    also: Container[str]


_MAPPINGS: dict[str, Mapping] = {}


def maps(*operators: str, narrow: bool = False, also: Container[str] = ()) -> Callable[[F], F]:
    """Register a mapping. The first line of its docstring is its entry in the support table.

    With `narrow`, the function only moves, picks or compares its int64 operands, so they come as i32 when all
    are known to fit. Any mapping may return an i32 for an int64 result that is certain to fit.
    `also` names the types of `carriers.OPT_IN_TYPES` that the function handles.
    """
    check_builtins(operators)

    def register(function: F) -> F:
        for operator in operators:
            if operator in _MAPPINGS:
                raise ValueError(f"{operator} has two mappings")
            _MAPPINGS[operator] = Mapping(function, narrow, also)
        return function

    return register


def check_builtins(operators: Sequence[str]) -> None:
    for operator in operators:
        if operator not in BUILTIN_OPERATORS:
            raise ValueError(f"{operator} is not an operator of TFLite's schema")


def find(operator: str) -> Mapping | None:
    """Only the operator's own module is loaded, through the index that `python -m codegen generate` writes."""
    if operator not in _MAPPINGS and operator in MODULE_OF:
        import_module(f"tosa_validator.mapping.operators.{MODULE_OF[operator]}")
        return _MAPPINGS[operator]
    return _MAPPINGS.get(operator)


def registered() -> dict[str, Mapping]:
    """The mappings of the modules that have been imported."""
    return dict(_MAPPINGS)


def map_changed(op: Call, g: Builder, values: dict[int, Tensor], options: dict[str, object]) -> Tensor | None:
    """The usual form of an operator that is being mapped, were some operands and options different."""
    call = Call(op.source, list(op.inputs), op.walk)
    for position, value in values.items():
        call.inputs[position] = Operand(op.operand(position).tensor, value)
    call.options = op.options | options
    result = _MAPPINGS[op.type].function(call, g)
    return result if isinstance(result, Tensor) else None
