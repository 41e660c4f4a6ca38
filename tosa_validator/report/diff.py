"""What changed between two reports."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from tosa_rules import TargetError, parse_target
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Finding
from tosa_validator.report.operators import is_about_a_part
from tosa_validator.report.report import Report


@dataclass(frozen=True)
class Comparison:
    """Two reports compared. `gained` and `shed` are the parts of the requirement that came and went."""

    old: Report
    new: Report
    came: list[Finding]
    went: list[Finding]
    gained: list[str]
    shed: list[str]

    @property
    def regressions(self) -> list[str]:
        """Each way in which the new file is worse off than the old."""
        found = []
        if any(finding.severity == "error" for finding in self.came):
            found.append("it has new errors")
        if self.gained:
            found.append(f"it needs {', '.join(self.gained)}")
        if self.old.requires and not self.new.requires:
            found.append("it has no smallest target any more")
        return found


def compare(old: Report, new: Report) -> Comparison:
    came, went = list(new.findings), list(old.findings)
    # Indices and names shift whenever a model is edited, so they only decide which of several alike is the new one.
    for key in (_exactly, _by_tensor, _by_part, _loosely):
        came, went = _without(came, went, key), _without(went, came, key)
    if not (old.requires and new.requires):
        return Comparison(old, new, came, went, [], [])
    return Comparison(old, new, came, went, _beyond(new.requires, old.requires), _beyond(old.requires, new.requires))


def _exactly(finding: Finding) -> Hashable:
    return finding


def _by_tensor(finding: Finding) -> Hashable:
    return _by_part(finding), finding.location and finding.location.tensor


def _by_part(finding: Finding) -> Hashable:
    return _loosely(finding), finding.location and finding.location.part


def _loosely(finding: Finding) -> Hashable:
    subject = finding.detail if is_about_a_part(finding) else finding.location and finding.location.operator
    return finding.rule, finding.severity == "error", finding.accepted, subject


def _without(
    findings: Sequence[Finding], others: Sequence[Finding], key: Callable[[Finding], Hashable]
) -> list[Finding]:
    """The findings that are left when each of the others has cancelled one with its key."""
    unmatched = Counter(map(key, others))
    left = []
    for finding in findings:
        unmatched[key(finding)] -= 1
        if unmatched[key(finding)] < 0:
            left.append(finding)
    return left


def _beyond(requirement: str, other: str) -> list[str]:
    """Returns what the first target asks for and the second does not."""
    try:
        first, second = parse_target(requirement), parse_target(other)
    except TargetError as error:
        raise UsageError(str(error)) from None
    parts = sorted(first.features - second.features)
    if _release(first.version) > _release(second.version):
        parts.insert(0, f"TOSA {first.version}")
    if any(limit > second.limits.get(name, limit) for name, limit in first.limits.items()):
        parts.append(f"more than level {second.level}")
    return parts


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
