"""Runs the code that was compiled from a user's limit, with bounds on its work and on the size of its numbers.

The compiler lets through only the language: no attribute, import or format of the file's own choosing. What is left
to bound is how often a loop runs, how long a list a function is given, and how large a number grows.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

from tosa_language.expressions import HELPERS, names_in
from tosa_rules import language
from tosa_rules.device_tables import DeviceCall
from tosa_validator.devices.inspection import InspectedCall

_MOST_BITS = 128
# A step is about the time that one part of an expression takes. Looking at a neighbour takes this many.
_STEPS_OF_A_NEIGHBOUR = 200
_NEIGHBOUR_QUESTIONS = ("followed_by", "preceded_by", "only_read_by", "also_read_by", "is_shared", "is_reshaped")


def bounded_function(body: Sequence[str], conditions: Mapping[str, object]) -> Callable[[DeviceCall], Any]:
    """Makes a function with bounded work from a limit's body, which may call the named `conditions`."""
    tree = ast.parse("\n".join(body))
    steps = _steps(tree)
    lines = [f"call.spend({steps})", *ast.unparse(_Bounder().visit(tree)).splitlines()]
    names: dict[str, Any] = {name: getattr(language, name) for name in HELPERS}
    names |= {"__builtins__": {}, "all": all, "any": any, "sum": sum, "size": _size, "replaced": _replaced}
    # A file's own names start with a letter, so they cannot hide these.
    names |= {"_number": _number, "_places": _places, "_counted": _counted, "_read": _read}
    names |= {name: conditions[name] for name in names_in(body) if name in conditions}
    exec("def _check(call):\n" + "".join(f"    {line}\n" for line in lines), names)
    check: Callable[[DeviceCall], Any] = names["_check"]
    return check


def _steps(tree: ast.AST) -> int:
    return sum(_STEPS_OF_A_NEIGHBOUR if _finds_a_neighbour(node) else 1 for node in ast.walk(tree))


def _finds_a_neighbour(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in _NEIGHBOUR_QUESTIONS


def _applied(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function), list(arguments), [])


class _Bounder(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        right = _applied("_places" if isinstance(node.op, ast.LShift) else "_number", node.right)
        return ast.BinOp(_applied("_number", node.left), node.op, right)

    def visit_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> ast.expr:
        steps = _steps(node.elt) + 1
        self.generic_visit(node)
        for loop in node.generators:
            loop.iter = _applied("_counted", ast.Name("call"), loop.iter, ast.Constant(steps))
        return node

    visit_ListComp = visit_GeneratorExp

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id not in ("at", "length", "show"):
            node.args = [_applied("_read", ast.Name("call"), each) for each in node.args]
        return node


def _number(value: Any) -> Any:
    """Refuses all but numbers of a bounded size, since `*` would repeat a list and `%` would format a string."""
    if not isinstance(value, int | float | language.Unknown):
        raise TypeError(f"{language.show(value)} is not a number")
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise OverflowError(f"a number has more than {_MOST_BITS} bits")
    return value


def _places(value: Any) -> Any:
    if _number(value) > _MOST_BITS:
        raise OverflowError(f"a shift is by more than {_MOST_BITS} bits")
    return value


def _size(shape: Iterable[Any]) -> Any:
    product = 1
    for dimension in shape:
        product = _number(product * _number(dimension))
    return product


def _replaced(shape: Any, axis: Any, *dimensions: Any) -> Any:
    """The language's `replaced`, for numbers only: a list within a list could double at each step."""
    return language.replaced(shape, axis, *map(_number, dimensions))


def _counted(call: InspectedCall, items: Iterable[Any], steps: int) -> Iterator[Any]:
    for item in items:
        call.spend(steps)
        yield item


def _read(call: InspectedCall, value: Any) -> Any:
    """Charges for the whole of a list that is passed to a function, which may look at all of it."""
    if isinstance(value, Sized):
        call.spend(len(value))
    return value
