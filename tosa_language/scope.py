"""The names that an operator's rules may use, and the Python that gives each its value."""

from __future__ import annotations

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tosa_language.errors import SpecError
from tosa_language.operators import Argument, Operator, Vocabulary

# How many lists deep a value is. It decides how the value is compared and shown.
SCALAR, LIST, LISTS, TYPED_SHAPES, GRAPH = range(5)
_DEPTHS = {"tensor": LIST, "shape": LIST, "tensor_list": TYPED_SHAPES, "shape_list": TYPED_SHAPES, "graph": GRAPH}
_NAME = r"[A-Za-z]\w*"


class UnboundError(SpecError):
    """An expression does not fit this operator's arguments, though it may fit those of another version."""


class ShapeError(SpecError):
    def __init__(self, argument: Argument) -> None:
        super().__init__(f"the shape {argument.shape!r} is not understood")
        self.argument = argument.name


@dataclass(frozen=True)
class Value:
    code: str
    depth: int = SCALAR


@dataclass(frozen=True)
class _Assignment:
    """`names` take the members of `code` in turn if `unpacks`, and otherwise there is one, which takes it whole."""

    names: tuple[str | None, ...]
    code: str
    unpacks: bool = False


def dimensions(argument: Argument) -> list[str] | None:
    """The entries of a shape that is written as a list."""
    if not (argument.shape.startswith("[") and argument.shape.endswith("]")):
        return None
    return [entry.strip() for entry in argument.shape[1:-1].split(",") if entry.strip()]


def shape_code(argument: Argument) -> str:
    return f"call.shapes[{argument.name!r}]"


class Scope:
    """A name in a shape takes its value from the first argument that has it. `equalities` are the arguments whose
    shapes say more than that, and so must be checked. An `inline` scope has no variables, and so no prologue."""

    def __init__(
        self, operator: Operator, vocabulary: Vocabulary, reserved: frozenset[str], inline: bool = False
    ) -> None:
        self._inline = inline
        self.arguments = {argument.name: argument for argument in operator.arguments}
        self.equalities: list[Argument] = []
        self._reserved = reserved
        self._values = {name: Value(repr(name)) for values in vocabulary.enums.values() for name in values}
        self._shape_names: dict[str, Argument] = {}
        self._assignments: list[_Assignment] = []
        self._bound: set[str] = set()
        for name in dict.fromkeys([*operator.columns, *(each.type for each in operator.arguments)]):
            if name.endswith("_t") and name not in vocabulary.enums:
                self._assign(name, f"call.types[{name!r}]", SCALAR)
            elif name in operator.columns:
                self._assign(name, f"call.numbers[{name!r}]", SCALAR)
        # A constant's `values` attribute is the data of its output, so its shape cannot differ.
        is_constant = any(each.category == "output" and each.constant_under for each in operator.arguments)
        for argument in operator.arguments:
            if not (is_constant and argument.category == "attribute"):
                self._bind_shape(argument)
        for argument in operator.arguments:
            self._bind_value(argument, argument.type in vocabulary.numeric_enums)

    def variable(self, name: str) -> str:
        return f"{name}_" if keyword.iskeyword(name) or name in self._reserved else name

    def _assign(self, name: str, code: str, depth: int) -> None:
        self._bound.add(name)
        self._values[name] = Value(code if self._inline else self.variable(name), depth)
        self._assignments.append(_Assignment((name,), code))

    def _unpack(self, entries: Sequence[str], code: str) -> bool:
        """Bind each entry that is a new name. Says whether all were."""
        names: list[str | None] = []
        for index, entry in enumerate(entries):
            is_new = re.fullmatch(_NAME, entry) and entry not in self._bound and entry not in self.arguments
            names.append(entry if is_new else None)
            if is_new:
                self._bound.add(entry)
                self._values[entry] = Value(f"{code}[{index}]" if self._inline else self.variable(entry))
        self._assignments.append(_Assignment(tuple(names), code, unpacks=True))
        return all(names)

    def _describes_itself(self, argument: Argument) -> bool:
        """VARIABLE's var_shape has the shape `var_shape`, which says nothing."""
        is_a_shape_elsewhere = any(each.shape == argument.name for each in self.arguments.values() if each != argument)
        return argument.shape in (argument.name, f"[rank({argument.name})]") and not is_a_shape_elsewhere

    def _bind_shape(self, argument: Argument) -> None:
        shape, entries = argument.shape, dimensions(argument)
        if not shape or self._describes_itself(argument):
            return
        if entries is not None and not argument.kind.endswith("_list"):
            only_binds = self._unpack(entries, f"spread({shape_code(argument)}, {len(entries)})")
            if not only_binds or list(map(str, argument.ranks or ())) != [str(len(entries))] * 2:
                self.equalities.append(argument)
        elif argument.scale_type and (pair := re.fullmatch(rf"\(({_NAME}), *({_NAME})\)", shape)):
            for index, name in enumerate(pair.groups()):
                self._shape_names[name] = argument
                self._assign(name, f"at({shape_code(argument)}, {index})", LIST)
        elif not re.fullmatch(_NAME, shape):
            raise ShapeError(argument)
        elif shape in self._bound:
            self.equalities.append(argument)
        else:
            self._shape_names[shape] = argument
            self._assign(shape, shape_code(argument), LISTS if argument.kind.endswith("_list") else LIST)

    def _bind_value(self, argument: Argument, is_number: bool) -> None:
        name = argument.name
        if argument.elements:
            self._unpack(argument.elements, f"call.elements({name!r}, {len(argument.elements)})")
        if name in self._bound:
            return
        if is_number:
            self._assign(name, f"call.numbers[{name!r}]", SCALAR)
        elif argument.category == "attribute" or argument.kind.endswith("_list"):
            self._assign(name, f"call.given[{name!r}]", _DEPTHS.get(argument.kind, SCALAR))
        elif argument.shape == "[1]":
            # An operand's values are read where they are used, so that a rule that is settled without them reads none.
            self._values[name] = Value(f"call.value({name!r})")
        else:
            self._values[name] = Value(f"call.values({name!r})", LIST)

    def has(self, name: str) -> bool:
        return name in self._values

    def value(self, name: str) -> Value:
        if name not in self._values:
            raise UnboundError(f"the operator has nothing named {name}; it has {', '.join(self._own_names())}")
        return self._values[name]

    def _own_names(self) -> list[str]:
        return [name for name in self._values if name in self._bound or name in self.arguments]

    def argument(self, name: str) -> Argument:
        if name not in self.arguments:
            raise UnboundError(f"the operator has no argument named {name}")
        return self.arguments[name]

    def is_argument(self, name: str) -> bool:
        """A shape's name hides an argument's, as in RESHAPE, where both are `shape`."""
        return name in self.arguments and name not in self._shape_names

    def owner(self, name: str) -> Argument | None:
        """The argument that has this name, or whose shape has."""
        return self._shape_names.get(name) or self.arguments.get(name)

    def prologue(self, used: set[str]) -> list[str]:
        """The assignments of those variables that are `used`."""
        lines = []
        for assignment in self._assignments:
            names = [self.variable(name) if name and self.variable(name) in used else "_" for name in assignment.names]
            if set(names) - {"_"}:
                lone = "," if assignment.unpacks and len(names) == 1 else ""
                lines.append(f"{', '.join(names)}{lone} = {assignment.code}")
        return lines
