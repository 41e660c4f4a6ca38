"""What becomes of each builtin operator, for `explain` and for the support table."""

from __future__ import annotations

from dataclasses import dataclass

from tosa_validator.mapping import registry
from tosa_validator.mapping.unmappable import refusal_of_builtin


@dataclass(frozen=True)
class MappingSummary:
    """`text` says what the operator is mapped to, or why it is not. Only one that is not has a `hint` and a `rule`."""

    operator: str
    mapped: bool
    text: str
    hint: str = ""
    rule: str = ""


def describe(builtin: str) -> MappingSummary:
    mapping = registry.find(builtin)
    if mapping is not None:
        # `python -OO` drops docstrings.
        return MappingSummary(builtin, True, (mapping.function.__doc__ or "Mapped.").strip().splitlines()[0])
    fault = refusal_of_builtin(builtin).fault
    detail = fault.detail if fault.detail.startswith("tosa-") else fault.detail[0].upper() + fault.detail[1:]
    return MappingSummary(builtin, False, f"{detail}.", fault.hint, fault.rule.id)
