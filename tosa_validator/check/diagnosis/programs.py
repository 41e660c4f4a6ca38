"""Why an ExecuTorch program holds nothing to check."""

from collections.abc import Iterator, Sequence

from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.case import Explanation, places
from tosa_validator.check.diagnosis.phrases import other_npu
from tosa_validator.check.rules import NOTHING_TO_CHECK
from tosa_validator.core.findings import Finding
from tosa_validator.devices.device import Device
from tosa_validator.formats.parts import Part
from tosa_validator.formats.rules import OTHER_DELEGATE
from tosa_validator.report.cause_wording import listed


def already_compiled(
    parts: Sequence[Part], findings: Sequence[Finding], device: Device | None
) -> Iterator[Explanation]:
    if delegates := [each for each in findings if each.rule == OTHER_DELEGATE.id]:
        npus = [npu for part in parts for npu in part.npus]
        backend = listed(npus) or "a device or for another backend"
        summary = f"The program is already compiled for {backend}, so it holds no TOSA graph. {other_npu(npus, device)}"
        advice = "To check the model, lower it with TOSAPartitioner or VgfPartitioner."
        empty = [each for each in findings if each.rule == NOTHING_TO_CHECK.id]
        yield Explanation(kinds.ALREADY_COMPILED, summary.rstrip(), places(delegates), empty, advice)
