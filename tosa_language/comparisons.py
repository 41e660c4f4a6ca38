"""Whether values of two types can be compared, and whether they can ever be equal."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tosa_language.errors import SpecError, suggestion
from tosa_language.operators import Vocabulary
from tosa_language.value_types import ANY, Kind, Type

# How other tools spell the start of a type's name.
_SPELLINGS = {r"[us]?int|[us]i|[us](?=\d)": "i", r"bfloat": "bf", r"float|f(?=\d)": "fp", r"boolean": "bool"}


@dataclass(frozen=True)
class Operand:
    """One side of a comparison, with its text for messages."""

    text: str
    type: Type

    def member(self, type: Type | None) -> Operand:
        return Operand(self.text, type or ANY)


@dataclass(frozen=True)
class Never:
    """Why two values are never equal. One that `suits_a_family` may be there for another operator of the limit."""

    reason: str
    suits_a_family: bool = True


def never_equal(first: Operand, second: Operand, vocabulary: Vocabulary) -> Never | None:
    """Says why two values can never be equal, if so. Raises SpecError if they are not even of one kind."""
    is_literal = first.type.kind is Kind.WORD or first.type.number is not None
    if is_literal or (second.type.kind is Kind.LIST and first.type.kind is not Kind.LIST):
        first, second = second, first
    left, right = first.type, second.type
    if Kind.ANY in (left.kind, right.kind):
        return None
    if left.kind is right.kind is Kind.LIST:
        return _never_equal_lists(first, second, vocabulary)
    if left.is_numeric and right.is_numeric:
        if left.kind is Kind.BOOLEAN and right.number not in (None, 0, 1):
            raise SpecError(f"`{first.text}` is a boolean, and never {right.number}; {_advice(first, second)}")
        return None
    if right.kind is Kind.WORD and left.kind in (Kind.DATA_TYPE, Kind.ENUM):
        require_names(right.names, first, vocabulary)
    elif left.kind is not right.kind and (left.kind, right.kind) != (Kind.TEXT, Kind.WORD):
        kinds = f"{left.kind.value} ({first.text}) with {right.kind.value} ({second.text})"
        raise SpecError(f"it compares {kinds}, and they are never equal; {_advice(first, second)}")
    if left.kind in (Kind.TEXT, Kind.WORD) or set(left.names) & set(right.names):
        return None
    return Never(f"{first.text} can only be {_choices(left.names)}")


def require_names(words: Sequence[str], meant_for: Operand, vocabulary: Vocabulary) -> None:
    """Each word must name a data type, or a value of the enum, as `meant_for` is one or the other."""
    is_enum = meant_for.type.kind is Kind.ENUM
    known = (*meant_for.type.names, *(() if is_enum else vocabulary.types))
    for word in words:
        if word not in known:
            alike = [each for each in known if _plain(each) == _plain(word)]
            nearest = f" (did you mean {alike[0]}?)" if alike else suggestion(word, known)
            what = f"a value of {meant_for.text}" if is_enum else "a data type"
            unsigned = "TOSA has no unsigned types, and " if re.match(r"u(i|int)?\d", word.lower()) else ""
            choices = _choices(meant_for.type.names)
            raise SpecError(f"{word!r} is not {what}{nearest}; {unsigned}{meant_for.text} can be {choices}")


def _never_equal_lists(first: Operand, second: Operand, vocabulary: Vocabulary) -> Never | None:
    left, right = first.type.members, second.type.members
    if left is not None and right is not None and len(left) != len(right):
        return Never(f"{second.text} has {len(right)} values, and {first.text} has {len(left)}", suits_a_family=False)
    length = len(left or right or [None])
    pairs = zip(left or [first.type.item] * length, right or [second.type.item] * length, strict=True)
    answers = [never_equal(first.member(one), second.member(other), vocabulary) for one, other in pairs]
    return next(filter(None, answers), None) if left or right else None


def _advice(first: Operand, second: Operand) -> str:
    match first.type.kind:
        case Kind.LIST if first.type.members and first.type.item and first.type.item.is_numeric:
            return f"write {first.text} == [{', '.join([second.text] * len(first.type.members))}]"
        case Kind.LIST:
            return f"test each member, as in all(... for each in {first.text}), or use `in`"
        case Kind.BOOLEAN:
            return f"write `{first.text}` or `not {first.text}`"
        case Kind.DATA_TYPE if second.type.is_numeric:
            return f"name a type, as in 'i8', or compare bits({first.text})"
        case Kind.DATA_TYPE | Kind.ENUM:
            return f"{first.text} can be {_choices(first.type.names)}"
        case Kind.TEXT:
            return "put a string in quotes"
    return f"compare {first.text} with a number, without quotes"


def _plain(name: str) -> str:
    name = name.lower().removesuffix("_t")
    for other, ours in _SPELLINGS.items():
        name = re.sub(f"^(?:{other})", ours, name)
    return name


def _choices(names: Sequence[str]) -> str:
    *others, last = [name or "untyped" for name in names]
    return f"{', '.join(others)} or {last}" if others else last
