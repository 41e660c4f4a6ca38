"""Hints in the terms of the model, where a TOSA rule's own hint speaks of nodes that its author never sees."""

from __future__ import annotations

from tosa_rules import Target
from tosa_validator.core.findings import Finding
from tosa_validator.formats.tflite.model import Model


def advised(finding: Finding, model: Model, target: Target) -> Finding:
    at = finding.location
    if finding.rule != "ARGMAX.types" or at is None or at.index is None or target.has("EXT-INT64"):
        return finding
    subgraph = model.subgraphs[at.scope]
    operator = subgraph.operators[at.index]
    leaves_as_int64 = any(each.type == "INT64" and each in subgraph.outputs for each in operator.outputs)
    if operator.type not in ("ARG_MAX", "ARG_MIN") or not leaves_as_int64:
        return finding
    in_tosa = finding.hint[:1].lower() + finding.hint[1:]
    return finding.replace(hint=f"Export with output_type=tf.int32. In TOSA's terms, {in_tosa}")
