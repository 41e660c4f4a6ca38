"""What MLIR's dialect can say and the specification cannot: unsigned types, and -1 for a size."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tosa_validator.constants import Elided, Listed
from tosa_validator.findings import Location
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.formats.mlir.syntax import Type
from tosa_validator.graph import UNKNOWN_DIMENSION, Node, Tensor
from tosa_validator.limits import MAX_RANK

# The operators that give the same bits whether their operands are signed or not.
_BLIND_TO_SIGN = frozenset({
    "CONST", "IDENTITY", "CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE", "GATHER", "SCATTER",
    "ROW_GATHER", "SELECT", "EQUAL", "BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "BITWISE_NOT", "CLZ", "DIM",
    "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT", "COND_IF", "WHILE_LOOP", "VARIABLE_READ", "VARIABLE_WRITE", "CUSTOM",
})  # fmt: skip
_INFERRED = -1


def check_signs(reading: Reading, node: Node, operands: Sequence[Type], results: Sequence[Type], at: Location) -> None:
    if node.op in _BLIND_TO_SIGN or node.attributes.get("mode") == "NEAREST_NEIGHBOR":
        return
    if node.op == "RESCALE":
        operands = operands[:1]
    for flag, types in (("input_unsigned", operands), ("output_unsigned", results)):
        unsigned = next((type for type in types if type.unsigned), None)
        if unsigned and not node.attributes.get(flag):
            detail = f"TOSA's integers are signed, so the operator would take {unsigned} for other values"
            hint = f"Set {flag}." if node.op == "RESCALE" else "Convert to and from signed values with RESCALE."
            reading.report("mlir.unsigned", at, detail, hint)
            return


def settle_sizes(reading: Reading, node: Node, at: Location) -> None:
    """Give RESHAPE the size that its -1 stands for. Where that is unknown, so is the operand, also for SLICE."""
    position = {"RESHAPE": 1, "SLICE": 2}.get(node.op)
    if position is None or len(node.inputs) != position + 1 or len(node.outputs) != 1:
        return
    source, operand = node.inputs[0], node.inputs[position]
    data = operand.data
    if operand.dtype != "shape" or data is None or not data.known or data.count > MAX_RANK:
        return
    sizes = list(data.values())
    if _INFERRED not in sizes or any(size < 1 and size != _INFERRED for size in sizes):
        return
    settled = _reshaped(reading, source, sizes, at) if node.op == "RESHAPE" else _sliced(source, sizes)
    if settled:
        node.inputs = [*node.inputs[:position], Tensor("shape", operand.shape, settled, operand.name)]


def _reshaped(reading: Reading, source: Tensor, sizes: list[int], at: Location) -> Listed | Elided | None:
    if sizes.count(_INFERRED) > 1:
        return None
    if not source.ranked or UNKNOWN_DIMENSION in source.shape:
        return Elided("shape", len(sizes))
    size, remainder = divmod(math.prod(source.shape), -math.prod(sizes))
    if remainder or size.bit_length() >= 64:
        return None
    settled = [size if each == _INFERRED else each for each in sizes]
    detail = f"the shape {sizes} was checked as {settled}, since TOSA has no inferred dimension"
    hint = "Write the size out before the graph goes to a backend."
    reading.report("mlir.inferred-dimension", at, detail, hint, "warning")
    return Listed("shape", settled)


def _sliced(source: Tensor, sizes: list[int]) -> Elided | None:
    known = zip(sizes, source.shape, strict=False)
    if any(size == _INFERRED and whole != UNKNOWN_DIMENSION for size, whole in known):
        return None
    return Elided("shape", len(sizes))
