"""What MLIR's dialect can say and the specification cannot: unsigned types, and -1 for a size."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tosa_validator.core.findings import Location
from tosa_validator.core.limits import MAX_RANK
from tosa_validator.core.rules import FaultError
from tosa_validator.formats.mlir import rules
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.formats.mlir.syntax import Type
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Node, Tensor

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
            reading.report(rules.UNSIGNED, at, detail, hint)
            return


def settle_sizes(reading: Reading, node: Node, at: Location) -> None:
    """Give RESHAPE the size that its -1 stands for. Raises FaultError if that is unknown, also for SLICE.

    Any other -1 stays, for the specification's rules to refuse.
    """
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
    if node.op == "SLICE":
        if all(whole == UNKNOWN_DIMENSION for size, whole in zip(sizes, source.shape, strict=False) if size < 0):
            raise _unknown_size(sizes)
    elif sizes.count(_INFERRED) == 1 and (settled := _inferred(source, sizes)):
        node.inputs = [source, Tensor("shape", operand.shape, Listed("shape", settled), operand.name)]
        detail = f"the shape {sizes} was checked as {settled}, since TOSA has no inferred dimension"
        hint = "Write the size out before the graph goes to a backend."
        reading.report(rules.INFERRED_DIMENSION, at, detail, hint)


def _inferred(source: Tensor, sizes: list[int]) -> list[int] | None:
    if not source.ranked or UNKNOWN_DIMENSION in source.shape:
        raise _unknown_size(sizes)
    size, remainder = divmod(math.prod(source.shape), -math.prod(sizes))
    if remainder or size.bit_length() >= 64:
        return None
    return [size if each == _INFERRED else each for each in sizes]


def _unknown_size(sizes: list[int]) -> FaultError:
    detail = f"the -1 in {sizes} stands for an unknown dimension, and TOSA has only fixed shapes"
    return FaultError(rules.UNKNOWN_SIZE, detail)
