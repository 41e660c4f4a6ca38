"""The part of the language that only a device may use: questions about the nodes around one, and named conditions."""

import ast
from collections.abc import Mapping

from tosa_language.errors import SpecError, suggestion
from tosa_language.expressions import RESERVED, Compiler
from tosa_language.operators import Vocabulary
from tosa_language.scope import Scope

Families = Mapping[str, list[str]]
# The function that tests a named condition, by the operator and the condition's name.
ConditionFunctions = Mapping[tuple[str, str], str]

_TENSOR_QUESTIONS = {"is_returned": ("output",), "is_shared": ("input", "output"), "is_reshaped": ("input", "output")}
_READER_QUESTIONS = {"only_read_by": ("output",), "also_read_by": ("input",)}


def require_operator(name: str, vocabulary: Vocabulary, place: str) -> None:
    if name not in vocabulary.operators:
        nearest = suggestion(name, tuple(vocabulary.operators))
        raise SpecError(f"{place}: TOSA {vocabulary.version} has no operator {name!r}{nearest}")


def operators_named(node: ast.expr, families: Families, vocabulary: Vocabulary, function: str) -> tuple[str, ...]:
    """The operators of an expression that names one, a family, or a list of either."""
    operators = []
    for member in node.elts if isinstance(node, ast.List) else [node]:
        if not isinstance(member, ast.Name):
            raise SpecError(f"{function} takes an operator, a family or a list of them, not `{ast.unparse(member)}`")
        operators += families.get(member.id, [member.id])
    for name in operators:
        require_operator(name, vocabulary, function)
    if not operators:
        raise SpecError(f"{function} is given no operator")
    return tuple(dict.fromkeys(operators))


def written_out_size(node: ast.AST, families: Families) -> int:
    """The parts of an expression, with a neighbour's condition counted once for each operator that it is about."""
    match node:
        case ast.Call(func=ast.Name(id="followed_by" | "preceded_by"), args=[_, neighbours, condition]):
            names = [each.id for each in ast.walk(neighbours) if isinstance(each, ast.Name)]
            return sum(len(families.get(name, [name])) for name in names) * written_out_size(condition, families)
    return 1 + sum(written_out_size(child, families) for child in ast.iter_child_nodes(node))


class NeighbourCompiler(Compiler):
    def __init__(
        self, operator: str, scope: Scope, vocabulary: Vocabulary, families: Families, conditions: ConditionFunctions
    ) -> None:
        super().__init__(scope)
        self._operator = operator
        self._vocabulary = vocabulary
        self._families = families
        self._conditions = conditions

    def _truth(self, node: ast.expr, outcome: bool) -> str:
        match node:
            case ast.Name(id=name) if (self._operator, name) in self._conditions and name not in self._locals:
                return f"(call.meets({self._conditions[self._operator, name]}) is {outcome})"
            case ast.Call(func=ast.Name(id="followed_by" | "preceded_by" as name)):
                code = self._neighbour(name, node, outcome)
            case ast.Call(func=ast.Name(id=name), args=[operand, readers], keywords=[]) if name in _READER_QUESTIONS:
                tensor = self._tensor(operand, _READER_QUESTIONS[name])
                code = f"call.{name}({tensor!r}, {self._operators(readers, name)})"
            case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in _TENSOR_QUESTIONS:
                code = f"call.{name}({self._tensor(operand, _TENSOR_QUESTIONS[name])!r})"
            case _:
                return super()._truth(node, outcome)
        return code if outcome else f"(not {code})"

    def _neighbour(self, function: str, node: ast.Call, outcome: bool) -> str:
        category = "output" if function == "followed_by" else "input"
        if len(node.args) not in (2, 3) or any(keyword.arg != "past" for keyword in node.keywords):
            raise SpecError(f"{function} takes an {category}, an operator, perhaps a condition on that, and `past`")
        operand, neighbours, *condition = node.args
        tensor = self._tensor(operand, (category,), may_be_list=category == "input")
        past = "".join(f", past={self._operators(keyword.value, function)}" for keyword in node.keywords)
        alike: dict[str, list[str]] = {}
        for operator in self._operators(neighbours, function):
            test = self._test(operator, condition[0], outcome) if condition else ""
            alike.setdefault(test, []).append(operator)
        calls = (f"call.{function}({tensor!r}, {tuple(operators)}{test}{past})" for test, operators in alike.items())
        return f"({' or '.join(calls)})"

    def _test(self, operator: str, condition: ast.expr, outcome: bool) -> str:
        inner = self._inner(Scope(self._vocabulary.operators[operator], self._vocabulary, RESERVED, inline=True))
        inner._operator = operator
        truth = inner._truth(condition, outcome)
        # To be certain that there is no such neighbour, there must be none that might meet the condition.
        return f", lambda call: {truth if outcome else f'not ({truth})'}"

    def _operators(self, node: ast.expr, function: str) -> tuple[str, ...]:
        return operators_named(node, self._families, self._vocabulary, function)

    def _tensor(self, node: ast.expr, categories: tuple[str, ...], may_be_list: bool = False) -> str:
        argument = self._argument(node)
        if argument.category not in categories or argument.kind not in ("tensor", "tensor_list")[: 1 + may_be_list]:
            raise SpecError(f"{argument.name} is not an {' or '.join(categories)} that is one tensor")
        return argument.name
