"""The faults of a graph, and which of them only repeat another."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from tosa_rules.tables import OperatorTable
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Fault, Rule

# How much an operator's group says about the layer that it came from: CONV2D more than the RESHAPE beside it.
_WEIGHTS = {"data-node": 0, "data-layout": 1, "type-conversion": 2, "tensor": 4}
_USUAL_WEIGHT = 3


class Hints(NamedTuple):
    """Replaces a rule's own hint. A device's target is not the user's to change, so `for_device` offers no other."""

    usual: str | None = None
    for_device: str | None = None


_RULES_OWN_HINT = Hints()


class GraphFault(Fault):
    """A fault against TOSA's rules, in `operator` if the rule is an operator's.

    It is `curable` if another target could lift it. Among the faults of one origin, one whose `cause` is part of a
    weightier fault's cause is left out.
    """

    __slots__ = ("operator", "curable", "cause", "device_hint")

    def __init__(
        self,
        rule: Rule,
        detail: str,
        hints: Hints = _RULES_OWN_HINT,
        *,
        operator: OperatorTable | None = None,
        curable: bool = False,
        cause: frozenset[str] = frozenset(),
    ) -> None:
        super().__init__(rule, detail, hints.usual)
        self.operator = operator
        self.curable = curable
        self.cause = cause
        self.device_hint = hints.for_device

    @property
    def is_fatal(self) -> bool:
        """Whether it keeps the graph from conforming to any target."""
        return not self.curable and self.rule.kind != "warning"

    def weight(self) -> int:
        return _WEIGHTS.get(self.operator.group, _USUAL_WEIGHT) if self.operator else 0

    def finding(self, origin: Location | None, for_device: bool = False) -> Finding:
        """Makes the finding, which names TOSA's operator if that differs from the one in the user's file."""
        source = ((origin and origin.operator) or "").removeprefix("tosa.").upper()
        subject = f"in TOSA's {self.operator.name}," if self.operator and source != self.operator.name else ""
        finding = self.at(origin, subject)
        return replace(finding, hint=self.device_hint) if for_device and self.device_hint else finding


class MissingAttribute(GraphFault):
    """A fault about an attribute that is not set, which a reader may have reported already."""

    __slots__ = ()


class Findings:
    """Gathers the faults of one graph, each with the operator or the tensor that it is put down to."""

    def __init__(self) -> None:
        self._faults: list[tuple[Location | None, Sequence[GraphFault]]] = []

    def add(self, origin: Location | None, faults: Sequence[GraphFault]) -> None:
        if faults:
            self._faults.append((origin, faults))

    def report(self, rule: Rule, origin: Location | None, detail: str) -> None:
        self.add(origin, [GraphFault(rule, detail)])

    def has_fatal(self) -> bool:
        return any(fault.is_fatal for _, faults in self._faults for fault in faults)

    def without_repeats(
        self, reported: Container[Location | None], accepted: Container[str], for_device: bool
    ) -> list[Finding]:
        """Returns the findings, without duplicates and those that share their cause with a weightier one.

        A missing attribute is left out where the reader has `reported` an error, since it drops those that it refuses.
        """
        by_origin: dict[Location | None, list[GraphFault]] = {}
        for origin, faults in self._faults:
            new = (fault for fault in faults if not (isinstance(fault, MissingAttribute) and origin in reported))
            by_origin.setdefault(origin, []).extend(new)
        return [
            fault.finding(origin, for_device)
            for origin, faults in by_origin.items()
            for fault in _distinct(faults, accepted)
        ]


def _distinct(faults: list[GraphFault], accepted: Container[str]) -> list[GraphFault]:
    if len(faults) == 1:
        return faults
    distinct = {(fault.rule.id, fault.detail): fault for fault in faults}.values()
    if any(fault.cause and fault.rule.id in accepted for fault in distinct):
        return list(distinct)
    told: set[str] = set()
    repeats = set()
    for fault in sorted((each for each in distinct if each.cause), key=GraphFault.weight, reverse=True):
        if fault.cause <= told:
            repeats.add(fault)
        told |= fault.cause
    return [fault for fault in distinct if fault not in repeats]
