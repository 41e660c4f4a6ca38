"""Operators of a model that a device cannot run, since it lacks TOSA operators that they become."""

from collections.abc import Iterator

from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.case import KEEP_THE_BODY, Explanation, ModelCase, locations
from tosa_validator.check.diagnosis.data_flow import lie_at_the_ends
from tosa_validator.check.diagnosis.phrases import CUT_IT_OFF, accepting, kinds_of
from tosa_validator.check.diagnosis.substitutes import ON_A_SMALL_DEVICE
from tosa_validator.devices.limit_kinds import DescribedLimit
from tosa_validator.report.cause_wording import listed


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
