"""Findings that the user accepts. Accepting one must never pass something else that it kept from being checked."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from tosa_validator.check.chosen_operators import ChosenOperators
from tosa_validator.check.options import Options
from tosa_validator.check.rule_index import rules_named_by
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Limit
from tosa_validator.formats.tflite.model import Model, Operator, Tensor
from tosa_validator.mapping import rules

_REFUSAL = "It cannot be accepted, since it left part of the file unchecked."


class Acceptance:
    """Marks the findings that the user accepts. `model` is the one that they are about, if there is one."""

    def __init__(self, options: Options, limits: Sequence[Limit], model: Model | None = None) -> None:
        self._options = options
        self._limits = limits
        self._chosen: Container[Finding] = ()
        if options.accept_io or options.accept_operator:
            self._chosen = ChosenOperators(options.accept_operator, options.accept_io, model)

    def weighed(self, findings: Iterable[Finding]) -> list[Finding]:
        """Returns the findings, and marks those that the user accepts if their rule allows it."""
        return [self._accepted(finding) if self._is_wanted(finding) else finding for finding in findings]

    def _is_wanted(self, finding: Finding) -> bool:
        code = finding.location.operator if finding.location and finding.rule == rules.CUSTOM_OPERATOR.id else None
        return finding.rule in self._options.accept or code in self._options.accept_custom or finding in self._chosen

    def _accepted(self, finding: Finding) -> Finding:
        rule = rules_named_by([finding], self._limits).get(finding.rule)
        if rule is not None and rule.acceptable:
            return replace(finding, accepted=True)
        return replace(finding, hint=f"{finding.hint} {_REFUSAL}".lstrip())


def doubts(model: Model, mapped: Sequence[Operator], findings: Iterable[Finding]) -> tuple[list[Finding], list[str]]:
    """Returns what is undecided, and what is assumed, about the results of accepted operators that have no mapping.

    Their readers were checked on stand-ins, in the shapes that the file stores and with int32 for int64.
    """
    left_open, assumed = [], []
    for tensor, reader in _stand_ins(model, mapped, findings):
        stated = "x".join("?" if size < 0 else str(size) for size in tensor.signature or tensor.shape)
        subject = f'"{tensor.name}", from an accepted operator,'
        if tensor.type == "INT64" or "x?" in stated:
            detail = f"its operand {subject} is {'int64' if tensor.type == 'INT64' else stated}, so it is not settled"
            hint = "Give that result a fixed shape and a type of 32 bits or fewer, or end the model there."
            left_open.append(rules.NOT_CHECKED.finding(reader, detail, hint))
        elif not tensor.shape:
            assumed.append(f"{subject} has no stated shape, and was checked as a scalar")
        elif "?" in stated:
            assumed.append(f"{subject} is {stated}, and was checked as {stated.replace('?', str(tensor.shape[0]))}")
    return left_open, assumed


def _stand_ins(
    model: Model, mapped: Sequence[Operator], findings: Iterable[Finding]
) -> Iterator[tuple[Tensor, Location]]:
    """Yields each result of an accepted, unmappable operator, with the first mapped operator that reads it."""
    accepted = {finding.location for finding in findings if finding.accepted and finding.kind == "unmappable"}
    subgraphs = model.subgraphs if accepted else ()
    results = {each for graph in subgraphs for op in graph.operators if op.location in accepted for each in op.outputs}
    for reader in mapped if results else ():
        for tensor in reader.inputs:
            if tensor and tensor in results:
                results.remove(tensor)
                yield tensor, reader.location
