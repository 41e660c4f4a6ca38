"""The cause behind a tensor that its scale has destroyed."""

from collections.abc import Iterator

from tosa_validator.check import rules
from tosa_validator.check.coarse_scales import scale_of
from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.case import Explanation, ModelCase, places


def destroyed_tensor(case: ModelCase) -> Iterator[Explanation]:
    if findings := case.claim(lambda finding: finding.rule == rules.DESTROYED_TENSOR.id):
        scale = max(scale_of(op.outputs[0]) for op in map(case.operator_of, findings) if op)
        summary = (
            f"A scale of {scale:.2g} has destroyed a tensor: all its ordinary values become the same integer, so the "
            "model's results are wrong. An attention mask that stands for minus infinity usually does this."
        )
        instead = "-inf or the lowest float" if case.is_from_torch else "use_causal_mask, attention_mask or -1e9"
        advice = f"Mask the scores by adding a moderate value, such as -20, instead of {instead}. Then quantize again."
        yield Explanation(kinds.DESTROYED_TENSOR, summary, places(findings), findings, advice)
