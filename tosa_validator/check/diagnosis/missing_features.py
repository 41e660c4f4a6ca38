"""Causes that lie in what the target lacks: some TOSA operators, or variables to keep state in."""

from collections.abc import Iterator

from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.claims import (
    KEEP_THE_BODY,
    Explanation,
    ModelCase,
    explains_models,
    locations,
    places,
)
from tosa_validator.check.diagnosis.data_flow import lie_at_the_ends
from tosa_validator.check.diagnosis.phrases import CUT_IT_OFF, accepting, kinds_of
from tosa_validator.check.diagnosis.substitutes import ON_A_SMALL_DEVICE, UNROLL
from tosa_validator.devices.limit_kinds import DescribedLimit
from tosa_validator.report.cause_wording import listed

_RULES = ("VARIABLE.types", "VARIABLE_READ.types", "VARIABLE_WRITE.types")


@explains_models(kinds.MISSING_OPERATORS)
def missing_operators(case: ModelCase) -> Iterator[Explanation]:
    device = case.part.device
    limits = {limit.rule.id: limit for limit in device.limits if isinstance(limit, DescribedLimit)}
    refused = [each for each in case.unclaimed if each.rule in limits and limits[each.rule].table.name == "operator"]
    culprits = list(dict.fromkeys(filter(None, map(case.operator_of, refused))))
    if not culprits:
        return
    # The device's other limits are beside the point for an operator that it cannot run at all.
    chosen = set(culprits)
    findings = case.claim(lambda each: each.rule in limits and case.operator_of(each) in chosen)
    lacking = listed(limits[each.rule].operator for each in refused)
    summary = f"{device} cannot run {kinds_of(culprits)}, since it lacks TOSA's {lacking}."
    cures = dict.fromkeys(ON_A_SMALL_DEVICE[op.type] for op in culprits if op.type in ON_A_SMALL_DEVICE)
    advice = " ".join(cures) or "Use other operators there."
    advice += f" To run that part on the CPU instead, pass {accepting(culprits)}."
    flags = KEEP_THE_BODY if lie_at_the_ends(case.flows, culprits) else None
    if flags:
        advice += f" {CUT_IT_OFF}"
    yield Explanation(kinds.MISSING_OPERATORS, summary, locations(culprits), findings, advice, fix_flags=flags)


@explains_models(kinds.STATE)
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
