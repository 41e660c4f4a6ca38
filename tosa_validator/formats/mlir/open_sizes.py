"""The -1 in a RESHAPE or a SLICE, which MLIR's dialect infers and the specification lacks."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.limits import MAX_RANK
from tosa_validator.formats.mlir import rules
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Node, Tensor, is_dynamic
from tosa_validator.graph.open_shapes import OpenShape

_INFERRED = -1


def settle_sizes(reading: Reading, node: Node, at: Location) -> None:
    """Gives RESHAPE the size that its -1 stands for. If that is unknown, also for SLICE, it is left open.

    Any other -1 stays, for the specification's rules to refuse.
    """
    position = {"RESHAPE": 1, "SLICE": 2}.get(node.op)
    if position is None or len(node.inputs) != position + 1 or len(node.outputs) != 1:
        return
    source, operand = node.inputs[0], node.inputs[position]
    sizes = _values(operand)
    if _INFERRED not in sizes or any(size < 1 and size != _INFERRED for size in sizes):
        return
    if node.op == "SLICE":
        if any(whole != UNKNOWN_DIMENSION for size, whole in zip(sizes, source.shape, strict=False) if size < 0):
            return
    elif sizes.count(_INFERRED) > 1:
        return
    infer = _rest_of_input if node.op == "SLICE" else _rest_of_elements

    def close(inputs: Sequence[Tensor]) -> tuple[Tensor, Finding | None] | None:
        if is_dynamic(inputs[0]):
            return None
        settled = infer(inputs, sizes)
        if settled is None:
            return operand, None
        detail = f"the shape {sizes} was checked as {settled}, since TOSA has no inferred dimension"
        finding = rules.INFERRED_DIMENSION.finding(at, detail, "Write the size out before the graph goes to a backend.")
        return Tensor("shape", operand.shape, Listed("shape", settled), operand.name), finding

    unknown = rules.UNKNOWN_SIZE.finding(
        at, f"the -1 in {sizes} stands for an unknown dimension, and TOSA has only fixed shapes"
    )
    left_open = Tensor("shape", operand.shape, OpenShape(sizes, unknown, close), operand.name)
    shape, finding = close(node.inputs) or (left_open, unknown)
    node.inputs = [*node.inputs[:position], shape]
    if finding:
        reading.findings.append(finding)


def _values(operand: Tensor) -> list[int]:
    data = operand.data
    return list(data.values()) if operand.dtype == "shape" and data and data.known and data.count <= MAX_RANK else []


def _rest_of_elements(inputs: Sequence[Tensor], sizes: list[int]) -> list[int] | None:
    size, remainder = divmod(math.prod(inputs[0].shape), -math.prod(sizes))
    if remainder or size.bit_length() >= 64:
        return None
    return [size if each == _INFERRED else each for each in sizes]


def _rest_of_input(inputs: Sequence[Tensor], sizes: list[int]) -> list[int] | None:
    shape, starts = inputs[0].shape, _values(inputs[1])
    if not len(shape) == len(starts) == len(sizes):
        return None
    return [
        whole - start if size == _INFERRED else size for whole, start, size in zip(shape, starts, sizes, strict=True)
    ]
