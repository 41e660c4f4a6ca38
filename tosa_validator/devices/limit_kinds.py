"""The kinds of limit that a device can have."""

from __future__ import annotations

from tosa_rules.device_tables import LimitTable
from tosa_validator.core.findings import Location
from tosa_validator.core.rules import Fault, Limit, Rule
from tosa_validator.graph.nodes import Node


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


def is_separable(limit: Limit) -> bool:
    return isinstance(limit, DescribedLimit) and limit.table.separable


def id_prefix(device: str) -> str:
    """The first part of a device's rule ids, `device.OPERATOR.name`, with no character that needs quoting."""
    return "".join(each if each.isalnum() or each == "_" else "-" for each in device.lower())
