"""The arithmetic of the tables' shapes and limits, such as `W/2 + 1` and `2*rank(shape1)`."""

import ast
import operator
from collections.abc import Callable
from functools import cache

_OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.floordiv}


@cache
def dimensions(shape: str) -> tuple[str, ...]:
    """The expression of each dimension of `[N,H,W]`. A shape that is only named has none."""
    return tuple(each.strip() for each in shape[1:-1].split(",")) if shape.startswith("[") else ()


@cache
def _parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


def evaluate(expression: str, value_of: Callable[[str], int]) -> int:
    """`value_of` is asked for each name, and for each call as it is written."""

    def value(node: ast.expr) -> int:
        if isinstance(node, ast.BinOp):
            return int(_OPERATIONS[type(node.op)](value(node.left), value(node.right)))
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        return value_of(node.id if isinstance(node, ast.Name) else ast.unparse(node))

    return value(_parsed(expression))


def settings_for(expression: str, amount: int) -> list[dict[str, int]]:
    """Ways to give a limit's expression that value: a name, a product of two, or a quotient."""
    node = _parsed(expression)
    if not isinstance(node, ast.BinOp):
        return [{expression: amount}]
    left, right = ast.unparse(node.left), ast.unparse(node.right)
    if isinstance(node.op, ast.Div):
        return [{left: amount, right: 1}]
    factor = next((each for each in (2, 3) if amount % each == 0), 1)
    return [{left: amount // factor, right: factor}, {left: 1, right: amount}]
