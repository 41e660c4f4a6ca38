"""Why an ExecuTorch program holds nothing to check."""

from collections.abc import Iterator, Sequence

from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.case import Explanation, places
from tosa_validator.check.rules import NOTHING_TO_CHECK
from tosa_validator.core.findings import Finding
from tosa_validator.formats.rules import OTHER_DELEGATE


def already_compiled(findings: Sequence[Finding]) -> Iterator[Explanation]:
    if delegates := [each for each in findings if each.rule == OTHER_DELEGATE.id]:
        summary = "The program is already compiled for a device or for another backend, so it holds no TOSA graph."
        advice = "To check the model, lower it with TOSAPartitioner or VgfPartitioner."
        empty = [each for each in findings if each.rule == NOTHING_TO_CHECK.id]
        yield Explanation(kinds.ALREADY_COMPILED, summary, places(delegates), empty, advice)
