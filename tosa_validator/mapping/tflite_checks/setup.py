"""Holds an operator against what its kernels ask as they are set up, and says which runtime would refuse it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from tosa_validator.formats.tflite.schema import KERNEL_VERSIONS
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.conditions import (
    BOTH,
    LITERT,
    MICRO,
    Condition,
    activation_scales,
    broadcasting,
    multipliers,
    operand_shapes,
    option_values,
    recurrent,
    weights,
)
from tosa_validator.mapping.tflite_checks.kernel_types import NOT_IN_LITERT
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernel, micro_has_kernels

# Of several conditions that an operator breaks, the finding gives the first.
_SUBJECTS = (broadcasting, multipliers, option_values, recurrent, activation_scales, operand_shapes, weights)
CONDITIONS: list[Condition] = [condition for subject in _SUBJECTS for condition in subject.conditions]


@cache
def conditions_of(builtin: str) -> list[Condition]:
    return [condition for condition in CONDITIONS if builtin in condition.operators]


def check_setup(op: Call) -> None:
    """Adds at most one finding, for an operator that has been mapped and that a runtime would refuse."""
    reasons: dict[int, str] = {}
    for condition in conditions_of(op.type):
        if condition.needs_shapes and op.walk.mapping_unsure:
            continue
        if condition.result_type and condition.result_type != op.output.type:
            continue
        if reason := condition.test(op):
            reasons.setdefault(condition.runtimes, reason)
    lacking = _lacking_in_litert(op)
    if reasons or lacking:
        blame(op, reasons, lacking)


def blame(op: Call, reasons: Mapping[int, str], litert_lacks: str | None) -> None:
    """Adds the finding for an operator that one runtime, or both, would refuse.

    `reasons` says, for LITERT, MICRO or BOTH, what they object to. `litert_lacks` says what LiteRT has no kernel for.
    """
    g, context = op.walk.g, op.walk.context
    micro_lacks = None
    if not micro_has_kernel(op.source):
        micro_lacks = "has no kernel for it"
    elif not context.shapes_are_stored:
        micro_lacks = "cannot resize a model's inputs"
    litert_reason, micro_reason = (reasons.get(BOTH) or reasons.get(runtime) for runtime in (LITERT, MICRO))
    litert = litert_lacks or (litert_reason and f"refuses it because {litert_reason}")
    micro = micro_lacks or (micro_reason and f"refuses it because {micro_reason}")
    if litert is None:
        # A model that needs kernels which TFLite Micro lacks was never meant for it.
        if micro_lacks is None and suits_micro(op):
            g.warn(rules.MICRO_REFUSES, f"TFLite Micro {micro}; LiteRT runs it")
    elif micro is None:
        g.warn(rules.LITERT_REFUSES, f"LiteRT {litert}; TFLite Micro runs it")
    elif litert_lacks and micro_lacks:
        # The converter writes some of these for delegates and compilers, and what they compute is not in doubt.
        g.warn(rules.LITERT_REFUSES, f"LiteRT {litert}, nor can TFLite Micro run it")
    else:
        both = f"LiteRT and TFLite Micro both refuse it because {litert_reason}"
        detail = both if litert == micro else f"LiteRT {litert}, and TFLite Micro {micro}"
        g.findings.append(rules.KERNEL_SETUP.finding(g.origin, detail))


def suits_micro(op: Call) -> bool:
    """Whether TFLite Micro has a kernel for every operator of this one's model."""
    context = op.walk.context
    if context.suits_micro is None:
        context.suits_micro = micro_has_kernels(context.model)
    return context.suits_micro


def _lacking_in_litert(op: Call) -> str | None:
    if op.type not in KERNEL_VERSIONS:
        return "has no kernel for it"
    if types := _types_not_in_litert(op.type):
        for x in op.operand(0), op.output:
            if x.type in types:
                return f"has no {x.type.lower()} kernel for it"
    return None


@cache
def _types_not_in_litert(builtin: str) -> list[str]:
    return [type for type, builtins in NOT_IN_LITERT.items() if builtin in builtins.split()]
