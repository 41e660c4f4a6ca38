"""Moves the conversions at a model's inputs and outputs to the host."""

from collections.abc import Sequence, Set

import numpy as np

from tosa_validator.check.edges import FLOATS, Edge, Flow, edges_of
from tosa_validator.fix.editing import Editor, retype
from tosa_validator.fix.result import Change, quantization_text, scale_text
from tosa_validator.formats.tflite.model import Operator, Tensor


def move_conversions(editor: Editor, failing: Set[Operator]) -> list[Change]:
    """Removes the conversions at each edge with a failing operator. Inputs and outputs keep their names and order."""
    edges = [(edge, inner) for edge in edges_of(editor.model) if edge.can_move and (inner := edge.inner)]
    # Outputs may share a conversion, and then they all change.
    wanted = {op for edge, _ in edges if not failing.isdisjoint(edge.operators) for op in edge.conversions}
    edges = [(edge, inner) for edge, inner in edges if edge.conversions[0] in wanted]
    changes = [_described(edge, inner) for edge, inner in edges]
    forms = [(inner.type, *_host_quantization(edge, inner)) for edge, inner in edges]
    flows = {subgraph: Flow(subgraph) for subgraph in dict.fromkeys(edge.subgraph for edge, _ in edges)}
    for (edge, _), form in zip(edges, forms, strict=True):
        tensors, moves, _ = flows[edge.subgraph].spread(edge.outer if edge.is_input else edge.conversions[0].outputs[0])
        for tensor in tensors:
            retype(tensor, *form)
        for move in moves:
            editor.mark_retyped(move)
    for subgraph in flows:
        editor.bypass(subgraph, wanted)
    return changes


def _host_quantization(edge: Edge, inner: Tensor) -> tuple[Sequence[float], Sequence[int]]:
    """A result that was cast to floating point gets a scale of 1, so a host can dequantize all its outputs alike."""
    if inner.scales or edge.is_input or edge.outer.type not in FLOATS:
        return inner.scales, inner.zero_points
    return (1.0,), (0,)


def _described(edge: Edge, inner: Tensor) -> Change:
    name, old, new = edge.outer.name, edge.outer.type.lower(), inner.type.lower()
    said = f'The {"input" if edge.is_input else "output"} "{name}" is now {new}, not {old}'
    scales, zero_points = _host_quantization(edge, inner)
    if not scales:
        task = f"cast it to {new}" if edge.is_input else f"cast it back if it needs {old}"
        return Change("int64" if old == "int64" else "conversion", name, f"{said}. The host must {task}.")
    scale, zero_point = scales[0], zero_points[0] if zero_points else 0
    step = scale_text(scale)
    if edge.is_input:
        limits = np.iinfo(new)
        task = f"quantize it: q = round(x / {step}){_plus(zero_point)}, clamped to [{limits.min}, {limits.max}]"
    else:
        task = (
            f"dequantize it: x = (q{_plus(-zero_point)}) * {step}" if zero_point else f"dequantize it: x = q * {step}"
        )
    message = f"{said}, with {quantization_text(scale, zero_point)}. The host must {task}."
    return Change("conversion", name, message, scale, zero_point)


def _plus(number: int) -> str:
    return f" {'-' if number < 0 else '+'} {abs(number)}" if number else ""
