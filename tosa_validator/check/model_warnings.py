"""Warnings about a model whose graph may conform, but whose file will not do what its author expects."""

from __future__ import annotations

from collections.abc import Mapping

from tosa_validator.check import rules
from tosa_validator.core.findings import Finding
from tosa_validator.formats.tflite.model import Model, Tensor
from tosa_validator.mapping.input_shapes import open_inputs

# Activations seldom have steps as large as this, so few models need a closer look.
_COARSE_SCALE = 16.0


def placeholder_shapes(model: Model, resized: Mapping[Tensor, tuple[int, ...]]) -> list[Finding]:
    """One warning, at the first operator whose result is among the `resized`."""
    # With fixed inputs, what is left open changes as the model runs, as in a loop, and nothing could pin it.
    if not resized or not open_inputs(model, None):
        return []
    for op in (op for subgraph in model.subgraphs for op in subgraph.operators):
        for tensor in op.outputs:
            if tensor in resized:
                detail = f"the file stores the shape {list(tensor.shape)} for a result that is {list(resized[tensor])}"
                return [rules.PLACEHOLDER_SHAPES.finding(op.location, detail)]
    return []


def destroyed_tensors(model: Model) -> list[Finding]:
    tensors = (tensor for subgraph in model.subgraphs for tensor in subgraph.tensors)
    if not any(tensor.data is None and tensor.scales and tensor.scales[0] > _COARSE_SCALE for tensor in tensors):
        return []
    from tosa_validator.check import coarse_scales

    return coarse_scales.destroyed_tensors(model, _COARSE_SCALE)
