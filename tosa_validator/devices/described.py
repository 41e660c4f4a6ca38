"""From a compiled description to a device with its rules."""

from __future__ import annotations

from tosa_rules import operator_names
from tosa_rules.device_tables import DeviceCall, DeviceTable, LimitTable
from tosa_validator.core.rules import Limit
from tosa_validator.devices.device import Device
from tosa_validator.devices.graph_limits import PassthroughLimit, TiedWeightsLimit
from tosa_validator.devices.limit_kinds import DescribedLimit
from tosa_validator.graph.nodes import CONSTANT_OPERATORS

# The name of the limit that refuses an operator altogether.
ABSENCE = "operator"


def described(table: DeviceTable, base: Device, file: str | None = None) -> Device:
    """Builds a device on `base`, the target that its description names. Inherited limits take the new name."""
    inherited = [each for each in base.limits if isinstance(each, DescribedLimit)]
    lacking = {each.operator for each in inherited if each.table.name == ABSENCE}
    offered = [name for name in operator_names(base.target.version) if name not in lacking]
    if table.operators is not None:
        offered = [name for name in offered if name in table.operators or name in CONSTANT_OPERATORS]
    tables = [(name, each.table, each.file) for each in inherited if (name := each.operator) not in lacking]
    tables += [(name, limit, file) for limit in table.limits for name in limit.operators]
    limits: list[Limit] = [
        DescribedLimit(table.name, name, limit, origin) for name, limit, origin in tables if name in offered
    ]
    for name in operator_names(base.target.version):
        if name not in offered:
            limits.append(DescribedLimit(table.name, name, _absence(table.name, name), None))
    for kind, is_allowed in (PassthroughLimit, table.passthrough), (TiedWeightsLimit, table.tied_weights):
        if not is_allowed or any(isinstance(each, kind) for each in base.limits):
            limits.append(kind(table.name))
    prefers_speed = base.prefers_speed if table.prefer is None else table.prefer == "speed"
    return Device(
        base.target,
        table.name,
        limits,
        prefers_speed=prefers_speed,
        file=file,
        accelerator=base.accelerator,
        is_sized=base.is_sized,
    )


def _absence(device: str, operator: str) -> LimitTable:
    def check(call: DeviceCall) -> None:
        call.refuse(f"{device} has no {operator}")

    hint = "Use other operators in its place, or leave this part of the model to the host."
    return LimitTable(ABSENCE, (operator,), check, "illegal", f"{device} has no {operator}.", hint)
