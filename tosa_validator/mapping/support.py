"""What becomes of each builtin operator, for `explain` and for the support table."""

from __future__ import annotations

from dataclasses import dataclass

from tosa_validator.mapping import registry
from tosa_validator.mapping.unmappable import refusal_of_builtin


@dataclass(frozen=True)
class Support:
    """`text` says what the operator is mapped to, or why it is not. Only one that is not has a `hint` and a `rule`."""

    operator: str
    mapped: bool
    text: str
    hint: str = ""
    rule: str = ""


def describe(builtin: str) -> Support:
    mapping = registry.find(builtin)
    if mapping is not None:
        # `python -OO` drops docstrings.
        return Support(builtin, True, (mapping.function.__doc__ or "Mapped.").strip().splitlines()[0])
    refusal = refusal_of_builtin(builtin)
    detail = refusal.detail if refusal.detail.startswith("tosa-") else refusal.detail[0].upper() + refusal.detail[1:]
    return Support(builtin, False, f"{detail}.", refusal.hint, refusal.rule)
