"""Variables: declared once, used as declared, and given a value before they are read."""

from __future__ import annotations

from collections.abc import Iterator

from tosa_rules.language import differ
from tosa_validator.core.findings import Location
from tosa_validator.engine import rules, tensors
from tosa_validator.engine.context import Context, Events
from tosa_validator.engine.graph_faults import Findings
from tosa_validator.graph.nodes import Node, Region, Tensor


class _Use:
    """A node that names a variable, with the region that holds it and the entry that leads there."""

    __slots__ = ("node", "origin", "name", "entry", "region")

    def __init__(self, node: Node, origin: Location, entry: Region, region: Region) -> None:
        self.node = node
        self.origin = origin
        self.name = node.attributes["name"]
        self.entry = entry
        self.region = region


def check(context: Context, findings: Findings, entries: list[Region], events: Events) -> None:
    uses = list(_in_order(entries, events))
    writers: dict[str, set[Region]] = {}
    for use in uses:
        if use.node.op == "VARIABLE_WRITE":
            writers.setdefault(use.name, set()).add(use.entry)
    declared: dict[str, Tensor | None] = {}
    initialised = set()
    written: dict[str, set[Region]] = {}
    for use in uses:
        if use.node.op == "VARIABLE":
            _declare(context, findings, use, declared)
            if use.node.attributes.get("initial_value") is not None:
                initialised.add(use.name)
        elif use.name not in declared:
            detail = f"the variable {use.name!r} is not declared before this"
            findings.report(rules.VARIABLE_UNDECLARED, use.origin, detail)
        else:
            _compare(findings, use, declared[use.name])
            if use.node.op == "VARIABLE_WRITE":
                written.setdefault(use.name, set()).add(use.region)
            elif use.name not in initialised:
                _read_uninitialised(findings, use, written.get(use.name, set()), writers.get(use.name, set()))


def _in_order(entries: list[Region], events: Events) -> Iterator[_Use]:
    """The uses in the order in which they first run, visiting each region once."""
    seen = set()
    for entry in entries:
        stack: list[Region | _Use] = [entry]
        while stack:
            top = stack.pop()
            if isinstance(top, _Use):
                yield top
            elif top not in seen:
                seen.add(top)
                for node, origin, regions in reversed(events[top]):
                    stack += reversed(regions)
                    if not regions and isinstance(node.attributes.get("name"), str | bytes):
                        stack.append(_Use(node, origin, entry, top))


def _declare(context: Context, findings: Findings, use: _Use, declared: dict[str, Tensor | None]) -> None:
    if use.name in declared:
        detail = f"the variable {use.name!r} is declared more than once"
        findings.report(rules.VARIABLE_REDECLARED, use.origin, detail)
        return
    shape, type_name = use.node.attributes.get("var_shape"), str(use.node.attributes.get("type"))
    member = context.tables.enums.get("var_t", {}).get(type_name)
    declared[use.name] = None
    if member and isinstance(shape, tuple | list) and all(type(each) is int and abs(each) < 1 << 63 for each in shape):
        variable = declared[use.name] = Tensor(member.dtype, tuple(shape))
        findings.add(use.origin, tensors.lone_faults(context, variable, f"the variable {use.name!r}"))


def _compare(findings: Findings, use: _Use, variable: Tensor | None) -> None:
    for tensor in (*use.node.inputs, *use.node.outputs):
        if variable and differ(tensors.typed_shapes([tensor]), tensors.typed_shapes([variable])):
            detail = f"the variable {use.name!r} is {tensors.described(variable)}, not {tensors.described(tensor)}"
            findings.report(rules.VARIABLE_MISMATCH, use.origin, detail)


def _read_uninitialised(findings: Findings, use: _Use, written_in: set[Region], writing_entries: set[Region]) -> None:
    if use.region in written_in or use.entry in written_in:
        return
    # An earlier branch, another entry, or for a nested read an earlier run, may have written it.
    if written_in or (writing_entries and (use.region is not use.entry or writing_entries != {use.entry})):
        detail = f"the variable {use.name!r} has no initial value, and may be read before it is written"
        findings.report(rules.VARIABLE_MAYBE_UNWRITTEN, use.origin, detail)
    else:
        detail = f"the variable {use.name!r} has no initial value, and is read before it is written"
        findings.report(rules.VARIABLE_UNWRITTEN, use.origin, detail)
