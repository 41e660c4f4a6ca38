"""What became of each operator of a file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from tosa_validator.core.findings import Finding, Key, Location, key_of

# From the best to the worst.
OperatorStatus: TypeAlias = Literal["conforms", "accepted", "unchecked", "undecided", "violates", "unmappable"]
STATUSES: tuple[OperatorStatus, ...] = get_args(OperatorStatus)


@dataclass(slots=True, unsafe_hash=True)
class OperatorReport:
    """One operator of the user's file.

    `status` is the verdict on it and on the branches, loops and subgraphs that it runs, or `accepted` if that rests
    on an accepted finding, or `unchecked` if the check never reached it. `reads_from` has the indices, in the same
    scope, of the operators whose results it reads. `nodes` are the TOSA nodes that it became, as in
    `ABS(i32[4]) -> i32[4]`.
    """

    location: Location
    status: OperatorStatus
    reads_from: tuple[int, ...]
    nodes: tuple[str, ...]

    @property
    def tosa(self) -> tuple[str, ...]:
        """The operator of each of `nodes`."""
        return tuple(node.partition("(")[0] for node in self.nodes)


def findings_by_operator(findings: Iterable[Finding]) -> dict[Key, list[Finding]]:
    found: dict[Key, list[Finding]] = {}
    for finding in findings:
        if finding.location and finding.location.index is not None:
            found.setdefault(key_of(finding.location), []).append(finding)
    return found


def is_about_a_part(finding: Finding) -> bool:
    """Whether a finding is about a whole part, as is the list of what a method leaves on the CPU."""
    where = finding.location
    return where is not None and where.part is not None and where == Location(part=where.part)


def scope_of(operator: OperatorReport) -> tuple[str | None, int]:
    return operator.location.part, operator.location.scope


def sources_of(operator: OperatorReport) -> list[Key]:
    """The operators whose results it reads."""
    return [(*scope_of(operator), index) for index in operator.reads_from]
