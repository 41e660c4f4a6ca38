"""Registers the other forms of operators, and picks the one that suits a device.

The usual mapping always runs first, so a form is given only valid operands. It returns None where it does not apply.
No form knows a device's limits: it is built, and kept if the device takes its nodes.
An operator's forms stand in one module, and those of a kind are tried in the order in which they are defined.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Literal, NamedTuple

from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.error_bounds import errors_if_off
from tosa_validator.mapping.index import FORMS_MODULE_OF
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.registry import check_builtins

Build = Callable[[Call, Builder], Tensor | None]
Kind = Literal["close", "cheaper", "fallback"]


class Form(NamedTuple):
    build: Build
    kind: Kind
    steps: int


# The forms of each operator, from the modules that have been imported.
registered: dict[str, list[Form]] = {}


def close_form(*operators: str, steps: int) -> Callable[[Build], Build]:
    """Register a form that is several times cheaper than any exact one, and is at most `steps` from TFLite's result."""
    return partial(_register, operators, "close", steps)


def cheaper_form(*operators: str) -> Callable[[Build], Build]:
    """Register an exact form that is cheaper than the usual one."""
    return partial(_register, operators, "cheaper", 0)


def fallback_form(*operators: str) -> Callable[[Build], Build]:
    """Register an exact form that is only for a device that refuses the usual one."""
    return partial(_register, operators, "fallback", 0)


def _register(operators: tuple[str, ...], kind: Kind, steps: int, build: Build) -> Build:
    check_builtins(operators)
    for operator in operators:
        forms = registered.setdefault(operator, [])
        if forms and forms[0].build.__module__ != build.__module__:
            raise ValueError(f"{operator} has forms in both {forms[0].build.__module__} and {build.__module__}")
        forms.append(Form(build, kind, steps))
    return build


def _forms(operator: str, kind: Kind) -> list[Form]:
    if operator not in FORMS_MODULE_OF:
        return []
    import_module(f"{__package__}.{FORMS_MODULE_OF[operator]}")
    return [form for form in registered[operator] if form.kind == kind]


def best_form(op: Call, g: Builder, usual: Tensor, first_node: int) -> Tensor:
    """The result of the best form. If that is not `usual`, whose nodes start at `first_node`, those are removed."""
    if op.type not in FORMS_MODULE_OF or usual.data is not None:
        return usual
    if any(0 in x.shape for x in op.inputs if x) or usual.dtype not in ("i8", "i16", "i32"):
        return usual
    nodes = g.nodes[first_node:]
    cheaper, fallbacks = _forms(op.type, "cheaper"), _forms(op.type, "fallback")
    result = _try_close_forms(op, g) if g.device.close else None
    if result is None and g.device.fast:
        result = _first_taken(op, g, cheaper)
    untried = fallbacks if g.device.fast else cheaper + fallbacks
    if result is None and untried and not g.device.takes(nodes):
        result = _first_taken(op, g, untried)
    if result is not None:
        g.withdraw(set(nodes))
    return result or usual


def _first_taken(op: Call, g: Builder, forms: list[Form]) -> Tensor | None:
    return g.first_taken(partial(form.build, op, g) for form in forms)


def _try_close_forms(op: Call, g: Builder) -> Tensor | None:
    steps = close_steps(op.type)
    errors = errors_if_off(op, g, steps) if steps else None
    result = _first_taken(op, g, _forms(op.type, "close")) if errors else None
    if errors and result:
        op.walk.errors = errors
        most = in_steps(steps)
        g.warn(rules.CLOSE_FORM, f"{op.type} takes a quicker form, whose results may differ from TFLite's by {most}")
    return result


def close_steps(operator: str) -> int:
    """The most steps by which a close form of the operator differs from TFLite, or 0 if it has none."""
    return max((form.steps for form in _forms(operator, "close")), default=0)


def in_steps(most: int) -> str:
    return "a step" if most == 1 else f"up to {most} steps"
