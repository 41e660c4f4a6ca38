"""Reads the `example` of a device's limit: the operators of a graph that breaks it, each written as a call."""

import ast
from dataclasses import dataclass

from tosa_language.errors import SpecError
from tosa_language.expressions import RESERVED, parse
from tosa_language.neighbours import require_operator
from tosa_language.operators import Vocabulary
from tosa_language.scope import Scope

Value = int | str | tuple[int, ...]

_OWN_OPERATOR = "this"
_MOST_STEPS = 8
# The greatest size or attribute. Only a constant operand, such as a multiplier, may be greater.
_MOST = 1 << 20
_MOST_CONSTANT = 1 << 31


@dataclass(frozen=True)
class ExampleStep:
    """An `operator` with some `values`, by the specification's names.

    It `reads` the result of the step with that number, where 0 stands for the graph's input. A result that is
    `returned` is an output though another step reads it, and a RESCALE with a `unit_scale` multiplies by 1.
    """

    operator: str
    values: dict[str, Value]
    reads: int
    returned: bool
    unit_scale: bool


def example_steps(text: str, operator: str) -> list[ExampleStep]:
    """The steps of the example for one operator of its limit."""
    tree = parse(text)
    calls = tree.elts if isinstance(tree, ast.Tuple) else [tree]
    if not 0 < len(calls) <= _MOST_STEPS:
        raise SpecError(f"it must have from 1 to {_MOST_STEPS} steps")
    return [_step(call, operator, number) for number, call in enumerate(calls)]


def check_example(text: str, operator: str, vocabulary: Vocabulary) -> None:
    """Raises SpecError if it names what the specification does not have."""
    steps = example_steps(text, operator)
    if all(step.operator != operator for step in steps):
        raise SpecError(f"it has no step `{_OWN_OPERATOR}`, which stands for the limit's operator")
    for step in steps:
        require_operator(step.operator, vocabulary, "a step")
        scope = Scope(vocabulary.operators[step.operator], vocabulary, RESERVED)
        for name, value in step.values.items():
            scope.value(name)
            is_operand = scope.is_argument(name) and scope.argument(name).kind == "tensor"
            most = _MOST_CONSTANT if is_operand else _MOST
            if any(isinstance(x, int) and abs(x) > most for x in (value if isinstance(value, tuple) else [value])):
                raise SpecError(f"{name} is past {most:,}")


def _step(call: ast.expr, own_operator: str, earlier: int) -> ExampleStep:
    call = ast.Call(call, [], []) if isinstance(call, ast.Name) else call
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or call.args:
        raise SpecError(f"{ast.unparse(call)!r} is not a step, such as SLICE or RESCALE(in_t='i16')")
    values = {str(each.arg): _value(each.value) for each in call.keywords}
    reads, returned, unit_scale = values.pop("reads", earlier), values.pop("returned", 0), values.pop("unit_scale", 0)
    if not isinstance(reads, int) or not 0 <= reads <= earlier:
        raise SpecError("`reads` is the number of an earlier step, or 0 for the graph's input")
    operator = own_operator if call.func.id == _OWN_OPERATOR else call.func.id
    return ExampleStep(operator, values, reads, bool(returned), bool(unit_scale))


def _value(node: ast.expr) -> Value:
    if isinstance(node, ast.Name):
        return node.id
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        value = None
    if isinstance(value, int | str):
        return value
    if isinstance(value, list) and all(isinstance(each, int) for each in value):
        return tuple(value)
    raise SpecError(f"{ast.unparse(node)!r} is not a whole number, a list of them, a type or an enum's value")
