"""What MLIR's dialect can say and the specification cannot: unsigned types."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core.findings import Location
from tosa_validator.formats.mlir import rules
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.formats.mlir.syntax import Type
from tosa_validator.graph.nodes import Node

# The operators that give the same bits whether their operands are signed or not.
_BLIND_TO_SIGN = frozenset({
    "CONST", "IDENTITY", "CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE", "GATHER", "SCATTER",
    "ROW_GATHER", "SELECT", "EQUAL", "BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "BITWISE_NOT", "CLZ", "DIM",
    "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT", "COND_IF", "WHILE_LOOP", "VARIABLE_READ", "VARIABLE_WRITE", "CUSTOM",
})  # fmt: skip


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
