"""The phrases of causes that every format shares."""

from collections.abc import Iterable

from tosa_validator.core.findings import key_of
from tosa_validator.report.causes import Cause
from tosa_validator.report.wording import each_once, other_sources, place, some_operators

_LISTED = 4
_NAMED = 3
_LONGEST_LINE = 64


def listed(words: Iterable[str]) -> str:
    """`A, B and C`, each once, and of many only the first few."""
    distinct = list(dict.fromkeys(words))
    if len(distinct) > _LISTED:
        distinct[_LISTED - 1 :] = [f"{len(distinct) - _LISTED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def headed(cause: Cause) -> str:
    return f"Warning: {cause.summary}" if cause.severity == "warning" else cause.summary


def culprit_lines(cause: Cause) -> list[str]:
    """A few culprits by name, on one line if they are short. Of more, only the first has its name."""
    culprits = each_once(cause.culprits)
    if len(culprits) > _NAMED:
        return [
            place(culprits[0]),
            f"and {len(culprits) - 1:,} more: {some_operators(culprits[1:])}",
            *other_sources(culprits),
        ]
    names = [place(each) for each in culprits] or [place(None)]
    return [joined] if len(joined := ", ".join(names)) <= _LONGEST_LINE else names


def rules_behind(cause: Cause) -> str:
    """The rules that its findings break, with those of the first culprit first."""
    first = [key_of(each) for each in cause.culprits[:1]]
    findings = sorted(cause.findings, key=lambda each: not (each.location and key_of(each.location) in first))
    rules = list(dict.fromkeys(finding.rule for finding in findings))
    return ", ".join(rules) if len(rules) <= 2 else f"{rules[0]} and {len(rules) - 1:,} more rules"
