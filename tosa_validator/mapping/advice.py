"""Hints in the terms of the model, where a TOSA rule's own hint speaks of nodes that its author never sees."""

from __future__ import annotations

from tosa_validator.findings import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tosa_validator.tflite.model import Model


def advised(finding: Finding, model: Model) -> Finding:
    at = finding.location
    if finding.rule != "ARGMAX.types" or at is None or at.index is None:
        return finding
    operator = model.subgraphs[at.scope].operators[at.index]
    if operator.type not in ("ARG_MAX", "ARG_MIN") or "i64" not in finding.detail:
        return finding
    hint = f"Export with output_type=tf.int32. In TOSA's terms, {finding.hint[:1].lower()}{finding.hint[1:]}"
    return Finding(finding.rule, finding.kind, finding.detail, hint, at)
