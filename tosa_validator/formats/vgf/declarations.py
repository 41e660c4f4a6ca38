"""Reads a module's types and constants."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.vgf.definitions import (
    Array,
    Definitions,
    GraphConstant,
    GraphType,
    InstructionSet,
    Literal,
    Scalar,
    Struct,
    TensorType,
)
from tosa_validator.formats.vgf.instructions import FLOAT_ENCODINGS
from tosa_validator.formats.vgf.words import Instruction
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION

# By width. SPIR-V has no 48-bit integers, so the instruction set stores them in 64 bits.
_INTEGERS = {8: "i8", 16: "i16", 32: "i32", 64: "i48"}
_FLOATS = {
    (16, ""): "fp16",
    (32, ""): "fp32",
    (16, "BFloat16KHR"): "bf16",
    (8, "Float8E4M3EXT"): "fp8e4m3",
    (8, "Float8E5M2EXT"): "fp8e5m2",
}
_WIDEST_BITS = 64


def declare(ids: Definitions, instruction: Instruction) -> None:
    """Notes what the instruction defines, if anything."""
    reader = _READERS.get(instruction.name)
    ids.define(instruction, reader(ids, instruction) if reader else None)


def is_integer(kind: object) -> bool:
    return isinstance(kind, Scalar) and kind.dtype in _INTEGERS.values()


def unsigned(ids: Definitions, number: int, user: Instruction) -> int:
    literal = ids.get(number, Literal, "an integer constant", user)
    if not is_integer(literal.type):
        raise ids.not_a("an integer constant", number, user)
    return int.from_bytes(literal.data, "little")


def _scalar(dtype: str, width: int, instruction: Instruction) -> Scalar:
    if not 0 < width <= _WIDEST_BITS:
        raise instruction.damaged(f"has a width of {width} bits")
    return Scalar(dtype, -(-width // 8))


def _integer_type(_: Definitions, instruction: Instruction) -> Scalar:
    width = instruction.operands[1]
    return _scalar(_INTEGERS.get(width, f"int{width}"), width, instruction)


def _float_type(_: Definitions, instruction: Instruction) -> Scalar:
    width, *encodings = instruction.operands[1:3]
    encoding = "".join(FLOAT_ENCODINGS.get(each, f"float encoding {each}") for each in encodings)
    other = f"{encoding} of {width} bits" if encoding else f"float{width}"
    return _scalar(_FLOATS.get((width, encoding), other), width, instruction)


def _array_type(ids: Definitions, instruction: Instruction) -> Array | None:
    element = ids.peek(instruction.operands[1])
    if not isinstance(element, Scalar | TensorType):
        return None
    if instruction.name == "OpTypeRuntimeArray":
        return Array(element, None)
    # A shader beside the graph may have an array whose length is not a plain constant.
    length = instruction.operands[2]
    return Array(element, unsigned(ids, length, instruction) if isinstance(ids.peek(length), Literal) else None)


def _tensor_type(ids: Definitions, instruction: Instruction) -> TensorType:
    _, element_id, *rest = instruction.operands
    element = ids.get(element_id, Scalar, "a scalar type", instruction)
    if not rest:
        return TensorType(element, None)
    rank = unsigned(ids, rest[0], instruction)
    if rank > limits.MAX_RANK:
        raise UnreadableError(f"past a limit: a tensor has rank {rank:,}, and we read {limits.MAX_RANK}")
    ids.spend(rank)
    if len(rest) == 1:
        return TensorType(element, (UNKNOWN_DIMENSION,) * rank)
    sizes = ids.get(rest[1], Literal, "a constant shape", instruction)
    if not isinstance(sizes.type, Array) or not is_integer(sizes.type.element) or sizes.type.length != rank:
        raise instruction.damaged(f"has rank {rank}, and a shape that is not an array of as many integers")
    size = _layout(sizes.type)[0].size
    data = _in_full(sizes.data, size, rank)
    return TensorType(element, tuple(int.from_bytes(data[at * size :][:size], "little") for at in range(rank)))


def _graph_type(ids: Definitions, instruction: Instruction) -> GraphType:
    _, count, *numbers = instruction.operands
    if count >= len(numbers):
        raise instruction.damaged(f"has {count} inputs among {len(numbers)} types, which leaves no output")
    types: list[TensorType | Array] = []
    for number in numbers:
        kind = ids.peek(number)
        if not (isinstance(kind, TensorType) or (isinstance(kind, Array) and isinstance(kind.element, TensorType))):
            raise ids.not_a("a tensor type", number, instruction)
        types.append(kind)
    return GraphType(tuple(types[:count]), tuple(types[count:]))


def _truth(ids: Definitions, instruction: Instruction) -> Literal:
    kind = ids.get(instruction.operands[0], Scalar, "a scalar type", instruction)
    if kind.dtype != "bool":
        raise instruction.damaged(f"is of the type {kind.dtype}")
    return Literal(kind, bytes([instruction.name == "OpConstantTrue"]))


def _number(ids: Definitions, instruction: Instruction) -> Literal:
    kind = ids.get(instruction.operands[0], Scalar, "a scalar type", instruction)
    words = instruction.operands[2:]
    if kind.dtype == "bool" or len(words) != -(-kind.size // 4):
        raise instruction.damaged(f"has {len(words)} words for a value of {kind.dtype}")
    return Literal(kind, struct.pack(f"<{len(words)}I", *words)[: kind.size])


def _null(ids: Definitions, instruction: Instruction) -> Literal | None:
    kind = _type_of_constant(ids, instruction)
    return None if kind is None else Literal(kind, bytes(_layout(kind)[0].size))


def _composite(ids: Definitions, instruction: Instruction) -> Literal | None:
    """Builds a constant tensor from tensors of the next lower rank, or at rank 1 from scalars."""
    kind = _type_of_constant(ids, instruction)
    if kind is None:
        return None
    element, shape = _layout(kind)
    if not shape:
        raise instruction.damaged("is of a type that has no members")
    members = [ids.get(each, Literal, "a constant", instruction) for each in instruction.operands[2:]]
    is_repeated = instruction.name != "OpConstantComposite"
    wanted = 1 if is_repeated else shape[0]
    if len(members) != wanted:
        raise instruction.damaged(f"has {len(members)} members, and needs {wanted}")
    # Arm's converter repeats a scalar for a tensor of any rank.
    layouts = [(element, shape[1:]), (element, ())] if is_repeated else [(element, shape[1:])]
    if any(_layout(each.type) not in layouts for each in members):
        raise instruction.damaged("has a member of the wrong type")
    first = members[0].data if members else bytes(element.size)
    if len(first) == element.size and all(each.data == first for each in members):
        return Literal(kind, first)
    ids.spend(math.prod(shape) * element.size)
    data = b"".join(_in_full(each.data, element.size, math.prod(shape[1:])) for each in members)
    return Literal(kind, data * (shape[0] // wanted))


def _type_of_constant(ids: Definitions, instruction: Instruction) -> Scalar | TensorType | Array | None:
    """The type of a constant, or None if only a shader has a use for it."""
    kind = ids.peek(instruction.operands[0])
    if isinstance(kind, TensorType):
        _require_shape(kind, instruction)
    elif isinstance(kind, Array) and (kind.length is None or not isinstance(kind.element, Scalar)):
        return None
    return kind if isinstance(kind, Scalar | TensorType | Array) else None


def _graph_constant(ids: Definitions, instruction: Instruction) -> GraphConstant:
    kind = ids.get(instruction.operands[0], TensorType, "a tensor type", instruction)
    _require_shape(kind, instruction)
    return GraphConstant(kind, instruction.operands[2])


def _require_shape(kind: TensorType, instruction: Instruction) -> None:
    if kind.shape is None or UNKNOWN_DIMENSION in kind.shape:
        raise instruction.damaged("is a constant with no shape")


def _layout(kind: Scalar | TensorType | Array) -> tuple[Scalar, tuple[int, ...]]:
    """The element and the shape of a constant's type."""
    if isinstance(kind, Scalar):
        return kind, ()
    if isinstance(kind, TensorType):
        return kind.element, kind.shape or ()
    return _layout(kind.element)[0], (kind.length or 0,)


def _in_full(data: bytes, size: int, count: int) -> bytes:
    return data * count if len(data) == size else data


_READERS: dict[str, Callable[[Definitions, Instruction], object]] = {
    "OpString": lambda _, instruction: instruction.string(1)[0],
    "OpExtInstImport": lambda _, instruction: InstructionSet(instruction.string(1)[0][: limits.MAX_NAME_LENGTH]),
    "OpTypeBool": lambda *_: Scalar("bool", 1),
    "OpTypeInt": _integer_type,
    "OpTypeFloat": _float_type,
    "OpTypeArray": _array_type,
    "OpTypeRuntimeArray": _array_type,
    "OpTypeStruct": lambda _, instruction: Struct(instruction.operands[1:]),
    "OpTypeTensorARM": _tensor_type,
    "OpTypeGraphARM": _graph_type,
    "OpConstantTrue": _truth,
    "OpConstantFalse": _truth,
    "OpConstant": _number,
    "OpConstantNull": _null,
    "OpConstantComposite": _composite,
    "OpConstantCompositeReplicateEXT": _composite,
    "OpGraphConstantARM": _graph_constant,
}
