"""Compiles the constraint language, a small subset of Python's expressions, to Python. Nothing is evaluated.

A condition is compiled for one outcome: the code is true only if that outcome is certain. Negations are pushed
down to the comparisons, so an unknown value, which compares as false, can never decide a rule.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from copy import copy
from typing import Self

from tosa_language.errors import SpecError
from tosa_language.operators import Argument
from tosa_language.scope import GRAPH, LIST, LISTS, SCALAR, TYPED_SHAPES, Scope, UnboundError, Value, shape_code

# The formatter never splits a string, so a long one is written in pieces.
PIECE_WIDTH = 90
LONGEST = 1000
_DEEPEST = 40
_ARITHMETIC = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.LShift: "<<",
    ast.RShift: ">>",
}
# Each comparison, and its opposite.
_COMPARISONS = {
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Lt: ("<", ">="),
    ast.LtE: ("<=", ">"),
    ast.Gt: (">", "<="),
    ast.GtE: (">=", "<"),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
}
# The functions of tosa_rules.language: the least and most arguments, and the depth of the result.
_FUNCTIONS = {
    "size": (1, 1, SCALAR),
    "sum": (1, 1, SCALAR),
    "bits": (1, 1, SCALAR),
    "block": (1, 1, SCALAR),
    "positions": (1, 1, LIST),
    "replaced": (2, 3, LIST),
    "broadcast": (2, 3, LIST),
}
# Python's own would take an unknown value for a small one, so these have helpers, each with its number of arguments.
_NUMERIC = {"abs": ("magnitude", 1), "min": ("smaller", 2), "max": ("larger", 2)}
# Predicates, with their numbers of arguments. The first may answer "unknown", and the second always know.
_PREDICATES = {"power_of_two": (1, 1), "is_nan": (1, 1), "is_finite": (1, 1), "fits": (2, 2), "distinct": (2, 2)}
_SURE_PREDICATES = {"is_integer": (1, 1), "broadcastable": (2, 3)}
# Functions of one argument's name.
_READINGS = {
    "values": ("call.values({!r})", LIST),
    "members": ("call.members({!r})", LIST),
    "least": ("call.bounds({!r})[0]", SCALAR),
    "greatest": ("call.bounds({!r})[1]", SCALAR),
}
HELPERS = frozenset(
    {*_FUNCTIONS, *_PREDICATES, *_SURE_PREDICATES, *(helper for helper, _ in _NUMERIC.values())} - {"sum"}
    | {"along", "among", "at", "differ", "length", "quotient", "same", "show", "sliced", "spread"}
)
RESERVED = HELPERS | {"call", "all", "any", "sum", "l", "I", "O"}


def parse(text: str) -> ast.expr:
    if len(text) > LONGEST or not text.isascii():
        raise SpecError("an expression is too long, or is not ASCII")
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise SpecError(f"{text!r} is not an expression") from None
    level: list[ast.AST] = [tree]
    for _ in range(_DEEPEST):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise SpecError(f"{text!r} is nested too deeply")
    return tree


def tidy(code: str) -> str:
    """Removes the brackets that an expression does not need."""
    return ast.unparse(_Flattener().visit(ast.parse(code, mode="eval")))


def all_of(conditions: Iterable[str]) -> str:
    return tidy(" and ".join(f"({condition})" for condition in conditions))


def names_in(lines: Iterable[str]) -> set[str]:
    return {node.id for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)}


class _Flattener(ast.NodeTransformer):
    """Makes `a or (b or c)` into `a or b or c`."""

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.BoolOp:
        self.generic_visit(node)
        nested = (
            each.values if isinstance(each, ast.BoolOp) and type(each.op) is type(node.op) else [each]
            for each in node.values
        )
        return ast.BoolOp(node.op, [value for values in nested for value in values])


def _refuse(node: ast.AST, why: str = "is not part of the constraint language") -> SpecError:
    return SpecError(f"`{ast.unparse(node)}` {why}")


class Compiler:
    """Compiles the expressions of one rule, which may define names of its own."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._locals: dict[str, Value] = {}

    def define(self, name: str, text: str) -> str:
        if isinstance(tree := parse(text), ast.GeneratorExp):  # It would be empty at its second use.
            raise _refuse(tree, "needs square brackets to be given a name")
        value = self.value(tree)
        return f"{self._declare(name, value.depth)} = {tidy(value.code)}"

    def _declare(self, name: str, depth: int) -> str:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise SpecError(f"{name!r} cannot be defined: it is not a lower-case name")
        if self._scope.has(name):
            raise UnboundError(f"it defines {name}, which the operator has already")
        self._locals[name] = Value(self._scope.variable(name), depth)
        return self._locals[name].code

    def certainly(self, text: str, outcome: bool) -> str:
        return tidy(self._truth(parse(text), outcome))

    def message(self, template: str) -> str:
        """A string in pieces, with each `{expression}` filled in."""
        if not "".join(template.split()).isprintable():
            raise SpecError(f"the message {template!r} has a character that cannot be printed")
        pieces = [""]
        for part in re.findall(r"\{[^{}]*\}|[^{} ]+ *| +|[{}]", " ".join(template.split())):
            if part in "{}" or re.search(r'["\\]', part):
                raise SpecError(f"the message {template!r} has a stray brace, a double quote or a backslash")
            if part.startswith("{"):
                value = self.value(parse(part[1:-1]))
                part = "{" + tidy(f"show({value.code})" if value.depth or "size(" in value.code else value.code) + "}"
            if pieces[-1] and len(pieces[-1] + part) > PIECE_WIDTH:
                pieces.append("")
            pieces[-1] += part
        return " ".join(f'{"f" if "{" in piece else ""}"{piece}"' for piece in pieces)

    def _truth(self, node: ast.expr, outcome: bool) -> str:
        match node:
            case ast.UnaryOp(op=ast.Not()):
                return self._truth(node.operand, not outcome)
            case ast.BoolOp():
                parts = [self._truth(each, outcome) for each in node.values]
                return _joined(parts, isinstance(node.op, ast.And) == outcome)
            case ast.Compare():
                steps = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
                return _joined([self._comparison(*step, outcome) for step in steps], outcome)
            case ast.Call(func=ast.Name(id="all" | "any" as name), args=[ast.GeneratorExp() as loop], keywords=[]):
                inner = self._inner()
                clause = inner._loop(loop.generators)
                return f"{'all' if (name == 'all') == outcome else 'any'}({inner._truth(loop.elt, outcome)} {clause})"
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                code, is_sure = self._predicate(name, node)
                return code if outcome else f"(not {code})" if is_sure else f"({code} is False)"
            case ast.Constant(value=bool() as value):
                return str(value == outcome)
            case ast.Name():
                code = self.value(node).code
                return code if outcome else f"({code} is False)"
        raise _refuse(node, "is not a condition")

    def _predicate(self, name: str, node: ast.Call) -> tuple[str, bool]:
        match name, node.args:
            case "is_constant", [operand]:
                return f"call.is_constant({self._argument(operand).name!r})", True
            case "within", [operand, least, greatest]:
                bounds = f"{self.value(least).code}, {self.value(greatest).code}"
                return f"call.within({self._argument(operand).name!r}, {bounds})", False
        counts = (_PREDICATES | _SURE_PREDICATES).get(name)
        if counts is None:
            raise _refuse(node, "is not a condition")
        return self._applied(name, node, *counts), name in _SURE_PREDICATES

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr, outcome: bool) -> str:
        if type(op) not in _COMPARISONS:
            raise SpecError("`is` is not part of the constraint language")
        symbol = _COMPARISONS[type(op)][not outcome]
        first, second = self.value(left), self.value(right)
        if symbol.endswith("in"):
            if not (isinstance(left, ast.Name) and left.id.endswith("_t") and isinstance(right, ast.List)):
                found = f"among({self._number(left)}, {self._list(right).code})"
                return found if symbol == "in" else f"({found} is False)"
        elif first.depth or second.depth:
            if symbol not in ("==", "!="):
                raise UnboundError(f"`{ast.unparse(left)}` is compared as a list, and lists can only be equal")
            return f"{'same' if symbol == '==' else 'differ'}({first.code}, {second.code})"
        elif isinstance(left, ast.Constant):
            first, second, symbol = second, first, symbol.translate(str.maketrans("<>", "><"))
        return f"({first.code} {symbol} {second.code})"

    def _inner(self, scope: Scope | None = None) -> Self:
        """Makes a compiler for the body of a loop, whose names mean nothing after it."""
        inner = copy(self)
        inner._scope, inner._locals = scope or self._scope, dict(self._locals)
        return inner

    def _loop(self, clauses: list[ast.comprehension]) -> str:
        match clauses:
            case [ast.comprehension(target=ast.Name(id=name), iter=source, ifs=[], is_async=0)]:
                items = self._list(source)
                return f"for {self._declare(name, max(items.depth - 1, SCALAR))} in {items.code}"
            case [
                ast.comprehension(
                    target=ast.Tuple(elts=[ast.Name(id=first), ast.Name(id=second)]),
                    iter=ast.Call(func=ast.Name(id="pairs"), args=[left, right], keywords=[]),
                    ifs=[],
                    is_async=0,
                )
            ]:
                names = f"{self._declare(first, SCALAR)}, {self._declare(second, SCALAR)}"
                return f"for {names} in call.pairs({self._argument(left).name!r}, {self._argument(right).name!r})"
        raise SpecError("a loop is `for x in list` or `for x, y in pairs(a, b)`, with no `if`")

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value=int() as number):
                return Value(f"({number})")
            case ast.Constant(value=str() as text) if re.fullmatch(r"[\w-]+", text, re.ASCII):
                return Value(repr(text))
            case ast.Name(id=name):
                return self._locals.get(name) or self._scope.value(name)
            case ast.UnaryOp(op=ast.USub()):
                return Value(f"(-{self._number(node.operand)})")
            case ast.BinOp(op=ast.Div()):
                return Value(f"quotient({self._number(node.left)}, {self._number(node.right)})")
            case ast.BinOp(op=op) if type(op) in _ARITHMETIC:
                return Value(f"({self._number(node.left)} {_ARITHMETIC[type(op)]} {self._number(node.right)})")
            case ast.Subscript(slice=ast.Slice(lower=start, upper=stop, step=None)):
                items = self._list(node.value)
                ends = ", ".join(self._number(each) if each else "None" for each in (start, stop))
                return Value(f"sliced({items.code}, {ends})", items.depth)
            case ast.Subscript():
                items = self._list(node.value)
                return Value(f"at({items.code}, {self._number(node.slice)})", max(items.depth - 1, SCALAR))
            case ast.List(elts=members):
                return Value("(" + "".join(f"{self._number(each)}, " for each in members) + ")", LIST)
            case ast.ListComp() | ast.GeneratorExp():
                return self._comprehension(node)
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self._call(name, node)
        raise _refuse(node)

    def _number(self, node: ast.expr) -> str:
        value = self.value(node)
        if value.depth > SCALAR:
            raise UnboundError(f"`{ast.unparse(node)}` is a list, where one value is needed")
        return value.code

    def _list(self, node: ast.expr) -> Value:
        value = self.value(node)
        if value.depth == SCALAR:
            raise UnboundError(f"`{ast.unparse(node)}` is one value, where a list is needed")
        return value

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Value:
        inner = self._inner()
        clause = inner._loop(node.generators)
        body = f"{inner._number(node.elt)} {clause}"
        if isinstance(node, ast.GeneratorExp):
            return Value(f"({body})", LIST)
        # Over a list of unknown length the result is unknown too, rather than a list of one.
        source = clause.partition(" in ")[2]
        if len(source) > LONGEST:  # It is written twice, so lists of lists would double at each level.
            raise _refuse(node, "is nested too deeply")
        return Value(f"along({source}, [{body}])", LIST)

    def _argument(self, node: ast.expr) -> Argument:
        if not isinstance(node, ast.Name):
            raise _refuse(node, "is not the name of an argument")
        return self._scope.argument(node.id)

    def _applied(self, name: str, node: ast.Call, least: int, most: int) -> str:
        if not least <= len(node.args) <= most:
            raise _refuse(node, "has the wrong number of arguments")
        return f"{name}({', '.join(self.value(each).code for each in node.args)})"

    def _call(self, name: str, node: ast.Call) -> Value:
        if name in _NUMERIC and len(node.args) == _NUMERIC[name][1]:
            return Value(f"{_NUMERIC[name][0]}({', '.join(map(self._number, node.args))})")
        if name in _FUNCTIONS:
            least, most, depth = _FUNCTIONS[name]
            return Value(self._applied(name, node, least, most), depth)
        if len(node.args) != 1:
            raise _refuse(node)
        (operand,) = node.args
        if name in ("rank", "length"):
            return self._length(name, operand)
        if name in ("inputs", "outputs") and (graph := self.value(operand)).depth == GRAPH:
            return Value(f"at({graph.code}, {int(name == 'outputs')})", TYPED_SHAPES)
        if name in _READINGS:
            return Value(_READINGS[name][0].format(self._argument(operand).name), _READINGS[name][1])
        if name == "shape_of":
            argument = self._argument(operand)
            return Value(shape_code(argument), LISTS if argument.kind.endswith("_list") else LIST)
        if name == "type_of":
            declared = self._argument(operand).type
            return self._scope.value(declared) if declared.endswith("_t") else Value(repr(declared))
        raise _refuse(node)

    def _length(self, name: str, operand: ast.expr) -> Value:
        """Compiles an operand's rank or length from its shape, so that its values are not read."""
        if isinstance(operand, ast.Name) and self._scope.is_argument(operand.id):
            argument = self._argument(operand)
            if argument.kind == "tensor" and name == "rank":
                return Value(f"length({shape_code(argument)})")
            if argument.kind in ("tensor", "shape"):
                return Value(f"at({shape_code(argument)}, 0)")
        return Value(f"length({self._list(operand).code})")


def _joined(parts: list[str], need_all: bool) -> str:
    """Joins with `and` or `or`."""
    return "(" + (" and " if need_all else " or ").join(parts) + ")"
