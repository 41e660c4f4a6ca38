"""Words the finding for an operator that one runtime, or both, would refuse."""

from collections.abc import Mapping

from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.conditions import BOTH, LITERT, MICRO
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernel, micro_has_kernels


def blame(op: Call, reasons: Mapping[int, str], litert_lacks: str | None) -> None:
    """`reasons` says, for LITERT, MICRO or BOTH, what they object to. `litert_lacks` says what it has no kernel for."""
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
    context = op.walk.context
    if context.suits_micro is None:
        context.suits_micro = micro_has_kernels(context.model)
    return context.suits_micro
