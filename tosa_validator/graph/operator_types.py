"""What the generated tables say of an operator's result, accumulator and attributes, for those who make nodes."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from tosa_rules import VERSIONS, operator, specification
from tosa_rules.tables import Argument, OperatorTable
from tosa_validator.graph.element_types import ELEMENT_TYPES


@cache
def result_type(version: str, op: str, dtype: str) -> str:
    """What the operator gives for a first input of `dtype`, which is `dtype` itself wherever that is legal.

    An illegal input keeps its type too, unless the operator has only one type of result. The engine reports it.
    """
    table = _table(version, op)
    source, result = table.inputs[0].type, table.outputs[0].type
    if result == source:
        return dtype
    if result not in table.columns:
        return result
    results = _beside(table, dtype, result)
    if results:
        return dtype if dtype in results else results[0]
    every = {row.types[table.columns.index(result)] for row in table.rows}
    return every.pop() if len(every) == 1 else dtype


@cache
def accumulator(version: str, op: str, dtype: str) -> str:
    """The widest `acc_type` for a first input of `dtype`. An illegal input gets that of i8 or of fp32."""
    table = _table(version, op)
    argument = next(each for each in table.attributes if each.name == "acc_type")
    like = "i8" if ELEMENT_TYPES[dtype].integer else "fp32"
    choices = _beside(table, dtype, argument.column) or _beside(table, like, argument.column)
    return enum_value(version, argument.type, max(choices, key=lambda each: ELEMENT_TYPES[each].bits))


@cache
def enum_value(version: str, enum: str, dtype: str) -> str:
    """The value of an enum, such as `var_t`, that names the type."""
    return {value.dtype: name for name, value in specification(version).enums[enum].items()}[dtype]


@cache
def default_modes(version: str, op: str) -> Mapping[str, object]:
    """Each enum attribute that has a default, such as `nan_mode`, with that default."""
    attributes = _table(version, op).attributes
    return {each.name: each.default for each in attributes if each.kind == "enum" and each.default is not None}


@cache
def attribute(op: str, name: str) -> Argument | None:
    """Finds an attribute in the oldest version that has it, since a file is read before the target is known."""
    tables = filter(None, (operator(version, op) for version in VERSIONS))
    return next((each for table in tables for each in table.attributes if each.name == name), None)


def _table(version: str, op: str) -> OperatorTable:
    table = operator(version, op)
    if table is None:
        raise KeyError(f"TOSA {version} has no {op}")
    return table


def _beside(table: OperatorTable, dtype: str, column: str) -> list[str]:
    """The column's types in the rows whose first input is of `dtype`."""
    source, wanted = table.columns.index(table.inputs[0].type), table.columns.index(column)
    return [row.types[wanted] for row in table.rows if row.types[source] == dtype]
