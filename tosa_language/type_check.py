"""Checks the types in a constraint's expressions, since a comparison that is never true turns a rule off in silence.

What is not part of the language at all passes here, and is the compiler's to refuse.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from tosa_language.comparisons import Never, Operand, never_equal, require_names
from tosa_language.constraints import Constraint
from tosa_language.errors import SpecError
from tosa_language.expressions import parse
from tosa_language.neighbours import Families, operators_named
from tosa_language.operators import Argument, Vocabulary
from tosa_language.value_types import ANY, BOOLEAN, NUMBER, SHAPE, Kind, OperatorTypes, Type, list_of, listed

# What each function takes, and what it gives. An `operand` is the name of an input or output that is one tensor.
_SIGNATURES = {
    "abs": ("number", NUMBER),
    "min": ("number number", NUMBER),
    "max": ("number number", NUMBER),
    "sum": ("numbers", NUMBER),
    "size": ("shape", NUMBER),
    "rank": ("sized", NUMBER),
    "length": ("sized", NUMBER),
    "positions": ("list", SHAPE),
    "replaced": ("numbers number number", SHAPE),
    "broadcast": ("shape shape shape", SHAPE),
    "broadcastable": ("shape shape shape", BOOLEAN),
    "distinct": ("list number", BOOLEAN),
    "bits": ("type", NUMBER),
    "block": ("type", NUMBER),
    "is_integer": ("type", BOOLEAN),
    "fits": ("number type", BOOLEAN),
    "power_of_two": ("number", BOOLEAN),
    "is_nan": ("number", BOOLEAN),
    "is_finite": ("number", BOOLEAN),
    "is_constant": ("operand", BOOLEAN),
    "least": ("operand", NUMBER),
    "greatest": ("operand", NUMBER),
    "within": ("operand number number", BOOLEAN),
    "pairs": ("operand operand", ANY),
}


def check_types(
    constraint: Constraint, uses: Iterable[tuple[str, Vocabulary]], families: Families | None = None
) -> None:
    """Type-checks a constraint for each of its `uses`, an operator with its version. Raises SpecError."""
    idle: list[dict[str, str]] = []
    for operator, vocabulary in uses:
        checker = _Checker(OperatorTypes(operator, vocabulary), families or {})
        try:
            checker.constraint(constraint)
        except SpecError as error:
            which = f"for {operator}, " if len(constraint.operators) > 1 else ""
            raise SpecError(f"{constraint.place}: {which}{error}") from None
        idle.append(checker.idle)
    for text, complaint in idle[0].items() if idle else ():
        if all(text in each for each in idle):
            raise SpecError(f"{constraint.place}: {complaint}")


@dataclass(frozen=True)
class _Settled:
    """A condition that has one `outcome` for every node, because of the comparison in `text`."""

    outcome: bool
    text: str
    complaint: str
    suits_a_family: bool


@dataclass(frozen=True)
class _Checker:
    """Checks one operator. `idle` has a complaint for each expression that is useless here, but may serve another."""

    types: OperatorTypes
    families: Families
    defined: dict[str, Type] = field(default_factory=dict)
    idle: dict[str, str] = field(default_factory=dict)

    def constraint(self, constraint: Constraint) -> None:
        if constraint.when:
            self._whole_condition(parse(constraint.when))
        for name, text in constraint.let.items():
            self.defined[name] = self._value(parse(text))
        self._whole_condition(parse(constraint.holds))
        for text in re.findall(r"\{([^{}]*)\}", constraint.message):
            self._value(parse(text))

    def _whole_condition(self, node: ast.expr) -> None:
        if settled := self._condition(node):
            if not settled.suits_a_family:
                raise SpecError(settled.complaint)
            self.idle[settled.text] = settled.complaint

    def _condition(self, node: ast.expr) -> _Settled | None:
        match node:
            case ast.UnaryOp(op=ast.Not()):
                settled = self._condition(node.operand)
                return settled and replace(settled, outcome=not settled.outcome)
            case ast.BoolOp():
                return self._joined([self._condition(each) for each in node.values], isinstance(node.op, ast.And))
            case ast.Compare():
                steps = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
                return self._joined([self._comparison(*step) for step in steps], need_all=True)
            case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp() as loop]):
                return self._in_loop(loop)._condition(loop.elt)
            case ast.Call(func=ast.Name(id="followed_by" | "preceded_by" as name), args=[_, neighbours, condition]):
                vocabulary = self.types.vocabulary
                answers = [
                    replace(self, types=OperatorTypes(operator, vocabulary))._condition(condition)
                    for operator in operators_named(neighbours, self.families, vocabulary, name)
                ]
                return answers[0] if all(each and not each.outcome for each in answers) else None
        kind = self._value(node).kind
        if kind not in (Kind.BOOLEAN, Kind.ELEMENT, Kind.ANY):
            text = ast.unparse(node)
            advice = f", as in {text} != 0" if kind is Kind.NUMBER else " with something"
            raise SpecError(f"`{text}` is {kind.value}, and not a condition; compare it{advice}")
        return None

    def _joined(self, parts: list[_Settled | None], need_all: bool) -> _Settled | None:
        """The fixed outcome of an `and` or an `or`, if it has one.

        A needless alternative, as in `t == 'i8' or t == 'i4'`, is harmless. One that overrules the others is not.
        """
        for part in parts:
            if part and part.outcome != need_all:
                if len(parts) > 1:
                    self.idle[part.text] = part.complaint
                return part
        return parts[0] if all(parts) else None

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> _Settled | None:
        text, vocabulary = ast.unparse(ast.Compare(left, [op], [right])), self.types.vocabulary
        first, second = self._operand(left), self._operand(right)
        try:
            if isinstance(op, ast.Eq | ast.NotEq):
                never = never_equal(first, second, vocabulary)
            elif isinstance(op, ast.In | ast.NotIn):
                never = self._never_among(first, second)
            else:
                _require_number(first)
                _require_number(second)
                return None
        except SpecError as error:
            raise SpecError(f"in `{text}`, {error}") from None
        if never is None:
            return None
        outcome = isinstance(op, ast.NotEq | ast.NotIn)
        complaint = f"`{text}` is {'always' if outcome else 'never'} true: in {self.types.operator}, {never.reason}"
        return _Settled(outcome, text, complaint, never.suits_a_family)

    def _never_among(self, value: Operand, items: Operand) -> Never | None:
        _require_list(items)
        if value.type.kind is Kind.LIST:
            raise SpecError(f"`{value.text}` is a list, and `in` looks for one value; use `==` and `or`")
        members = [items.type.item] if items.type.members is None else items.type.members
        answers = [never_equal(value, items.member(each), self.types.vocabulary) for each in members]
        if not answers:
            return Never("the list is empty")
        return answers[0] if all(answers) else None

    def _in_loop(self, loop: ast.GeneratorExp | ast.ListComp) -> _Checker:
        defined = dict(self.defined)
        for clause in loop.generators:
            source = self._operand(clause.iter)
            _require_list(source)
            match clause.target, clause.iter:
                case ast.Name(id=name), _:
                    defined[name] = source.type.item or ANY
                case ast.Tuple(elts=targets), ast.Call(args=operands):
                    for target, operand in zip(targets, operands, strict=False):
                        argument = self._argument(operand)
                        defined[ast.unparse(target)] = self.types.element_of(argument) if argument else ANY
        return replace(self, defined=defined)

    def _operand(self, node: ast.expr) -> Operand:
        return Operand(ast.unparse(node), self._value(node))

    def _value(self, node: ast.expr) -> Type:
        match node:
            case ast.Constant(value=bool()):
                return BOOLEAN
            case ast.Constant(value=int() as number):
                return Type(Kind.NUMBER, number=number)
            case ast.Constant(value=str() as word):
                return Type(Kind.WORD, (word,))
            case ast.Name(id=name):
                return self.defined.get(name) or self.types.of_name(name)
            case ast.UnaryOp(op=ast.USub()):
                negated = self._number(node.operand).number
                return Type(Kind.NUMBER, number=negated and -negated)
            case ast.BinOp():
                self._number(node.left)
                self._number(node.right)
                return NUMBER
            case ast.Subscript():
                return self._subscript(node)
            case ast.List(elts=members):
                return listed([self._member(each) for each in members])
            case ast.ListComp() | ast.GeneratorExp():
                return list_of(self._in_loop(node)._member(node.elt))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(name, arguments)
        return ANY

    def _number(self, node: ast.expr) -> Type:
        _require_number(operand := self._operand(node))
        return operand.type

    def _member(self, node: ast.expr) -> Type:
        """The type of a list's member. A list within a list counts as any type, since the compiler refuses it."""
        member = self._value(node)
        return ANY if member.kind is Kind.LIST else member

    def _subscript(self, node: ast.Subscript) -> Type:
        _require_list(items := self._operand(node.value))
        members, item = items.type.members, items.type.item or ANY
        if isinstance(node.slice, ast.Slice):
            ends = [self._number(each) if each else None for each in (node.slice.lower, node.slice.upper)]
            if members is None or any(each and each.number is None for each in ends):
                return list_of(item)
            start, stop = (each.number if each else None for each in ends)
            return replace(items.type, members=members[start:stop])
        index = self._number(node.slice).number
        if members is None or index is None:
            return item
        if -len(members) <= index < len(members):
            return members[index]
        text = ast.unparse(node)
        self.idle[text] = f"there is no `{text}`: {items.text} has {len(members)} values, which are counted from 0"
        return item

    def _argument(self, node: ast.expr) -> Argument | None:
        return self.types.scope.arguments.get(node.id) if isinstance(node, ast.Name) else None

    def _call(self, name: str, arguments: Sequence[ast.expr]) -> Type:
        if name in _SIGNATURES:
            parameters, result = _SIGNATURES[name]
            if name in ("min", "max") and len(arguments) != 2:
                raise SpecError(f"{name} takes two numbers; to bound a list, write all(... for each in the list)")
            for parameter, node in zip(parameters.split(), arguments, strict=False):
                try:
                    self._require(parameter, node)
                except SpecError as error:
                    raise SpecError(f"in {name}(...), {error}") from None
            return result
        if name in ("inputs", "outputs"):
            return self.types.tensor_list
        argument = self._argument(arguments[0]) if len(arguments) == 1 else None
        if argument and name in ("values", "members"):
            self._require("operand", arguments[0])
            return self.types.values_of(argument)
        if argument and name in ("shape_of", "type_of"):
            if argument.kind in ("enum", "string", "graph") or (name, argument.kind) == ("shape_of", "scalar"):
                raise SpecError(f"{name} takes a tensor, and {argument.name} is none; use {argument.name} itself")
            return self.types.shape_of(argument) if name == "shape_of" else self.types.data_type(argument.type)
        return ANY

    def _require(self, parameter: str, node: ast.expr) -> None:
        argument = self._argument(node)
        if parameter == "operand":
            if argument and (argument.category == "attribute" or argument.kind.endswith("_list")):
                what = "an attribute" if argument.category == "attribute" else "a list of tensors"
                raise SpecError(f"{argument.name} is {what}, and an operand is needed; use {argument.name} itself")
            return
        given = self._operand(node)
        if parameter == "number":
            _require_number(given)
        elif parameter == "type":
            self._require_data_type(given)
        elif not (parameter == "sized" and argument and argument.kind in ("tensor", "shape")):
            _require_list(given)
            if parameter in ("numbers", "shape") and not (given.type.item or ANY).is_numeric:
                raise SpecError(f"`{given.text}` is not a list of numbers")
            if parameter == "shape" and (tensor := given.type.tensor):
                raise SpecError(f"`{given.text}` is the values of a tensor, and its shape is shape_of({tensor})")

    def _require_data_type(self, given: Operand) -> None:
        if given.type.kind is Kind.WORD:
            require_names(given.type.names, Operand("a type", self.types.any_data_type), self.types.vocabulary)
        elif given.type.kind not in (Kind.DATA_TYPE, Kind.ANY):
            example = f"type_of({given.type.tensor})" if given.type.tensor else "a type variable or 'i8'"
            raise SpecError(f"`{given.text}` is {given.type.kind.value}, and a data type is needed, such as {example}")


def _require_number(given: Operand) -> None:
    if not given.type.is_numeric:
        advice = {
            Kind.LIST: f"; take one member, as in {given.text}[0], or test each with all(... for each in {given.text})",
            Kind.DATA_TYPE: f"; its width is bits({given.text})",
        }
        kind = given.type.kind
        raise SpecError(f"`{given.text}` is {kind.value}, and a number is needed{advice.get(kind, '')}")


def _require_list(given: Operand) -> None:
    if given.type.kind not in (Kind.LIST, Kind.ANY):
        raise SpecError(f"`{given.text}` is {given.type.kind.value}, and a list is needed, such as [{given.text}]")
