"""The kinds of limit that a device can have."""

from __future__ import annotations

from collections.abc import Iterator

from tosa_rules.device_tables import LimitTable
from tosa_validator.core.findings import Location
from tosa_validator.core.rules import Fault, Limit, Rule
from tosa_validator.graph.nodes import Graph, Node


class FunctionLimit(Limit):
    """A function of the user's, which is asked about every node."""

    def fault(self, node: Node, location: Location) -> Fault | None:
        raise NotImplementedError


class DescribedLimit(Limit):
    """One limit of a description, for one operator. `file` is the user's, and None for a built-in device."""

    operator: str

    def __init__(self, device: str, operator: str, table: LimitTable, file: str | None) -> None:
        self.operator = operator
        self.table = table
        self.file = file
        rule_id = f"{id_prefix(device)}.{operator}.{table.name}"
        self.rule = Rule(rule_id, table.kind, table.meaning, table.hint, acceptable=True)


class PassthroughLimit(Limit):
    """The graph returns none of its inputs as it is. No operator is there for a limit in the language to be about."""

    def __init__(self, device: str) -> None:
        meaning, hint = "No input of the graph is also one of its results.", "Pass it through an IDENTITY."
        self.rule = Rule(f"{id_prefix(device)}.graph.passthrough", "illegal", meaning, hint, acceptable=True)

    def faults(self, graph: Graph) -> Iterator[tuple[Fault, Location]]:
        fault = Fault(self.rule, "the graph returns this input as it is")
        for scope, entry in enumerate(graph.entries):
            inputs = set(entry.inputs)
            yield from ((fault, Location(tensor=each.name, scope=scope)) for each in entry.outputs if each in inputs)


def id_prefix(device: str) -> str:
    """The ids of a device's rules are `device.OPERATOR.name`, with nothing in them that a shell would mind."""
    return "".join(each if each.isalnum() or each == "_" else "-" for each in device.lower())
