"""Puts failures together that are likely to have one cause."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tosa_validator.testing.results import FAILURES, SEVERAL_OPERATORS, Outcome, Result


class Group(NamedTuple):
    """Failures of one operator, or one set of them, with one outcome and one likely cause. The simplest is first."""

    operator: str
    outcome: Outcome
    cause: str
    results: list[Result]


def groups_of(results: Sequence[Result], shown: Iterable[Result]) -> list[Group]:
    """Groups the failures among those `shown`, gravest first. All the `results` serve as evidence."""
    failing_alone = {
        (x.subject.operator, x.subject.type, x.outcome) for x in results if x.failed and x.case.kind == "legal"
    }
    groups: dict[tuple[str, Outcome, str], list[Result]] = {}
    for result in (each for each in shown if each.failed):
        operator, cause = result.subject.operator, result.verdict.cause
        if operator == SEVERAL_OPERATORS and result.shrunk:
            operator, cause = " + ".join(result.shrunk.operators), result.shrunk.verdict.cause
        elif operator == SEVERAL_OPERATORS:
            suspects = (op for op, dtype in result.subject.nodes if (op, dtype, result.outcome) in failing_alone)
            operator = next(suspects, operator)
        groups.setdefault((operator, result.outcome, cause), []).append(result)
    return sorted(
        (Group(*key, sorted(members, key=_complexity)) for key, members in groups.items()),
        key=lambda group: (list(FAILURES).index(group.outcome), group.operator, group.cause),
    )


def _complexity(result: Result) -> tuple[bool, int]:
    return result.shrunk is None, len(result.subject.nodes)
