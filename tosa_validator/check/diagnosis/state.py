"""A model that keeps state between runs, for a target that has no variables."""

from collections.abc import Iterator

from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.case import Explanation, ModelCase, places
from tosa_validator.check.diagnosis.substitutes import UNROLL

_RULES = ("VARIABLE.types", "VARIABLE_READ.types", "VARIABLE_WRITE.types")


def state(case: ModelCase) -> Iterator[Explanation]:
    if case.target.has("EXT-VARIABLE") or not (findings := case.claim(lambda finding: finding.rule in _RULES)):
        return
    summary = "The model keeps state between runs, and the target has no variables (EXT-VARIABLE)."
    advice = "Pass the state in and out as tensors, and keep it in the application."
    operators = list(filter(None, map(case.operator_of, findings)))
    if not case.is_from_torch and any("SEQUENCE" in op.type for op in operators):
        advice = f"A fused recurrent layer always keeps its state. {UNROLL}"
    advice += " Or name a device, such as ethos-u55: its export takes and gives the state."
    culprits = [op.location for op in operators if op.type != "CALL_ONCE"]
    yield Explanation(kinds.STATE, summary, culprits or places(findings), findings, advice)
