"""Has the interpreter compute shape operators, so that the rules of the nodes that take their results are settled."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_rules import operator
from tosa_validator.engine import tensors
from tosa_validator.engine.context import Context
from tosa_validator.graph.constants import Constant, Elided, Listed
from tosa_validator.graph.nodes import Node, Tensor, is_dynamic


def compute(context: Context, node: Node, sources: dict[Tensor, int]) -> Constant | None:
    """The output of a node that has passed its rules, or None if a fault elsewhere leaves it open.

    Raises FaultError if a value passes 64 bits, and so every level.
    """
    output = node.outputs[0]
    if not context.levels.any_fits or output.dtype != "shape" or any(map(is_dynamic, (*node.inputs, output))):
        return None
    if node.op == "DIM":
        return Listed("shape", [node.inputs[0].shape[node.attributes["axis"]]])
    if any(sources[tensor] not in (tensors.CONSTANT, tensors.LITERAL) for tensor in node.inputs):
        return None
    inputs = [context.shape_values.get(tensor, tensor.data) for tensor in node.inputs]
    operands = [data.values() for data in inputs if data and data.known]
    values = _result(context, node.op, operands) if len(operands) == len(inputs) else None
    return Elided("shape", output.shape[0]) if values is None else Listed("shape", values)


def _result(context: Context, op: str, operands: list[Sequence[int]]) -> Sequence[int] | None:
    from tosa_validator.interpreter.registry import definition_of  # Few graphs have a shape operator.

    table = operator(context.target.version, op)
    definition = definition_of(table) if table else None
    if table is None or definition is None:
        return None
    shapes = list(map(tuple, operands))
    result: Sequence[int] = definition.function(shapes) if table.inputs[0].is_list else definition.function(*shapes)
    return result
