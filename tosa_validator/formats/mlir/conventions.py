"""What MLIR's dialect can say and the specification cannot: that integers are unsigned or quantized.

The engine sees only the bits that are stored, so tensors that differ in nothing else are told apart here.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tosa_rules import VERSIONS, operator
from tosa_rules.tables import Argument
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
# The operands that count something, which MLIR takes only as plain integers.
_COUNTS = frozenset({"indices", "row_count", "multiplier", "shift"})
_ZERO_POINTS = frozenset({"input_zp", "input1_zp", "weight_zp", "output_zp", "A_zp", "B_zp"})
# The operands that MLIR lets differ from others of their type variable.
_FREE = _ZERO_POINTS | {"bias"}


def check_variants(
    reading: Reading, node: Node, operands: Sequence[Type], results: Sequence[Type], at: Location
) -> None:
    if all(type.signless for type in (*operands, *results)):
        return
    bound = list(_bound(node.op, operands, results))
    for argument, type in bound:
        if (argument.name in _COUNTS and not type.signless) or (argument.name in _ZERO_POINTS and type.variant):
            detail = f"{argument.name} is {type}, and must hold plain integers"
            reading.report(rules.TYPE, at, detail, f"Make its elements {type.dtype}.")
            return
    if node.op != "IDENTITY":  # It is MLIR's one way to take the same bits for another type.
        for variable in dict.fromkeys(argument.type for argument, _ in bound if argument.type):
            alike = (type for each, type in bound if each.type == variable and each.name not in _FREE)
            if not _check_alike(reading, alike, at):
                return
    _check_signs(reading, node, operands, results, at)


def _check_alike(reading: Reading, types: Iterable[Type], at: Location) -> bool:
    """Reports tensors that must have one element type, if they store the same bits and yet differ."""
    seen: dict[str, Type] = {}
    for type in types:
        other = seen.setdefault(type.dtype, type)
        if (other.unsigned, other.variant) != (type.unsigned, type.variant):
            detail = f"{other} and {type} must have the same element type"
            reading.report(rules.TYPE_MISMATCH, at, detail, "Give both the same element type.")
            return False
    return True


def check_carried(
    reading: Reading,
    op: str,
    outer: Sequence[Sequence[Type]],
    regions: Sequence[Sequence[Sequence[Type]]],
    at: Location,
) -> None:
    """Checks that values keep their element types on their way in and out of regions.

    `outer` and each region are two lists: in, and out.
    """
    (operands, results), ((first_in, first_out), (second_in, second_out)) = outer, regions
    columns: list[Sequence[Type]]
    if op == "COND_IF":
        groups = [(operands[1:], first_in, second_in), (results, first_out, second_out)]
        columns = [column for lists in groups for column in zip(*lists, strict=False)]
    else:
        columns = [*zip(operands, results, first_in, second_in, second_out, strict=False)]
    for column in columns:
        if not _check_alike(reading, column, at):
            return


def _bound(op: str, operands: Sequence[Type], results: Sequence[Type]) -> Iterator[tuple[Argument, Type]]:
    """Pairs each type with its argument. The engine reports a wrong number of operands."""
    table = next(filter(None, (operator(version, op) for version in VERSIONS)), None)
    for arguments, types in ((table.inputs, operands), (table.outputs, results)) if table else ():
        spare = len(types) - sum(not each.is_list for each in arguments)
        places = [each for each in arguments for _ in range(spare if each.is_list else 1)]
        if len(places) == len(types):
            yield from zip(places, types, strict=True)


def _check_signs(reading: Reading, node: Node, operands: Sequence[Type], results: Sequence[Type], at: Location) -> None:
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
