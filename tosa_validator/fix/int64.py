"""Narrows int64 tensors to int32, where no value can be lost.

The host answers for an input's values. Every other range is worked out, so arithmetic never wraps where it did not.
"""

from collections.abc import Iterator, Set
from math import prod

import numpy as np
import numpy.typing as npt

from tosa_validator.check.edges import Flow, entry_subgraphs
from tosa_validator.core import limits
from tosa_validator.fix.editing import Editor, retype
from tosa_validator.fix.result import Change
from tosa_validator.formats.tflite.model import Operator, Subgraph, Tensor

Range = tuple[int, int]

_INT32: Range = (-(2**31), 2**31 - 1)
_CAST_RANGES: dict[str, Range] = {
    "BOOL": (0, 1), "INT8": (-128, 127), "UINT8": (0, 255), "INT16": (-32768, 32767), "UINT16": (0, 65535),
    "INT32": _INT32,
}  # fmt: skip
# Each int64 that these give is one of their operands' values, or zero. They take int32 wherever they take int64.
_SELECTING = frozenset({
    "RESHAPE", "TRANSPOSE", "SQUEEZE", "EXPAND_DIMS", "CONCATENATION", "PACK", "SPLIT", "SPLIT_V", "SLICE",
    "STRIDED_SLICE", "GATHER", "GATHER_ND", "TILE", "BROADCAST_TO", "REVERSE_V2", "PAD", "PADV2", "MIRROR_PAD", "FILL",
    "SELECT", "SELECT_V2", "MAXIMUM", "MINIMUM", "REDUCE_MAX", "REDUCE_MIN", "DYNAMIC_UPDATE_SLICE", "ONE_HOT",
    "ZEROS_LIKE", "RANGE", "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL",
})  # fmt: skip
_ARITHMETIC = {"ADD": int.__add__, "SUB": int.__sub__, "MUL": int.__mul__}
_TYPE_OPTIONS = ("output_type", "out_type", "in_data_type", "out_data_type")


def narrow_int64(editor: Editor, failing: Set[Operator]) -> list[Change]:
    """Narrow each connected group of int64 tensors that a failing operator touches, if all of the group can be."""
    changes = []
    for subgraph in entry_subgraphs(editor.model):
        safe, idle = _safe_operators(subgraph), set()
        copies: dict[Tensor | None, Tensor] = {}
        for tensors, operators in _groups(subgraph):
            if not failing.isdisjoint(operators) and safe.issuperset(operators):
                changes += _described(subgraph, tensors)
                for tensor in tensors:
                    retype(tensor, "INT32")
                for op in operators:
                    _narrow_operator(editor, subgraph, op, copies)
                idle |= {op for op in operators if _is_idle_cast(op)}
        if idle:
            editor.bypass(subgraph, idle)
    return changes


def _wide(op: Operator) -> list[Tensor]:
    return [tensor for tensor in (*op.inputs, *op.outputs) if tensor and tensor.type == "INT64"]


def _groups(subgraph: Subgraph) -> Iterator[tuple[list[Tensor], list[Operator]]]:
    """Tensors that must have one type, with the operators that touch them. Constants are copied, so join nothing."""
    flow, seen = Flow(subgraph), set()
    for first in [*subgraph.inputs, *flow.writer]:
        if first.type != "INT64" or first in seen:
            continue
        seen.add(first)
        tensors = [first]
        operators: dict[Operator, None] = {}
        for tensor in tensors:
            for op in (flow.writer.get(tensor), *flow.readers[tensor]):
                if op and op not in operators:
                    operators[op] = None
                    joined = [each for each in dict.fromkeys(_wide(op)) if each.data is None and each not in seen]
                    seen.update(joined)
                    tensors += joined
        yield tensors, list(operators)


def _safe_operators(subgraph: Subgraph) -> set[Operator]:
    """Returns the operators whose int64 operands and results all fit in 32 bits, and that do the same on int32."""
    ranges = {tensor: _INT32 for tensor in subgraph.inputs if tensor.type == "INT64"}
    safe = set()
    for op in subgraph.operators:
        if not (wide := _wide(op)) or any(tensor.scales or tensor.is_variable for tensor in wide):
            continue
        known = [ranges.get(each) or _constant_range(each) for each in op.inputs if each and each.type == "INT64"]
        operands = [each for each in known if each]
        result = _result_range(op, operands) if len(operands) == len(known) else None
        if result and all(_INT32[0] <= low and high <= _INT32[1] for low, high in (result, *operands)):
            safe.add(op)
            # Zero stands for padding, and for what a fused activation clamps to.
            ranges.update(dict.fromkeys(op.outputs, (min(result[0], 0), max(result[1], 0))))
    return safe


def _result_range(op: Operator, operands: list[Range]) -> Range | None:
    first = op.inputs[0] if op.inputs else None
    if first is None:
        return None
    ends = [end for each in operands for end in each]
    if op.type in ("ARG_MAX", "ARG_MIN", "SHAPE"):
        return 0, _INT32[1] if first.signature else max(first.shape, default=0)
    if op.type == "CAST":
        return operands[0] if operands else _CAST_RANGES.get(first.type)
    if op.type in _ARITHMETIC and len(operands) == 2:
        ends = [_ARITHMETIC[op.type](a, b) for a in operands[0] for b in operands[1]]
    elif op.type in ("SUM", "CUMSUM") and not first.signature:
        ends = [end * prod(first.shape) for end in ends]
    elif op.type == "FLOOR_MOD" and len(operands) == 2 and operands[1][0] >= 0:
        ends = [0, operands[1][1]]
    elif op.type not in _SELECTING:
        return None
    return (min(ends), max(ends)) if ends else None


def _values(tensor: Tensor) -> npt.NDArray[np.int64] | None:
    count = prod(tensor.shape)
    if tensor.data is None or tensor.sparsity or count > limits.MAX_FOLDED_ELEMENTS or len(tensor.data) != 8 * count:
        return None
    return np.frombuffer(tensor.data, "<i8").reshape(tensor.shape)


def _constant_range(tensor: Tensor) -> Range | None:
    values = _values(tensor)
    return None if values is None else (int(values.min(initial=0)), int(values.max(initial=0)))


def _narrow_operator(editor: Editor, subgraph: Subgraph, op: Operator, copies: dict[Tensor | None, Tensor]) -> None:
    for tensor in _wide(op):
        if tensor not in copies and (values := _values(tensor)) is not None:
            copies[tensor] = editor.constant(subgraph, tensor, "/int32", values)
    op.inputs = [copies.get(tensor, tensor) for tensor in op.inputs]
    op.options = op.options | {name: "INT32" for name in _TYPE_OPTIONS if op.options.get(name) == "INT64"}
    editor.mark_retyped(op)


def _is_idle_cast(op: Operator) -> bool:
    tensors = (*op.inputs, *op.outputs)
    return op.type == "CAST" and all(each and each.type == "INT32" and not each.scales for each in tensors)


def _described(subgraph: Subgraph, tensors: list[Tensor]) -> list[Change]:
    group = set(tensors)
    changes = [
        Change("int64", tensor.name, f'The {role} "{tensor.name}" is now int32, not int64. {remark}')
        for role, ends, remark in (
            ("input", subgraph.inputs, "The host must give values that fit in 32 bits."),
            ("output", subgraph.outputs, "Its values are the same."),
        )
        for tensor in dict.fromkeys(ends)
        if tensor in group
    ]
    name = tensors[0].name
    return changes or [Change("int64", name, f'"{name}" and what follows from it are now int32, with the same values.')]
