"""From a compiled description to a device with its rules."""

from __future__ import annotations

from tosa_rules import operator_names
from tosa_rules.device_tables import DeviceCall, DeviceTable, LimitTable
from tosa_validator.core.rules import Rule
from tosa_validator.devices.device import Device, Limit
from tosa_validator.graph.nodes import CONSTANT_OPERATORS


class DescribedLimit(Limit):
    """One limit of a description, for one operator. `file` is the user's, and None for a built-in device."""

    operator: str

    def __init__(self, device: str, operator: str, table: LimitTable, file: str | None) -> None:
        self.operator = operator
        self.table = table
        self.file = file
        rule_id = f"{id_prefix(device)}.{operator}.{table.name}"
        self.rule = Rule(rule_id, table.kind, table.meaning, table.hint, acceptable=True)


def id_prefix(device: str) -> str:
    """The ids of a device's rules are `device.OPERATOR.name`, with nothing in them that a shell would mind."""
    return "".join(each if each.isalnum() or each == "_" else "-" for each in device.lower())


def described(table: DeviceTable, base: Device, file: str | None = None) -> Device:
    """`base` is what the description gives as its target. Its limits take this device's name."""
    inherited = [each for each in base.limits if isinstance(each, DescribedLimit)]
    lacking = {each.operator for each in inherited if each.table.name == "operator"}
    offered = [name for name in operator_names(base.target.version) if name not in lacking]
    if table.operators is not None:
        offered = [name for name in offered if name in table.operators or name in CONSTANT_OPERATORS]
    tables = [(name, each.table, each.file) for each in inherited if (name := each.operator) not in lacking]
    tables += [(name, limit, file) for limit in table.limits for name in limit.operators]
    limits = [DescribedLimit(table.name, name, limit, origin) for name, limit, origin in tables if name in offered]
    for name in operator_names(base.target.version):
        if name not in offered:
            limits.append(DescribedLimit(table.name, name, _absence(table.name, name), None))
    prefers_speed = base.prefers_speed if table.prefer is None else table.prefer == "speed"
    return Device(base.target, table.name, limits, prefers_speed, base.spelling)


def _absence(device: str, operator: str) -> LimitTable:
    def check(call: DeviceCall) -> None:
        call.refuse(f"{device} has no {operator}")

    hint = "Use other operators in its place, or leave this part of the model to the host."
    return LimitTable("operator", (operator,), check, "illegal", f"{device} has no {operator}.", hint)
