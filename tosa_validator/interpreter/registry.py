"""Which function computes each operator.

A function names what it needs as its parameters: the arguments and the type variables of the operator's table. One that
needs more than a few also takes `call`, which has them all as attributes. `binding.py` says what form each has.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from tosa_rules.tables import OperatorTable

# How a function is given a shape, or an attribute with several numbers.
Shape = tuple[int, ...]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MODULE_OF_GROUP = {
    "activation": "activation",
    "comparison": "comparison",
    "control-flow": "control_flow",
    "data-layout": "data_layout",
    "data-node": "data_layout",
    "elementwise-binary": "elementwise_binary",
    "elementwise-ternary": "comparison",
    "elementwise-unary": "elementwise_unary",
    "image": "image",
    "reduction": "reduction",
    "scatter-gather": "scatter_gather",
    "shape": "shape",
    "tensor": "tensor",
    "type-conversion": "type_conversion",
    "variable": "variable",
}


class Definition(NamedTuple):
    """An operator's function. If it `widens`, it is given floats as float64, and its result is rounded once."""

    function: Callable[..., Any]
    parameters: tuple[str, ...]
    widens: bool


_DEFINITIONS: dict[str, Definition] = {}


def computes(*operators: str, widens: bool = True) -> Callable[[_Function], _Function]:
    """Registers an operator's function. One that only moves or chooses among values need not widen them."""

    def register(function: _Function) -> _Function:
        definition = Definition(function, tuple(inspect.signature(function).parameters), widens)
        _DEFINITIONS.update(dict.fromkeys(operators, definition))
        return function

    return register


def definition_of(table: OperatorTable) -> Definition | None:
    """Loads the chapter that holds the operator, and returns its definition if it has one."""
    if table.group in _MODULE_OF_GROUP:
        import_module(f"{__package__}.operators.{_MODULE_OF_GROUP[table.group]}")
    return _DEFINITIONS.get(table.name)
