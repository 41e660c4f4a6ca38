"""Findings that the user accepts. Accepting one must never pass something else that it kept from being checked."""

from __future__ import annotations

from tosa_validator.findings import Finding
from tosa_validator.rule_index import require_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from tosa_validator.findings import Location
    from tosa_validator.pipeline import Examination
    from tosa_validator.tflite.model import Tensor

_CUSTOM_OPERATOR = "mapping.custom-operator"
# What breaks a rule of the file's own format is passed over by TOSA's rules, but for the exceptions below.
_FORMAT_RULES = ("file.", "tflite.", "tosa-file.", "mlir.")
_ACCEPTABLE_FORMAT_RULES = ("mlir.other-dialect", "mlir.unsigned", "mlir.captured-value")
_REFUSAL = "It cannot be accepted, since it left part of the file unchecked."


class Acceptance:
    """Rule ids, and codes of custom operators. Raises UsageError for an id that is no rule's."""

    def __init__(self, rules: frozenset[str], custom_codes: frozenset[str]) -> None:
        require_known(rules)
        self._rules = rules
        self._custom_codes = custom_codes

    def weighed(self, finding: Finding) -> Finding:
        """The finding, marked if it is accepted."""
        code = finding.location.operator if finding.location and finding.rule == _CUSTOM_OPERATOR else None
        if finding.rule not in self._rules and code not in self._custom_codes:
            return finding
        accepted = not _leaves_unchecked(finding)
        hint = finding.hint if accepted else f"{finding.hint} {_REFUSAL}".lstrip()
        return Finding(finding.rule, finding.kind, finding.detail, hint, finding.location, accepted)


def _leaves_unchecked(finding: Finding) -> bool:
    if finding.kind in ("warning", "undecided"):
        return finding.kind == "undecided"
    return finding.rule.startswith(_FORMAT_RULES) and finding.rule not in _ACCEPTABLE_FORMAT_RULES


def doubts(examination: Examination, findings: Iterable[Finding]) -> tuple[list[Finding], list[str]]:
    """What is left open, and what is assumed, about the results of accepted operators that have no mapping.

    Their readers were checked on stand-ins, in the shapes that the file stores and with int32 for int64.
    """
    left_open, assumed = [], []
    for tensor, reader in _stand_ins(examination, findings):
        stated = "x".join("?" if size < 0 else str(size) for size in tensor.signature or tensor.shape)
        subject = f'"{tensor.name}", from an accepted operator,'
        if tensor.type == "INT64" or "x?" in stated:
            detail = f"its operand {subject} is {'int64' if tensor.type == 'INT64' else stated}, so it is not settled"
            hint = "Give that result a fixed shape and a type of 32 bits or fewer, or end the model there."
            left_open.append(Finding("mapping.not-checked", "undecided", detail, hint, reader))
        elif not tensor.shape:
            assumed.append(f"{subject} has no stated shape, and was checked as a scalar")
        elif "?" in stated:
            assumed.append(f"{subject} is {stated}, and was checked as {stated.replace('?', str(tensor.shape[0]))}")
    return left_open, assumed


def _stand_ins(examination: Examination, findings: Iterable[Finding]) -> Iterator[tuple[Tensor, Location]]:
    """Each with the first mapped operator that reads it."""
    accepted = {finding.location for finding in findings if finding.accepted and finding.kind == "unmappable"}
    subgraphs = examination.model.subgraphs if examination.model and accepted else ()
    results = {each for graph in subgraphs for op in graph.operators if op.location in accepted for each in op.outputs}
    for reader in examination.mapped:
        for tensor in reader.inputs:
            if tensor and tensor in results:
                results.remove(tensor)
                yield tensor, reader.location
