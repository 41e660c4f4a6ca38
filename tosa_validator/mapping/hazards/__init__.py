"""Warnings for the cases in which a runtime computes something else than the graph, or than the other runtime.

Each hazard tests for one such case, and says nothing outside it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from tosa_validator.core import lazy
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.index import HAZARDS
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import check_builtins

Hazard = Callable[[Call, Builder], None]

EIGHT_BITS = ("INT8", "UINT8")
QUANTIZED = (*EIGHT_BITS, "INT16")
LSTMS = ("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM")
# An operator's warnings come in this order of the modules, and within each in the order of the functions.
MODULES = ("overflow", "litert", "recurrent", "tables", "micro", "assumed")

# The operators and result types of each hazard that has been imported. The index is generated from this.
registered: dict[Hazard, tuple[tuple[str, ...], tuple[str, ...]]] = {}


def hazard(*operators: str, results: Sequence[str] = ()) -> Callable[[Hazard], Hazard]:
    """Register a hazard of some operators. With `results`, it concerns only those whose result has such a type."""
    check_builtins(operators)

    def register(function: Hazard) -> Hazard:
        if function.__module__.rpartition(".")[2] not in MODULES:
            raise ValueError(f"{function.__module__} is not among hazards.MODULES")
        registered[function] = operators, tuple(results)
        return function

    return register


def warn_of_hazards(op: Call, g: Builder) -> None:
    """Run the hazards of an operator that has been mapped, and whose operands are therefore valid."""
    for name, results in _hazards_of(op.type):
        if not results or op.output.type in results:
            lazy.load(f"mapping.hazards.{name}")(op, g)


@cache
def _hazards_of(operator: str) -> list[tuple[str, list[str]]]:
    return [(name, results.split()) for name, (operators, results) in HAZARDS.items() if operator in operators.split()]
