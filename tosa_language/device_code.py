"""Compiles a device's limits to functions, the same for a built-in device and for a user's.

A rule of TOSA fails only when it is certain to. A limit must also be certain to hold, or it is left undecided.
"""

import ast
from dataclasses import dataclass

from tosa_language.constraints import Constraint, premises_of
from tosa_language.device_file import DeviceFile
from tosa_language.errors import SpecError, suggestion
from tosa_language.expressions import RESERVED, Compiler, all_of, names_in, tidy
from tosa_language.operators import Vocabulary
from tosa_language.scope import Scope
from tosa_language.type_check import check_types


@dataclass(frozen=True)
class LimitCode:
    """`body` is that of a function of `call`, a tosa_rules DeviceCall. It serves each of the `operators`."""

    constraint: Constraint
    operators: list[str]
    body: tuple[str, ...]


def compile_device(device: DeviceFile, vocabulary: Vocabulary) -> list[LimitCode]:
    """Each limit comes after those that it waits for."""
    for name in device.operators or ():
        _require_operator(name, vocabulary, f"{device.path}: `operators`")
    by_name = {each.name: each for each in device.constraints}
    waiting = {each: [name for name in premises_of(each, by_name) if name in by_name] for each in device.constraints}
    limits = []
    for constraint in sorted(device.constraints, key=lambda each: len(waiting[each])):
        if constraint.name == "operator":
            raise SpecError(f"{constraint.place}: `operator` is the name of the rule that `operators` gives")
        for name in constraint.operators:
            _require_operator(name, vocabulary, constraint.place)
        check_types(constraint, [(name, vocabulary) for name in constraint.operators])
        alike: dict[tuple[str, ...], list[str]] = {}
        for name in constraint.operators:
            try:
                alike.setdefault(_body(constraint, waiting[constraint], name, vocabulary), []).append(name)
            except SpecError as error:
                which = f"for {name}, " if len(constraint.operators) > 1 else ""
                raise SpecError(f"{constraint.place}: {which}{error}") from None
        limits += [LimitCode(constraint, operators, body) for body, operators in alike.items()]
    return limits


def _require_operator(name: str, vocabulary: Vocabulary, place: str) -> None:
    if name not in vocabulary.operators:
        nearest = suggestion(name, tuple(vocabulary.operators))
        raise SpecError(f"{place}: TOSA {vocabulary.version} has no operator {name!r}{nearest}")


def _body(constraint: Constraint, premises: list[str], operator: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    scope = Scope(vocabulary.operators[operator], vocabulary, RESERVED)
    compiler = _NeighbourCompiler(scope, vocabulary)
    exempt = [f"not call.passed({', '.join(map(repr, premises))})"] if premises else []
    exempt += [compiler.certainly(constraint.when, False)] if constraint.when else []
    applies = [compiler.certainly(constraint.when, True)] if constraint.when else []
    lines = [f"if {tidy(' or '.join(exempt))}:", "    return"] if exempt else []
    lines += [compiler.define(name, text) for name, text in constraint.let.items()]
    lines += [
        f"if {all_of([*applies, compiler.certainly(constraint.holds, False)])}:",
        f"    call.refuse({compiler.message(constraint.message)})",
        f"elif {tidy(f'not ({compiler.certainly(constraint.holds, True)})')}:",
        "    call.leave_undecided()",
    ]
    return (*scope.prologue(names_in(lines)), *lines)


class _NeighbourCompiler(Compiler):
    """Adds what only a device may ask: which operators stand before and after a node."""

    def __init__(self, scope: Scope, vocabulary: Vocabulary) -> None:
        super().__init__(scope)
        self._vocabulary = vocabulary

    def _truth(self, node: ast.expr, outcome: bool) -> str:
        match node:
            case ast.Call(func=ast.Name(id="followed_by" | "preceded_by" as name), args=arguments, keywords=[]):
                code = f"call.{name}({self._neighbour(name, arguments, outcome)})"
            case ast.Call(func=ast.Name(id="is_returned"), args=[operand], keywords=[]):
                code = f"call.is_returned({self._tensor(operand, 'output')!r})"
            case _:
                return super()._truth(node, outcome)
        return code if outcome else f"(not {code})"

    def _neighbour(self, function: str, arguments: list[ast.expr], outcome: bool) -> str:
        category = "output" if function == "followed_by" else "input"
        match arguments:
            case [operand, ast.Name(id=operator), *conditions] if len(conditions) <= 1:
                _require_operator(operator, self._vocabulary, function)
                parts = [repr(self._tensor(operand, category)), repr(operator)]
            case _:
                raise SpecError(f"{function} takes an {category}, an operator, and perhaps a condition on that")
        for condition in conditions:
            inner = self._inner(Scope(self._vocabulary.operators[operator], self._vocabulary, RESERVED, inline=True))
            truth = inner._truth(condition, outcome)
            # To be certain that there is no such neighbour, there must be none that might meet the condition.
            parts.append(f"lambda call: {truth if outcome else f'not ({truth})'}")
        return ", ".join(parts)

    def _tensor(self, node: ast.expr, category: str) -> str:
        argument = self._argument(node)
        if argument.category != category or argument.kind != "tensor":
            raise SpecError(f"{argument.name} is not an {category} that is one tensor")
        return argument.name
