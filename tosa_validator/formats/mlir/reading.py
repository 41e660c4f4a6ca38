"""What the parts of the reader share while they read one file."""

from __future__ import annotations

from tosa_validator.constants import Constant
from tosa_validator.findings import Finding, Location
from tosa_validator.formats.mlir import elements
from tosa_validator.formats.mlir.elements import Blob
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.scanner import Scanner
from tosa_validator.formats.mlir.syntax import Elements


class Fault(Exception):
    """An operation is faulty or unsettled in a way that leaves the specification's rules nothing to judge."""

    def __init__(self, rule: str, detail: str, hint: str, kind: str = "illegal") -> None:
        super().__init__(detail)
        self.rule = rule
        self.detail = detail
        self.hint = hint
        self.kind = kind


class Reading:
    def __init__(self, scanner: Scanner, resources: dict[str, Blob]) -> None:
        self.findings: list[Finding] = []
        self._scanner = scanner
        self._resources = resources
        self._scopes = 0
        # One constant for all that name the same resource, so that it is searched only once.
        self._shared: dict[tuple[str, str, int], Constant] = {}

    def next_scope(self) -> int:
        self._scopes += 1
        return self._scopes - 1

    def report(self, rule: str, location: Location, detail: str, hint: str, kind: str = "illegal") -> None:
        self.findings.append(Finding(rule, kind, detail, hint, location))

    def constant(self, attribute: Elements) -> Constant:
        if attribute.resource not in self._resources:
            return attribute.constant
        try:
            constant = elements.from_blob(attribute.type, self._resources[attribute.resource], may_repeat=False)
        except LiteralError as error:
            self._scanner.fail(str(error), attribute.position)
        return self._shared.setdefault((attribute.resource, constant.dtype, constant.count), constant)
