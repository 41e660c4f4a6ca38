"""Tensors whose scale is so large that little or nothing is left of their values."""

from __future__ import annotations

from collections.abc import Iterator
from math import isfinite, prod
from typing import NamedTuple

from tosa_validator.check import rules
from tosa_validator.core.findings import Finding
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor

_STEPS = {"INT8": 255, "UINT8": 255, "INT16": 65535}
# These pass on each operand's values, or add them to others.
JOINING = frozenset({"ADD", "SUB", "SELECT", "SELECT_V2", "CONCATENATION", "PADV2", "QUANTIZE", "MAXIMUM", "MINIMUM"})
_MULTIPLYING = frozenset({"MUL", "BATCH_MATMUL", "FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D"})
# These give values of their first operand, though perhaps at another scale.
PASSING = frozenset({
    "QUANTIZE", "DEQUANTIZE", "RESHAPE", "TRANSPOSE", "SQUEEZE", "EXPAND_DIMS", "SLICE", "STRIDED_SLICE", "SPLIT_V",
    "UNPACK", "GATHER", "GATHER_ND", "REDUCE_MAX", "MAX_POOL_2D",
})  # fmt: skip
# A sum of products would need a million terms to fill 8 bits with steps this much larger than one product.
_LONGEST_SUM = 4096
# No calibration finds such values but those that stand for infinity.
_ABSURD = 1e20
# The fewest steps that the range of a join's operand should span: for scores that a model gives, and for other scores
# or other outputs. Within a network, a faint branch beside a strong one is nothing unusual.
_FEWEST_FOR_FINAL_SCORES = 16
_FEWEST = 4


class Squeezed(NamedTuple):
    """An `operand` of a `join` whose whole range spans only so many `steps` of the scale that they all share."""

    join: Operator
    operand: Tensor
    steps: float
    is_scores: bool

    @property
    def values_left(self) -> str:
        count = round(self.steps) + 1
        return "only one value" if count == 1 else f"only {count} values"


def destroyed_tensors(model: Model, least_scale: float) -> list[Finding]:
    """Returns a warning for each operator that loses a tensor's values, but not for those that only pass it on."""
    squeezed = squeezed_operands(model)
    findings = [
        rules.DESTROYED_TENSOR.finding(
            op.location,
            f"its operands share a scale of {scale_of(op.outputs[0]):.2g}, which leaves one of them {each.values_left}",
        )
        for op, each in squeezed.items()
    ]
    joined = {tensor for op in squeezed for tensor in (*op.inputs, *op.outputs)}
    operators = (op for each in model.subgraphs for op in each.operators if op.outputs and op.outputs[0] not in joined)
    coarse = {op: scale for op in operators if (scale := scale_of(op.outputs[0])) > least_scale}
    destroying = [op for op, scale in coarse.items() if _loses_an_operand(op, scale)]
    destroying = destroying or [op for op, scale in coarse.items() if scale > _ABSURD][:1]
    return findings + [
        rules.DESTROYED_TENSOR.finding(op.location, f"its result has a scale of {coarse[op]:.2g}, which wipes it out")
        for op in destroying
    ]


def scale_of(tensor: Tensor) -> float:
    scale = max(tensor.scales, default=0.0) if tensor.type in _STEPS else 0.0
    return scale if isfinite(scale) else 0.0


def _span_of(tensor: Tensor) -> float:
    return scale_of(tensor) * _STEPS.get(tensor.type, 0)


def _loses_an_operand(op: Operator, scale: float) -> bool:
    """Whether the whole range of a computed operand, or of a product, falls within one step of the result."""
    spans = [(each, _span_of(each)) for each in op.inputs if each and scale_of(each) > 0]
    if op.type in JOINING:
        return any(each.data is None and span < scale for each, span in spans)
    return op.type in _MULTIPLYING and len(spans) > 1 and prod(span for _, span in spans) * _LONGEST_SUM < scale


def squeezed_operands(model: Model) -> dict[Operator, Squeezed]:
    """Returns, for each concatenation whose shared scale is too coarse, the operand that loses most."""
    found = (each for subgraph in model.subgraphs for each in _squeezed_in(subgraph))
    return {each.join: each for each in sorted(found, key=lambda each: -each.steps)}


def _squeezed_in(subgraph: Subgraph) -> Iterator[Squeezed]:
    """Follows the range that each tensor had before it was given the scale of a join."""
    final = _final_tensors(subgraph)
    spans: dict[Tensor, float] = {}
    scores: set[Tensor] = set()
    for op in subgraph.operators:
        sources = _sources(op)
        is_all_scores = bool(sources) and scores.issuperset(sources)
        if op.type in ("LOGISTIC", "SOFTMAX") or is_all_scores or (op.type == "MUL" and scores.issuperset(op.inputs)):
            scores.update(op.outputs)
        known = [1.0 if each in scores else spans.get(each) or _span_of(each) for each in sources]
        if sources and all(known):
            spans.update((each, min(max(known), _span_of(each) or max(known))) for each in op.outputs)
        if len(sources) > 1 and op.outputs and (scale := scale_of(op.outputs[0])) > 0:
            is_final = op.outputs[0] in final
            for operand, span in zip(sources, known, strict=True):
                is_scores = operand in scores
                fewest = _FEWEST_FOR_FINAL_SCORES if is_scores and is_final else _FEWEST * (is_scores or is_final)
                if operand.data is None and 0 < span / scale < fewest:
                    yield Squeezed(op, operand, span / scale, is_scores)


def _sources(op: Operator) -> list[Tensor]:
    """Returns the operands whose values make up the results, if the operator only moves data."""
    if op.type in ("CONCATENATION", "PACK"):
        return list(filter(None, op.inputs))
    return list(filter(None, op.inputs[1:2] if op.type == "SPLIT" else op.inputs[: op.type in PASSING]))


def _final_tensors(subgraph: Subgraph) -> set[Tensor]:
    """Returns the tensors whose values reach an output unchanged."""
    final = set(subgraph.outputs)
    for op in reversed(subgraph.operators):
        if not final.isdisjoint(op.outputs):
            final.update(_sources(op))
    return final
