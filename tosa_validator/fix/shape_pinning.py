"""Pins open shapes, and replaces the arithmetic on shapes with constants."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from tosa_validator.check.edges import LAYOUT_CHANGES
from tosa_validator.core.findings import counted
from tosa_validator.fix.editing import Editor, results_of
from tosa_validator.fix.inference import infer
from tosa_validator.fix.liveness import needed_for
from tosa_validator.fix.result import Change
from tosa_validator.formats.tflite.encoding import encode
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.input_shapes import spelled
from tosa_validator.mapping.operands import Operand

Known = Mapping[Tensor, Sequence[Operand]]

# A larger result stays an operator, so that the file does not grow by much.
_MAX_ELEMENTS = 1 << 16
_WHOLE = frozenset({"INT32", "INT64", "BOOL"})
# In floating point, the mappings of these give exactly what TFLite does.
_EXACT = LAYOUT_CHANGES | {
    "CAST", "ADD", "SUB", "MUL", "FLOOR", "CEIL", "MAXIMUM", "MINIMUM", "PACK", "UNPACK", "CONCATENATION", "GATHER",
    "SLICE", "STRIDED_SLICE", "FILL",
}  # fmt: skip
_FILLED = _WHOLE | {"FLOAT32", "INT8", "UINT8", "INT16"}


def pin_shapes(
    editor: Editor, entries: Sequence[Subgraph], given: Mapping[Tensor, tuple[int, ...]], before_cut: bool = False
) -> list[Change]:
    """Pins shapes if a size is given, a stored shape is a placeholder, or shape arithmetic is in the way.

    Compilers and TFLite Micro go by the stored shapes. A cut must not pass through any shape arithmetic.
    """
    model = editor.model
    known = infer(model, entries, given)
    shapes = {tensor: held[0].shape for tensor, held in known.items() if len({each.shape for each in held}) == 1}
    folds = {subgraph: _foldable(model, subgraph, known) for subgraph in model.subgraphs}
    inputs = {tensor: None for subgraph in entries for tensor in subgraph.inputs if tensor in shapes}
    misstated = sum(shape != tensor.shape and tensor not in inputs for tensor, shape in shapes.items())
    in_the_way = any(before_cut or _needs_values(graph, folded) for graph, folded in folds.items() if folded)
    if not (misstated or in_the_way or any(tensor.signature for tensor in given)):
        return []
    changes = [
        Change("shape", each.name, f'The input "{each.name}" is now {spelled(shapes[each])}, not {spelled(pattern)}.')
        for each in inputs
        if (pattern := each.signature)
    ]
    for tensor, shape in shapes.items():
        tensor.shape, tensor.signature = shape, None
    if misstated:
        changes.append(Change("shape", None, f"Real shapes replace placeholders in {counted(misstated, 'tensor')}."))
    if folded := sum(_fold(editor, subgraph, operators, known) for subgraph, operators in folds.items() if operators):
        changes.append(Change("shape", None, f"Constants replace {counted(folded, 'operator')} of shape arithmetic."))
    return changes


def _foldable(model: Model, subgraph: Subgraph, known: Known) -> set[Operator]:
    """The operators whose results follow from shapes and constants alone. One that gives an output must stay."""
    derived: set[Tensor] = set()
    results, foldable = set(results_of(model, subgraph)), set()
    for op in subgraph.operators:
        variable = [tensor for tensor in op.inputs if tensor and tensor.data is None]
        follows = op.type in ("SHAPE", "RANK") or (variable and derived.issuperset(variable))
        if follows and op.outputs and _is_exact(op) and all(_is_constant(known.get(each, ())) for each in op.outputs):
            derived.update(op.outputs)
            if results.isdisjoint(op.outputs):
                foldable.add(op)
    return foldable


def _needs_values(subgraph: Subgraph, folded: set[Operator]) -> bool:
    """Whether any operator but a RESHAPE reads their results. A compiler takes that one's shape from the file."""
    results = {tensor for op in folded for tensor in op.outputs}
    others = (op for op in subgraph.operators if op not in folded)
    return any(not results.isdisjoint(op.inputs[:1] if op.type == "RESHAPE" else op.inputs) for op in others)


def _is_exact(op: Operator) -> bool:
    if op.type in ("SHAPE", "RANK", "FILL"):
        return op.outputs[0].type in _FILLED
    tensors = [tensor for tensor in (*op.inputs, *op.outputs) if tensor]
    types = _WHOLE | {"FLOAT32"} if op.type in _EXACT else _WHOLE
    return all(tensor.type in types and not tensor.scales for tensor in tensors)


def _is_constant(held: Sequence[Operand]) -> bool:
    """Whether it has the same few values at every call."""
    if not all(each.is_constant and prod(each.shape) <= _MAX_ELEMENTS for each in held):
        return False
    return len({(each.shape, tuple(each.values("a shape"))) for each in held}) == 1


def _fold(editor: Editor, subgraph: Subgraph, folded: set[Operator], known: Known) -> int:
    """Gives the number of operators that went, with those whose results were read only for their shapes."""
    results, count = results_of(editor.model, subgraph), len(subgraph.operators)
    was_needed = needed_for(editor.model, subgraph, results)
    for tensor in (each for op in folded for each in op.outputs):
        values = np.array(known[tensor][0].values("a shape"))
        tensor.data = memoryview(encode(values + UINT8_OFFSET if tensor.type == "UINT8" else values, tensor.type))
    subgraph.operators = [op for op in subgraph.operators if op not in folded]
    # What the model never needed is not ours to remove, so it keeps what it reads.
    spare = [tensor for op in subgraph.operators if op not in was_needed for tensor in op.outputs]
    needed = needed_for(editor.model, subgraph, results + spare)
    editor.set_operators(subgraph, filter(needed.__contains__, subgraph.operators))
    return count - len(subgraph.operators)
