"""Warnings about a model whose graph may conform, but whose file will not do what its author expects."""

from __future__ import annotations

from collections.abc import Mapping

from tosa_validator.check import coarse_scales, rules
from tosa_validator.core.findings import Finding
from tosa_validator.formats.tflite.model import Model, Operator, Tensor
from tosa_validator.mapping.input_shapes import open_inputs
from tosa_validator.mapping.rules import RUNTIMES_DISAGREE
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernels

# Activations seldom have steps as large as this, so few models need a closer look.
_COARSE_SCALE = 16.0


def placeholder_shapes(model: Model, resized: Mapping[Tensor, tuple[int, ...]]) -> list[Finding]:
    """Warns once, at the first operator whose result is among the `resized`."""
    if not resized:
        return []
    for op in (op for subgraph in model.subgraphs for op in subgraph.operators):
        for tensor in op.outputs:
            if tensor in resized:
                detail = f"the file stores the shape {list(tensor.shape)} for a result that is {list(resized[tensor])}"
                if open_inputs(model, None):
                    return [rules.PLACEHOLDER_SHAPES.finding(op.location, detail)]
                return _changing_shape(model, op, detail)
    return []


def _changing_shape(model: Model, op: Operator, detail: str) -> list[Finding]:
    """Warns of a shape that changes as the model runs, as in a loop, which TFLite Micro cannot do."""
    if not micro_has_kernels(model):
        return []
    hint = "To run the model in TFLite Micro, unroll the loop, as with unroll=True on a Keras recurrent layer."
    return [RUNTIMES_DISAGREE.finding(op.location, f"TFLite Micro cannot resize a tensor, and {detail}", hint)]


def destroyed_tensors(model: Model) -> list[Finding]:
    tensors = (tensor for subgraph in model.subgraphs for tensor in subgraph.tensors)
    is_coarse = any(tensor.data is None and tensor.scales and tensor.scales[0] > _COARSE_SCALE for tensor in tensors)
    joins = (op for subgraph in model.subgraphs for op in subgraph.operators if op.type in ("CONCATENATION", "PACK"))
    if not is_coarse and not any(result.scales for op in joins for result in op.outputs):
        return []
    return coarse_scales.destroyed_tensors(model, _COARSE_SCALE)
