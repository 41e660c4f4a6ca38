"""What the parts of the reader share while they read one file."""

from __future__ import annotations

from collections.abc import Iterable

from tosa_validator.core.findings import Finding, Location, SourceFrame
from tosa_validator.core.rules import Rule
from tosa_validator.formats.budget import Budget
from tosa_validator.formats.mlir import elements
from tosa_validator.formats.mlir.elements import Blob
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.locations import Frames
from tosa_validator.formats.mlir.scanner import Scanner
from tosa_validator.formats.mlir.syntax import Elements, Operation
from tosa_validator.formats.mlir.variables import VariableNames
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import Tensor

_DIMENSION_BYTES = 8
_EXCESS = "with its shapes spelt out at each use, the text would be over {} times as long"


class Reading:
    def __init__(self, scanner: Scanner, resources: dict[str, Blob], locations: dict[bytes, bytes]) -> None:
        self.findings: list[Finding] = []
        self.before_1_0: list[Location] = []
        self.variables = VariableNames()
        self.has_frames = False
        self._scanner = scanner
        self._resources = resources
        self._scopes = 0
        self._budget = Budget(len(scanner.data), _EXCESS)
        # One constant for all that name the same resource, so that it is searched only once.
        self._shared: dict[tuple[str, str, int], Constant] = {}
        self._frames = Frames(locations)

    def frame(self, op: Operation) -> SourceFrame | None:
        if not op.location:
            return None
        self.has_frames = True
        return self._frames.at(op.location)

    def next_scope(self) -> int:
        self._scopes += 1
        return self._scopes - 1

    def spend(self, tensors: Iterable[Tensor]) -> None:
        """Count uses of shapes against the file's budget, since a short alias or name can stand for any shape."""
        dimensions = 0
        for tensor in tensors:
            dimensions += len(tensor.shape)
        self._budget.spend(_DIMENSION_BYTES * dimensions)

    def report(self, rule: Rule, location: Location, detail: str, hint: str | None = None) -> None:
        self.findings.append(rule.finding(location, detail, hint))

    def constant(self, attribute: Elements) -> Constant:
        if attribute.resource not in self._resources:
            return attribute.constant
        try:
            constant = elements.from_blob(attribute.type, self._resources[attribute.resource], may_repeat=False)
        except LiteralError as error:
            self._scanner.fail(str(error), attribute.position)
        return self._shared.setdefault((attribute.resource, constant.dtype, constant.count), constant)
