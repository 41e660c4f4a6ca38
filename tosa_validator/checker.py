"""From a file's contents to its report: the pipeline, then the user's own constraints and what they accept."""

from __future__ import annotations

import os

from tosa_rules import TargetError, parse_target
from tosa_rules.target import in_order
from tosa_validator.errors import UnreadableError, UsageError
from tosa_validator.findings import Finding
from tosa_validator.pipeline import examine
from tosa_validator.report import Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from tosa_rules import Target
    from tosa_validator.formats.source import Data
    from tosa_validator.graph import Graph
    from tosa_validator.operator_reports import OperatorReport
    from tosa_validator.pipeline import Examination
    from tosa_validator.user_constraints import Constraint, UserRule

ROUNDINGS = ("double", "single")
_CUSTOM_OPERATOR = "mapping.custom-operator"
# Behind a finding of these kinds lies a part of the file that was not checked at all.
_NEVER_ACCEPTED = ("unreadable", "undecided")
_MAX_DIMENSION = 2**31 - 1


class Checker:
    """Everything about a check but the file and the target. Raises UsageError if any of it is wrong."""

    __slots__ = ("input_shapes", "rounding", "signature", "accept", "accept_custom", "user_rules")

    def __init__(
        self,
        input_shapes: Mapping[str, Sequence[int] | str] | None = None,
        rounding: str | None = None,
        signature: str | None = None,
        accept: Iterable[str] = (),
        accept_custom: Iterable[str] = (),
        constraints: Iterable[Constraint] = (),
    ) -> None:
        if rounding is not None and rounding not in ROUNDINGS:
            raise UsageError(f"rounding is double or single, not {rounding!r}")
        self.input_shapes = {name: shape_from(shape, name) for name, shape in (input_shapes or {}).items()}
        self.rounding = rounding
        self.signature = signature
        self.accept = _names(accept)
        self.accept_custom = _names(accept_custom)
        self.user_rules = [_user_rule(constraint) for constraint in constraints]
        if self.accept:
            from tosa_validator.rule_index import require_known

            require_known(self.accept)

    def examine(self, source: Data | Graph, target: Target | None, inputs: Iterable[str] | None = None) -> Examination:
        """`inputs` picks the input shapes that are meant for this file, if not all are."""
        shapes = self.input_shapes if inputs is None else {name: self.input_shapes[name] for name in inputs}
        return examine(source, target, input_shapes=shapes or None, rounding=self.rounding, signature=self.signature)

    def report(self, name: str, examination: Examination) -> Report:
        findings = [self._weighed(finding) for finding in examination.findings]
        if self.user_rules:
            from tosa_validator.user_constraints import breaches

            findings += map(self._weighed, breaches(self.user_rules, examination.graph, findings))
        target, requires = examination.target, examination.requires
        narrowed = [] if self.signature is None else [f'only the signature "{self.signature}" is used']

        def operators() -> tuple[OperatorReport, ...]:
            from tosa_validator.operator_reports import list_operators

            return list_operators(examination, findings)

        return Report(
            name,
            str(target),
            findings,
            requires=str(requires) if requires else None,
            assumptions=examination.assumptions + narrowed,
            needs={feature: examination.needs[feature] for feature in in_order(examination.needs)},
            drafts=sorted({each.version for each in (target, requires) if each and each.draft}),
            operator_count=_count_operators(examination),
            operators=operators,
        )

    def _weighed(self, finding: Finding) -> Finding:
        """The finding, marked if the user accepts it."""
        location = finding.location
        accepted = finding.rule in self.accept or (
            finding.rule == _CUSTOM_OPERATOR and location is not None and location.operator in self.accept_custom
        )
        if not accepted or finding.kind in _NEVER_ACCEPTED:
            return finding
        return Finding(finding.rule, finding.kind, finding.detail, finding.hint, location, accepted=True)


class Naming:
    """A `with` block that puts a file's name before the message of an UnreadableError, since readers leave it out."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, UnreadableError):
            raise UnreadableError(f"{self._name}: {error}") from None


def target_from(text: str) -> Target:
    if not isinstance(text, str):
        raise UsageError(f"a target is a string such as 'TOSA-1.0+INT+8k', not {type(text).__name__}")
    try:
        return parse_target(text)
    except TargetError as error:
        raise UsageError(str(error)) from None


def shape_from(shape: object, name: str) -> tuple[int, ...]:
    """From `1x224x224x3`, or a sequence of integers."""
    sizes: list[object] = [None]
    if isinstance(shape, str):
        words = shape.lower().replace(",", "x").strip("[]() ").split("x")
        sizes = [int(word) if word.strip().isdecimal() and len(word) < 20 else None for word in words]
    elif hasattr(shape, "__iter__"):
        sizes = [size.__index__() if hasattr(size, "__index__") and size is not True else None for size in shape]
    valid = tuple(size for size in sizes if isinstance(size, int) and 1 <= size <= _MAX_DIMENSION)
    if len(valid) < len(sizes):
        raise UsageError(f"the shape of {name!r} must be sizes from 1 to {_MAX_DIMENSION}, as in 1x96x96x3: {shape!r}")
    return valid


def file_name(path: str | os.PathLike[str]) -> str:
    """The path as text, with any bytes that are not UTF-8 spelt out."""
    return os.fsdecode(path).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _user_rule(constraint: Constraint) -> UserRule:
    from tosa_validator.user_constraints import UserRule

    return UserRule(constraint)


def _names(names: Iterable[str]) -> frozenset[str]:
    return frozenset((names,) if isinstance(names, str) else names)


def _count_operators(examination: Examination) -> int:
    if examination.model is not None:
        return sum(len(subgraph.operators) for subgraph in examination.model.subgraphs)
    from tosa_validator.walk import located_nodes

    return sum(1 for _ in located_nodes(examination.graph))
