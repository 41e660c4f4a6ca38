"""Builds the body of an operator's `check`: its shape equalities, level limits and constraints."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from codegen.spec.model import Argument, OperatorSpec, Spec
from codegen.spec.supplement import Supplement
from tosa_language.constraints import Constraint, premises_of
from tosa_language.errors import SpecError
from tosa_language.expressions import HELPERS, RESERVED, Compiler, all_of, names_in, parse, tidy
from tosa_language.scope import Scope, ShapeError, UnboundError, dimensions


@dataclass
class Check:
    """`limits` are (rule, argument, value, limit). `unbound` says why each constraint that was left out could not
    be applied."""

    lines: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    limits: list[tuple[str, str, str, str]] = field(default_factory=list)
    shaped: list[str] = field(default_factory=list)
    applied: list[Constraint] = field(default_factory=list)
    unbound: dict[str, str] = field(default_factory=dict)


def build_check(operator: OperatorSpec, spec: Spec, supplement: Supplement, constraints: list[Constraint]) -> Check:
    check = Check()
    try:
        scope = Scope(operator, supplement.vocabulary(spec), RESERVED)
    except ShapeError as error:
        line = next(each.line for each in operator.arguments if each.name == error.argument)
        raise SpecError(f"line {line}: {error}") from None
    by_name = {constraint.name: constraint for constraint in constraints}
    body = []
    for argument in operator.arguments:
        try:
            if argument in scope.equalities and _shape_rule(argument) not in by_name:
                body += _equality(argument, scope)
                check.shaped.append(argument.name)
            for value, limit in argument.limits:
                body += _limit(argument, value, limit, scope, check)
        except SpecError as error:
            raise SpecError(f"line {argument.line}: {operator.name}'s {argument.name}: {error}") from None
    for constraint in sorted(constraints, key=lambda each: len(_premises(each, by_name))):
        body += _constraint(constraint, _premises(constraint, by_name), scope, spec, check)
    if body:
        check.lines = [*scope.prologue(names_in(body)), *body]
        check.imports = ["Call", *sorted(HELPERS & names_in(check.lines))]
    return check


def _shape_rule(argument: Argument) -> str:
    return f"{argument.name.lower().replace('_', '-')}-shape"


def _equality(argument: Argument, scope: Scope) -> list[str]:
    compiler = Compiler(scope)
    name, shape = argument.name, argument.shape
    condition = compiler.certainly(f"shape_of({name}) == {shape}", False)
    entries = dimensions(argument)
    if entries is None:
        owner = scope.owner(shape)
        wanted = f"that of {owner.name if owner else shape}, {{{shape}}}"
    else:
        wanted = shape if all(map(str.isdigit, entries)) else f"{shape}, which is {{{shape}}}"
    message = f"the shape of {name} is {{shape_of({name})}}, and must be {wanted}"
    if entries and len(entries) == 1 and (argument.kind == "shape" or argument.category == "attribute"):
        wanted = entries[0] if entries[0].isdigit() else f"{{{entries[0]}}}"
        message = f"{name} has {{shape_of({name})[0]}} values, and must have {wanted}"
    return [f"if {condition}:", f"    call.fail({_shape_rule(argument)!r}, {compiler.message(message)})"]


def _limit(argument: Argument, value: str, limit: str, scope: Scope, check: Check) -> list[str]:
    # 1.0 writes tensor_list_shape(x) for a list's length.
    value = re.sub(r"length\(tensor_list_shape(\(\w+\))\)|tensor_list_shape(\(\w+\))", r"length\1\2", value)
    code = tidy(Compiler(scope).value(parse(value)).code)
    measured = re.fullmatch(r"(?:rank|length)\((\w+)\)", value)
    owner = scope.owner(measured[1]) if measured else None
    if limit == "MAX_RANK" and owner and "MAX_RANK" in (owner.ranks or ())[1:]:
        return []  # The engine holds every tensor to its greatest rank, as the rule `level-rank`.
    words = re.findall(r"[a-z0-9]+", re.sub(r"(rank|length)\((\w+)\)", r"\2 \1", value).lower())
    rule = "-".join(["level", *dict.fromkeys(words)])
    while any(rule == taken for taken, *_ in check.limits):
        rule += "-" + limit.removeprefix("MAX_").lower().replace("_", "-")
    check.limits.append((rule, argument.name, value, limit))
    return [f"if {code} > call.limits[{limit!r}]:", f"    call.exceeds({rule!r}, {code})"]


def _premises(constraint: Constraint, by_name: dict[str, Constraint]) -> list[str]:
    """The rules that must pass before a constraint, as far as this operator has them."""
    premises = premises_of(constraint, by_name)
    return [name for name in premises if name in by_name or name == "types" or name.endswith(("-shape", "-rank"))]


def _constraint(constraint: Constraint, premises: list[str], scope: Scope, spec: Spec, check: Check) -> list[str]:
    try:
        for name in sorted(check.unbound.keys() & premises):
            raise UnboundError(f"it comes after {name}")
        if constraint.unless_target_has not in ("", *spec.profiles, *spec.extensions):
            raise UnboundError(f"there is no {constraint.unless_target_has}")
        lines = _compiled(constraint, premises, Compiler(scope))
    except UnboundError as error:
        check.unbound[constraint.name] = str(error)
        return []
    except SpecError as error:
        raise SpecError(f"{constraint.place}: {error}") from None
    check.applied.append(constraint)
    return lines


def _compiled(constraint: Constraint, premises: list[str], compiler: Compiler) -> list[str]:
    guards = [f"call.passed({', '.join(map(repr, premises))})"] if premises else []
    guards += [compiler.certainly(constraint.when, True)] if constraint.when else []
    definitions = [compiler.define(name, text) for name, text in constraint.let.items()]
    failure = compiler.certainly(constraint.holds, False)
    report = f"{constraint.name!r}, {compiler.message(constraint.message)}"
    feature = constraint.unless_target_has
    action = f"    call.fail_without({feature!r}, {report})" if feature else f"    call.fail({report})"
    if not definitions:
        return [f"if {all_of([*guards, failure])}:", action]
    lines = [*definitions, f"if {failure}:", action]
    return [f"if {all_of(guards)}:", *(f"    {line}" for line in lines)] if guards else lines
