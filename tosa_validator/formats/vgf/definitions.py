"""What the ids of a module stand for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.budget import Budget
from tosa_validator.formats.vgf.words import Instruction

_Kind = TypeVar("_Kind")


@dataclass(frozen=True, slots=True)
class Scalar:
    """A scalar type. `dtype` is TOSA's name for it, if it has one, and `size` is in bytes."""

    dtype: str
    size: int


@dataclass(frozen=True, slots=True)
class TensorType:
    """A tensor type, whose `shape` is None if even the rank is unknown."""

    element: Scalar
    shape: tuple[int, ...] | None


@dataclass(frozen=True, slots=True)
class Array:
    """An array type, whose `length` is None if the module does not fix it."""

    element: Scalar | TensorType
    length: int | None


@dataclass(frozen=True, slots=True)
class Struct:
    members: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class GraphType:
    inputs: tuple[TensorType | Array, ...]
    outputs: tuple[TensorType | Array, ...]


@dataclass(frozen=True, slots=True)
class Literal:
    """A constant that the module holds: `data` has its values in order, or one value that stands for them all."""

    type: Scalar | TensorType | Array
    data: bytes


@dataclass(frozen=True, slots=True)
class GraphConstant:
    """A constant whose values come from outside the module, under `number`."""

    type: TensorType
    number: int


@dataclass(frozen=True, slots=True)
class InstructionSet:
    name: str


class Definitions:
    """The meaning of each id. For one that we do not read, that is its instruction."""

    def __init__(self, budget: Budget) -> None:
        self.spend: Callable[[int], None] = budget.spend
        self._meanings: dict[int, object] = {}

    def define(self, instruction: Instruction, meaning: object) -> None:
        if instruction.result is None:
            return
        if instruction.result in self._meanings:
            raise instruction.damaged(f"defines %{instruction.result} a second time")
        if len(self._meanings) >= limits.MAX_SPIRV_IDS:
            raise UnreadableError(f"past a limit: the SPIR-V module defines more than {limits.MAX_SPIRV_IDS:,} ids")
        self._meanings[instruction.result] = instruction if meaning is None else meaning

    def peek(self, number: int) -> object:
        return self._meanings.get(number)

    def get(self, number: int, kind: type[_Kind], what: str, user: Instruction) -> _Kind:
        meaning = self._meanings.get(number)
        if isinstance(meaning, kind):
            return meaning
        raise self.not_a(what, number, user)

    def not_a(self, what: str, number: int, user: Instruction) -> UnreadableError:
        meaning = self._meanings.get(number)
        if isinstance(meaning, Instruction) and meaning.name.startswith("OpSpecConstant"):
            return UnreadableError(
                f"%{number} is a specialization constant, whose value is set when the graph runs: "
                "fix its value with `spirv-opt --freeze-spec-const`"
            )
        fault = "nothing before it defines as one" if meaning is None else "is something else"
        return user.damaged(f"needs {what}, and has %{number}, which {fault}")
