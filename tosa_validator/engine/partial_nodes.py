"""The nodes that a question could mean, when it gives only some of an operator's arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from tosa_rules.language import is_integer
from tosa_rules.tables import NO_TYPE, Argument, OperatorTable
from tosa_validator.core.errors import UsageError
from tosa_validator.engine.type_rows import declared_type, is_foreign
from tosa_validator.graph.constants import Elided, Listed
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Node, Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.graph.user_built import plain, unknown_type

_OPERAND = re.compile(r"(\w+)(?:\[((?:\?|\d{1,19})(?:,(?:\?|\d{1,19}))*)?(\]))?")


@dataclass(frozen=True)
class PartialNode:
    """A node made from a question that leaves some arguments out.

    The inputs at `open_inputs` may or may not be constants. `unset_rules` are about the attributes left out.
    """

    node: Node
    open_inputs: tuple[int, ...] = ()
    unset_rules: tuple[str, ...] = ()


def partial_nodes(table: OperatorTable, given: Mapping[str, Any]) -> Iterator[PartialNode]:
    """Makes a node for each way to fill in the types that were left out."""
    arguments = {name: plain(value) for name, value in given.items()}
    names = [argument.name for argument in table.arguments]
    for name in arguments:
        if name not in names:
            raise UsageError(f"{table.name} has no argument {name!r}; it has {', '.join(names)}")
    attributes = {each.name: arguments[each.name] for each in table.attributes if each.name in arguments}
    unset = tuple(each.rule("value") for each in table.attributes if each.name not in arguments)
    stated = [each for value in arguments.values() for each in (value if isinstance(value, list | tuple) else [value])]
    tensors = {each for each in stated if isinstance(each, Tensor)}
    for types in _bindings(table, arguments):
        inputs, outputs = (
            [tensor for each in side for tensor in _tensors(each, arguments.get(each.name), types)]
            for side in (table.inputs, table.outputs)
        )
        open_inputs = tuple(at for at, tensor in enumerate(inputs) if tensor not in tensors)
        yield PartialNode(Node(table.name, inputs, outputs, attributes), open_inputs, unset)


def _bindings(table: OperatorTable, arguments: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """The types of each row that comes nearest to those given, and any integer for a variable that no row binds."""
    operands = [*table.inputs, *table.outputs]
    given = {
        argument.type: tensors[0].dtype
        for argument in operands
        if argument.type.endswith("_t")
        and (tensors := _tensors(argument, arguments.get(argument.name), {}))
        and tensors[0].dtype != argument.type
    }
    rows = [dict(zip(table.columns, row.types, strict=True)) for row in table.rows]
    agreement = [len(given.items() & row.items()) for row in rows]
    free = {each.type for each in operands if each.type.endswith("_t")} - {*table.columns, *given}
    best = max(agreement)
    for row, score in zip(rows, agreement, strict=True):
        if score == best:
            for dtypes in product(filter(is_integer, BITS), repeat=len(free)):
                yield row | given | dict(zip(free, dtypes, strict=True))


def _tensors(argument: Argument, value: object, types: Mapping[str, str]) -> list[Tensor]:
    declared = declared_type(argument, is_scale=False)
    dtype = types.get(declared, declared)
    if value is None:
        dtypes = [dtype, types.get(argument.scale_type, "")]
        return [_unknown(argument, each, None) for each in dtypes if each not in ("", NO_TYPE)]
    members = value if argument.is_list and isinstance(value, list | tuple) else [value]
    return [_tensor(argument, member, dtype) for member in members]


def _tensor(argument: Argument, value: object, dtype: str) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if isinstance(value, list | tuple) and all(isinstance(each, int | float) for each in value):
        return Tensor(dtype, (len(value),), Listed(dtype, tuple(value)), argument.name)
    if not isinstance(value, str) or not (match := _OPERAND.fullmatch(value.replace(" ", ""))):
        raise UsageError(f"{argument.name} must be like 'i8', 'i8[1,?,?,3]' or a list of numbers, not {value!r}")
    dtype, sizes, ranked = match.groups()
    if dtype != "shape" and is_foreign(dtype):
        raise unknown_type(dtype)
    shape = tuple(UNKNOWN_DIMENSION if size == "?" else int(size) for size in sizes.split(",")) if sizes else ()
    return _unknown(argument, dtype, shape if ranked else None)


def _unknown(argument: Argument, dtype: str, shape: tuple[int, ...] | None) -> Tensor:
    """An operand of unknown values, which is taken for a constant where the operator wants one."""
    is_constant = argument.constant_under or dtype == "shape"
    data = Elided(dtype, abs(prod(shape or ()))) if is_constant else None
    return Tensor(dtype, shape or (), data, argument.name, ranked=shape is not None)
