"""The causes behind a tensor that its scale has destroyed."""

from collections.abc import Iterator, Sequence

from tosa_validator.check import rules
from tosa_validator.check.coarse_scales import JOINING, PASSING, Squeezed, scale_of, squeezed_operands
from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.claims import Explanation, ModelCase, explains_models, places
from tosa_validator.core.findings import Finding
from tosa_validator.formats.tflite.model import Operator, Tensor, callees
from tosa_validator.report.wording import shortened

_MASKING = frozenset({"ADD", "SUB", "SELECT", "SELECT_V2", "MINIMUM"})
# A softmax may be spelt out, and then begins with EXP.
_SOFTMAXES = frozenset({"SOFTMAX", "LOG_SOFTMAX", "EXP"})


@explains_models(kinds.DESTROYED_TENSOR)
def destroyed_tensor(case: ModelCase) -> Iterator[Explanation]:
    if not any(finding.rule == rules.DESTROYED_TENSOR.id for finding in case.unclaimed):
        return

    def claim(operators: set[Operator]) -> list[Finding]:
        return case.claim(lambda each: each.rule == rules.DESTROYED_TENSOR.id and case.operator_of(each) in operators)

    squeezed = squeezed_operands(case.model)
    if findings := claim(set(squeezed)):
        claimed = (squeezed[op] for op in map(case.operator_of, findings) if op)
        yield _shared_scale(min(claimed, key=lambda each: each.steps), findings)
    if findings := claim(_at_or_before_a_mask(case.operators)):
        instead = "-inf or the lowest float" if case.is_from_torch else "use_causal_mask, attention_mask or -1e9"
        advice = f"Mask the scores by adding a moderate value, such as -20, instead of {instead}. Then quantize again."
        yield _wiped_out(case, findings, "A mask that stands for minus infinity, before a softmax, does this.", advice)
    if findings := claim(set(case.operators)):
        advice = (
            "Find where such large values come from: a huge constant, a division by nearly zero, or outliers in the "
            "representative data. Clip them or scale them down, and quantize again."
        )
        yield _wiped_out(case, findings, "It was quantized for far larger values than it usually holds.", advice)


def _shared_scale(worst: Squeezed, findings: Sequence[Finding]) -> Explanation:
    shared = f"share a scale of {scale_of(worst.join.outputs[0]):.2g} with the larger values"
    if worst.is_scores:
        summary = (
            f"Scores between 0 and 1 {shared} that they are joined to, such as a detector's boxes. That leaves the "
            f"scores {worst.values_left}."
        )
        advice = "Make the scores an output of their own, or divide the boxes by the image's size before the join."
    else:
        summary = (
            f'The values of "{shortened(worst.operand.name)}" {shared} that they are joined to. That leaves them '
            f"{worst.values_left}."
        )
        advice = "Make them an output of their own, or bring all the parts to the same range before the join."
    return Explanation(kinds.DESTROYED_TENSOR, summary, places(findings), findings, f"{advice} Then quantize again.")


def _wiped_out(case: ModelCase, findings: Sequence[Finding], why: str, advice: str) -> Explanation:
    scale = max(scale_of(op.outputs[0]) for op in map(case.operator_of, findings) if op)
    summary = (
        f"A scale of {scale:.2g} has destroyed a tensor: all its ordinary values become the same integer, so the "
        f"model's results are wrong. {why}"
    )
    return Explanation(kinds.DESTROYED_TENSOR, summary, places(findings), findings, advice)


def _at_or_before_a_mask(operators: Sequence[Operator]) -> set[Operator]:
    """Returns the operators whose result is masked, by them or further on, and then goes to a softmax."""
    to_softmax: set[Tensor | None] = set()
    to_mask: set[Tensor | None] = set()
    with_softmax = {op.location.scope for op in operators if op.type in _SOFTMAXES}
    found = set()
    for op in reversed(operators):
        passes_on = op.type in JOINING or op.type in PASSING or op.type == "MUL"
        feeds_softmax = not to_softmax.isdisjoint(op.outputs)
        # litert-torch makes attention a composite.
        holds_softmax = op.type in _SOFTMAXES or any(index in with_softmax for _, index in callees(op))
        if holds_softmax or (passes_on and feeds_softmax):
            to_softmax.update(op.inputs)
        if (op.type in _MASKING and feeds_softmax) or not to_mask.isdisjoint(op.outputs):
            found.add(op)
            to_mask.update(op.inputs if passes_on else ())
    return found
