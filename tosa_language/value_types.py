"""The types of the constraint language's values, and the type of each name that an operator has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from tosa_language.expressions import RESERVED
from tosa_language.operators import Argument, Vocabulary
from tosa_language.scope import LISTS, SCALAR, Scope, dimensions


class Kind(Enum):
    """The kinds of value, each with what a message calls it."""

    NUMBER = "a number"
    BOOLEAN = "a boolean"
    ELEMENT = "a value of a tensor"  # A number or a boolean, depending on the node's types.
    DATA_TYPE = "a data type"
    ENUM = "an enum"
    TEXT = "a string"
    WORD = "a name"  # Quoted, or an enum's value. What it is compared with says what it must be.
    LIST = "a list"
    ANY = "anything"


@dataclass(frozen=True)
class Type:
    """A value's type. `names` are those that a data type, an enum or a word can be, and `number` is a literal's.

    A list has an `item`, and `members` too if its length is known. `tensor` names the operand whose values it holds.
    """

    kind: Kind
    names: tuple[str, ...] = ()
    number: int | None = None
    item: Type | None = None
    members: tuple[Type, ...] | None = None
    tensor: str = ""

    @property
    def is_numeric(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.BOOLEAN, Kind.ELEMENT, Kind.ANY)


ANY, NUMBER, BOOLEAN = Type(Kind.ANY), Type(Kind.NUMBER), Type(Kind.BOOLEAN)


def list_of(item: Type, length: int | None = None) -> Type:
    return Type(Kind.LIST, item=item, members=None if length is None else (item,) * length)


def listed(members: Sequence[Type]) -> Type:
    """A list of known members, whose item is what they have in common."""
    kinds = {each.kind for each in members}
    if len(kinds) == 1 and Kind.LIST not in kinds:
        item = Type(kinds.pop(), _distinct(name for each in members for name in each.names))
    else:
        item = ANY
    return Type(Kind.LIST, item=item, members=tuple(members))


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


SHAPE = list_of(NUMBER)


class OperatorTypes:
    """The type of each name in one operator's scope."""

    def __init__(self, operator: str, vocabulary: Vocabulary) -> None:
        self.operator = operator
        self.vocabulary = vocabulary
        self.scope = Scope(vocabulary.operators[operator], vocabulary, RESERVED)
        self.any_data_type = Type(Kind.DATA_TYPE, tuple(vocabulary.types))
        self.tensor_list = list_of(listed([self.any_data_type, SHAPE]))

    def of_name(self, name: str) -> Type:
        """The type of a name. One that the operator lacks is left for the compiler to refuse."""
        if not self.scope.has(name):
            return ANY
        if owner := self.scope.owner(name):
            if self.scope.is_argument(name):
                return self._of_argument(owner)
            return list_of(SHAPE) if self.scope.value(name).depth == LISTS else SHAPE
        if name.endswith("_t"):
            return self.data_type(name)
        if any(name in values for values in self.vocabulary.enums.values()):
            return Type(Kind.WORD, (name,))
        return NUMBER

    def data_type(self, declared: str) -> Type:
        """The data types that a variable can stand for: any, if it is no column of the type table."""
        columns = self.vocabulary.operators[self.operator].columns
        if declared in columns:
            rows = self.vocabulary.rows_of(self.operator)
            return Type(Kind.DATA_TYPE, _distinct(row[columns.index(declared)] for row in rows))
        return self.any_data_type if declared.endswith("_t") else Type(Kind.DATA_TYPE, (declared,))

    def shape_of(self, argument: Argument) -> Type:
        if argument.kind.endswith("_list"):
            return list_of(SHAPE)
        entries = dimensions(argument)
        return list_of(NUMBER, len(entries)) if entries else SHAPE

    def element_of(self, argument: Argument) -> Type:
        names = self.data_type(argument.type).names
        return NUMBER if "bool" not in names else BOOLEAN if len(names) == 1 else Type(Kind.ELEMENT)

    def values_of(self, argument: Argument) -> Type:
        entries = dimensions(argument) or ()
        length = int(entries[0]) if len(entries) == 1 and entries[0].isdecimal() else None
        is_data = argument.kind == "tensor" and argument.category != "attribute"
        return replace(list_of(self.element_of(argument), length), tensor=argument.name if is_data else "")

    def _of_argument(self, argument: Argument) -> Type:
        match argument.kind:
            case "enum" if argument.type in self.vocabulary.numeric_enums:
                return NUMBER
            case "enum":
                return Type(Kind.ENUM, tuple(self.vocabulary.enums[argument.type]))
            case "string":
                return Type(Kind.TEXT)
            case "graph":
                return list_of(self.tensor_list, 2)
            case "tensor_list" | "shape_list":
                return self.tensor_list
        is_one_value = self.scope.value(argument.name).depth == SCALAR
        return self.element_of(argument) if is_one_value else self.values_of(argument)
