"""Finds the float tensors that integers can stand for, between a DEQUANTIZE and a QUANTIZE.

Each element of such a tensor is a function of one stored integer. So the integers are moved about in its place, and
the function is applied to them as a table.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass
from math import prod

from tosa_validator.formats.tflite.model import Operator, Subgraph, Tensor

# `float_values.py` computes each of these as LiteRT does.
ARITHMETIC = frozenset({
    "ABS", "ADD", "ADD_N", "ATAN2", "CAST", "CEIL", "COS", "DIV", "ELU", "EQUAL", "EXP", "FLOOR", "FLOOR_DIV",
    "FLOOR_MOD", "GELU", "GREATER", "GREATER_EQUAL", "HARD_SWISH", "LEAKY_RELU", "LESS", "LESS_EQUAL", "LOG",
    "LOGICAL_AND", "LOGICAL_NOT", "LOGICAL_OR", "LOGISTIC", "MAXIMUM", "MINIMUM", "MUL", "NEG", "NOT_EQUAL", "POW",
    "PRELU", "RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1", "ROUND", "RSQRT", "SELECT", "SELECT_V2", "SIGN", "SIN",
    "SQRT", "SQUARE", "SQUARED_DIFFERENCE", "SUB", "TANH",
})  # fmt: skip
# Their results hold elements of one operand.
DATA_MOVEMENT = frozenset({
    "BATCH_TO_SPACE_ND", "BROADCAST_TO", "DEPTH_TO_SPACE", "EXPAND_DIMS", "GATHER", "GATHER_ND", "MIRROR_PAD",
    "RESHAPE", "RESIZE_NEAREST_NEIGHBOR", "REVERSE_V2", "SLICE", "SPACE_TO_DEPTH", "SPLIT", "SPLIT_V", "SQUEEZE",
    "STRIDED_SLICE", "TILE", "TRANSPOSE", "UNPACK",
})  # fmt: skip
# Their results hold elements of several, or of one and a constant.
JOINS = frozenset({"CONCATENATION", "PACK", "PAD", "PADV2", "SELECT", "SELECT_V2"})
_STORED_TYPES = ("INT8", "UINT8", "INT16")
# Constants that differ along an axis take a table for each of their elements.
_MAX_TABLES = 1 << 12


@dataclass(eq=False)
class Carried:
    """What is known of a float tensor that integers stand for.

    Tensors of one `place` have the same integer behind each element. A `joined` one has elements from several
    sources. `wide` has the quantization of each source of 16 bits, too many for a table of any arithmetic. `tables` is
    the shape of the constants that it depends on.
    """

    place: object
    joined: bool
    wide: frozenset[object]
    tables: tuple[int, ...] = ()


class FloatSections:
    """The float sections of a subgraph. Without `gathers`, what needs over 256 table entries stays in floating point.

    `roles` says what each operator does with carried tensors: `enter`, `compute`, `move` or `join` them, `leave`
    through a QUANTIZE, or `measure` their shape.
    """

    def __init__(self, subgraph: Subgraph, broken: Container[Operator], gathers: bool = True) -> None:
        self._gathers = gathers
        self.carried: dict[Tensor, Carried] = {}
        self.roles: dict[Operator, str] = {}
        self.producers: dict[Tensor, Operator] = {}
        self._dequantized_constants: set[Tensor] = set()
        self._places: dict[object, object] = {}
        for op in subgraph.operators:
            if op not in broken and op.inputs and op.outputs and (role := self._follow(op)):
                self.roles[op] = role
                self.producers.update(dict.fromkeys(op.outputs, op))

    def _follow(self, op: Operator) -> str | None:
        first, result = op.inputs[0], op.outputs[0]
        if first is None or any(tensor and tensor.is_variable for tensor in (*op.inputs, *op.outputs)):
            return None
        if op.type == "DEQUANTIZE" and result.type == "FLOAT32":
            if first.data is not None:
                self._dequantized_constants.add(result)
            elif _is_stored(first):
                wide = frozenset([_quantization(first)] if first.type == "INT16" else [])
                self.carried[result] = Carried(first, joined=False, wide=wide)
                return "enter"
        if self.carried.keys().isdisjoint(op.inputs):
            return None
        if op.type == "QUANTIZE":
            has_table = self._gathers or (first in self.carried and self.carried[first].wide <= {_quantization(result)})
            return "leave" if _is_stored(result) and has_table else None
        if op.type == "SHAPE":
            return "measure"
        if op.type in ARITHMETIC and self._computes(op):
            return "compute"
        if op.type in DATA_MOVEMENT and self._moves(op):
            return "move"
        return "join" if op.type in JOINS and self._joins(op) else None

    def _computes(self, op: Operator) -> bool:
        operands = [tensor for tensor in op.inputs if tensor]
        known = [self.carried[tensor] for tensor in operands if tensor in self.carried]
        constants = [tensor for tensor in operands if self._is_constant(tensor)]
        first, result = known[0], op.outputs[0]
        if len(known) + len(constants) < len(op.inputs) or any(each.place is not first.place for each in known):
            return False
        if first.wide or any(tensor.type not in ("FLOAT32", "BOOL") for tensor in (*operands, result)):
            return False
        if op.type == "SELECT" and operands[0].shape != result.shape:
            return False
        tables = _widest([each.tables for each in known] + [tensor.shape for tensor in constants])
        if not 0 < prod(tables) <= (1 if first.joined or not self._gathers else _MAX_TABLES):
            return False
        grows = any(tensor.shape != result.shape for tensor in operands if tensor in self.carried)
        if grows and prod(tables) == 1:
            return False
        self.carried[result] = Carried(first.place, first.joined, first.wide, tables if prod(tables) > 1 else ())
        return True

    def _moves(self, op: Operator) -> bool:
        moved = next(iter(data_operands(op)), op.outputs[0])
        source = self.carried.get(moved)
        if source is None or source.tables:
            return False
        way = op.type, repr(op.options), tuple(tensor for tensor in op.inputs if tensor is not moved)
        for position, result in enumerate(op.outputs):
            place = self._places.setdefault((source.place, way, position, result.shape), result)
            self.carried[result] = Carried(place, source.joined, source.wide)
        return True

    def _joins(self, op: Operator) -> bool:
        parts, result = data_operands(op), op.outputs[0]
        if result.type != "FLOAT32" or not all(part in self.carried or self._is_constant(part) for part in parts):
            return False
        wide = frozenset(each for part in parts if part in self.carried for each in self.carried[part].wide)
        self.carried[result] = Carried(result, joined=True, wide=wide)
        return True

    def _is_constant(self, tensor: Tensor) -> bool:
        return tensor.data is not None or tensor in self._dequantized_constants


def data_operands(op: Operator) -> list[Tensor]:
    """The operands whose elements make up the results, as against an axis, a shape or a condition."""
    if op.type == "SPLIT":
        chosen = op.inputs[1:2]
    elif op.type in DATA_MOVEMENT:
        chosen = op.inputs[:1]
    elif op.type in ("PAD", "PADV2"):
        chosen = op.inputs[::2]
    else:
        chosen = op.inputs[1:] if op.type in ("SELECT", "SELECT_V2") else op.inputs
    return [tensor for tensor in chosen if tensor]


def _is_stored(tensor: Tensor) -> bool:
    return tensor.type in _STORED_TYPES and tensor.is_per_tensor and tensor.scales[0] > 0


def _quantization(tensor: Tensor) -> object:
    return tensor.type, tuple(tensor.scales), tuple(tensor.zero_points)


def _widest(shapes: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    """What the shapes broadcast to, if they do."""
    sizes: dict[int, int] = {}
    for shape in shapes:
        for axis, size in enumerate(shape, -len(shape)):
            sizes[axis] = size if sizes.get(axis, 1) == 1 else sizes[axis]
    return tuple(sizes[axis] for axis in sorted(sizes))
