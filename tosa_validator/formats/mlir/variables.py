"""A variable belongs to the module that declares it, but a graph has one set of names."""

from __future__ import annotations

from tosa_validator.core.findings import Finding
from tosa_validator.formats.mlir import rules
from tosa_validator.formats.mlir.syntax import Operation, Type
from tosa_validator.graph.nodes import Node

VARIABLE_OPERATORS = frozenset(("VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE"))


class VariableNames:
    """Keeps the variables of different modules apart. The first module to use a name keeps it."""

    def __init__(self) -> None:
        self._module = ""
        self._owners: dict[str, str] = {}
        self._types: dict[str, Type] = {}

    def enter(self, module: Operation | None) -> None:
        self._module = f"the module at line {module.line}:{module.column}" if module else "the file's top level"

    def settle(self, node: Node, op: Operation) -> list[Finding]:
        """Gives the node its variable's name in the graph. A difference in sign between the two is a finding."""
        name = node.attributes.get("name")
        if not isinstance(name, str):
            return []
        if self._owners.setdefault(name, self._module) != self._module:
            name = node.attributes["name"] = f"{name} in {self._module}"
        for type in (op.attributes.get("type"), *(op.operand_types or ()), *(op.result_types or ())):
            if isinstance(type, Type):
                element = type._replace(shape=(), ranked=True, bare=True)
                other = self._types.setdefault(name, element)
                # The engine sees any other difference, but no sign.
                if element.dtype == other.dtype and element != other:
                    detail = f"the variable {name!r} holds {element} here, and {other} elsewhere"
                    return [rules.TYPE_MISMATCH.finding(node.origin, detail)]
        return []
