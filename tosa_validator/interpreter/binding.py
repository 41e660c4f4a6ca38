"""Calls an operator's function on one node, by the operator's generated table.

A tensor is an array, a shape is a tuple of integers, and a list of either is a list. A type variable is the name of its
type. An enum is its value's name, or its number if it stands for one. A region is a function of a list of arrays.
A function may also ask for the graph's `variables`, and for the tensors that the node declares as its `outputs`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, Protocol, TypeAlias

import numpy as np

from tosa_rules import VERSIONS, operator, specification
from tosa_rules.tables import Argument, OperatorTable
from tosa_validator.core.errors import RunError
from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.interpreter.arrays import FLOAT_TYPES, Array, converted, real_values
from tosa_validator.interpreter.registry import definition_of
from tosa_validator.interpreter.variables import Variables

Call: TypeAlias = SimpleNamespace
RegionFunction: TypeAlias = Callable[[Sequence[Array]], list[Array]]


class Machine(Protocol):
    """What a node needs from whoever runs it."""

    precise: bool
    variables: Variables

    def constant(self, tensor: Tensor) -> Array: ...

    def run_region(self, region: Region, inputs: Sequence[Array]) -> list[Array]: ...


@cache
def table_of(op: str) -> OperatorTable | None:
    """Returns the operator's table in the latest version that has it, which has every argument of the earlier ones."""
    return next(filter(None, (operator(version, op) for version in reversed(VERSIONS))), None)


class BoundNode:
    """A node with its function, its types and its attributes, which are the same each time that it runs."""

    __slots__ = ("node", "function", "_parameters", "_widens", "_precise", "_operands", "_fixed")

    def __init__(self, node: Node, machine: Machine) -> None:
        table = table_of(node.op)
        definition = definition_of(table) if table else None
        if table is None or definition is None:
            name = f" {node.attributes['operator_name']!r}" if "operator_name" in node.attributes else ""
            raise RunError(f"{node.op}{name} cannot be run, since TOSA does not say what it computes")
        self.node = node
        self.function, self._parameters, self._widens = definition
        self._precise = machine.precise
        self._operands = list(_places(table.inputs, len(node.inputs)))
        self._fixed: dict[str, Any] = {"variables": machine.variables, "outputs": node.outputs}
        for arguments, tensors in (table.inputs, node.inputs), (table.outputs, node.outputs):
            for argument, place in _places(arguments, len(tensors)):
                if argument.type.endswith("_t") and tensors[place]:
                    self._fixed[argument.type] = tensors[place][0].dtype
        for argument in table.attributes:
            self._bind_attribute(table, argument, machine)

    def _bind_attribute(self, table: OperatorTable, argument: Argument, machine: Machine) -> None:
        is_constant = table.is_value_of_constant(argument)
        value: Any = self.node.outputs[0] if is_constant else self.node.attributes.get(argument.name, argument.default)
        if isinstance(value, Tensor):
            value = machine.constant(value)
        elif isinstance(value, Region):
            value = partial(machine.run_region, value)
        elif argument.kind == "enum":
            version = specification(table.version)
            member = version.enums[argument.type][value]
            if argument.column:
                self._fixed[argument.column] = member.dtype
            if argument.type in version.numeric_enums:
                value = member.number
        elif argument.kind == "scalar" and argument.type in table.columns:
            dtype = self._fixed[argument.type]
            value = converted(converted(value, dtype), dtype, machine.precise)
        self._fixed[argument.name] = value

    def arguments(self, inputs: Sequence[Array]) -> list[Any]:
        """Returns what the function takes, given an array for each of the node's inputs."""
        if self._widens:
            pairs = zip(self.node.inputs, inputs, strict=True)
            inputs = [real_values(array) if tensor.dtype in FLOAT_TYPES else array for tensor, array in pairs]
        named = dict(self._fixed)
        for argument, place in self._operands:
            values = [tuple(each.tolist()) for each in inputs[place]] if argument.is_shape else inputs[place]
            named[argument.name] = list(values) if argument.is_list else values[0]
        return [Call(**named) if name == "call" else named[name] for name in self._parameters]

    def results(self, returned: Any) -> list[Array]:
        """Returns an array of each output's type, from what the function gave: one result, a list of them, or None."""
        outputs = self.node.outputs
        if len(outputs) == 1 and outputs[0].dtype == "shape" and not isinstance(returned, list):
            return [np.array(returned, np.int64)]
        values = returned if isinstance(returned, list) else [] if returned is None else [returned]
        return [converted(value, tensor.dtype, self._precise) for tensor, value in zip(outputs, values, strict=True)]


def _places(arguments: Sequence[Argument], count: int) -> Iterator[tuple[Argument, slice]]:
    """Pairs each argument with its share of `count` tensors. A list takes all that the others leave."""
    start = 0
    for argument in arguments:
        stop = start + (count - len(arguments) + 1 if argument.is_list else 1)
        yield argument, slice(start, stop)
        start = stop
