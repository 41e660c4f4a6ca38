"""Tensors whose scale is so large that nothing is left of their values."""

from math import isfinite, prod

from tosa_validator.check import rules
from tosa_validator.core.findings import Finding
from tosa_validator.formats.tflite.model import Model, Operator, Tensor

_STEPS = {"INT8": 255, "UINT8": 255, "INT16": 65535}
# These pass on each operand's values, or add them to others.
_JOINING = frozenset({"ADD", "SUB", "SELECT", "SELECT_V2", "CONCATENATION", "PADV2", "QUANTIZE", "MAXIMUM", "MINIMUM"})
_MULTIPLYING = frozenset({"MUL", "BATCH_MATMUL", "FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D"})
# A sum of products would need a million terms to fill 8 bits with steps this much larger than one product.
_LONGEST_SUM = 4096
# No calibration finds such values but those that stand for infinity.
_ABSURD = 1e20


def destroyed_tensors(model: Model, least_scale: float) -> list[Finding]:
    """A warning for each operator at which the loss happens, and none for those that only pass it on."""
    operators = (op for subgraph in model.subgraphs for op in subgraph.operators if op.outputs)
    coarse = {op: scale for op in operators if (scale := scale_of(op.outputs[0])) > least_scale}
    destroying = [op for op, scale in coarse.items() if _loses_an_operand(op, scale)]
    destroying = destroying or [op for op, scale in coarse.items() if scale > _ABSURD][:1]
    return [
        rules.DESTROYED_TENSOR.finding(op.location, f"its result has a scale of {coarse[op]:.2g}, which wipes it out")
        for op in destroying
    ]


def scale_of(tensor: Tensor) -> float:
    scale = max(tensor.scales, default=0.0) if tensor.type in _STEPS else 0.0
    return scale if isfinite(scale) else 0.0


def _loses_an_operand(op: Operator, scale: float) -> bool:
    """Whether the whole range of a computed operand, or of a product, falls within one step of the result."""
    spans = [(each, scale_of(each) * _STEPS[each.type]) for each in op.inputs if each and scale_of(each) > 0]
    if op.type in _JOINING:
        return any(each.data is None and span < scale for each, span in spans)
    return op.type in _MULTIPLYING and len(spans) > 1 and prod(span for _, span in spans) * _LONGEST_SUM < scale
