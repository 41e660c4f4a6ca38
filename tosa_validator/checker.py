"""From a file's contents to its report: the pipeline, then the user's own constraints and what they accept."""

from __future__ import annotations

import os

from tosa_rules import TargetError, parse_target
from tosa_rules.target import in_order
from tosa_validator.errors import UnreadableError, UsageError
from tosa_validator.pipeline import examine
from tosa_validator.report import Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from tosa_rules import Target
    from tosa_validator.acceptance import Acceptance
    from tosa_validator.findings import Finding
    from tosa_validator.formats.source import Data
    from tosa_validator.graph import Graph
    from tosa_validator.operator_reports import OperatorReport
    from tosa_validator.pipeline import Examination
    from tosa_validator.user_constraints import Constraint, UserRule

ROUNDINGS = ("double", "single")
_MAX_DIMENSION = 2**31 - 1


class Checker:
    """Everything about a check but the file and the target. Raises UsageError if any of it is wrong."""

    __slots__ = ("input_shapes", "rounding", "signature", "_accepted_rules", "_acceptance", "_user_rules")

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
        if input_shapes and not hasattr(input_shapes, "items"):
            raise UsageError(f"input_shapes maps names to shapes, as in {{'image': (1, 96, 96, 3)}}: {input_shapes!r}")
        self.input_shapes = {name: shape_from(shape, name) for name, shape in (input_shapes or {}).items()}
        self.rounding = rounding
        self.signature = signature
        self._user_rules = [_user_rule(each) for each in _several(constraints)]
        self._accepted_rules = _names(accept, "accept")
        self._acceptance: Acceptance | None = None
        if (custom_codes := _names(accept_custom, "accept_custom")) or self._accepted_rules:
            from tosa_validator import acceptance

            self._acceptance = acceptance.Acceptance(self._accepted_rules, custom_codes)

    def examine(self, source: Data | Graph, target: Target | None, inputs: Iterable[str] | None = None) -> Examination:
        """`inputs` picks the input shapes that are meant for this file, if not all are."""
        shapes = self.input_shapes if inputs is None else {name: self.input_shapes[name] for name in inputs}
        return examine(
            source,
            target,
            input_shapes=shapes or None,
            rounding=self.rounding,
            signature=self.signature,
            accepted=self._accepted_rules,
        )

    def report(self, name: str, examination: Examination) -> Report:
        findings, assumptions = self._weighed(examination.findings), list(examination.assumptions)
        if self._acceptance:
            from tosa_validator.acceptance import doubts

            left_open, assumed = doubts(examination, findings)
            findings += left_open
            assumptions += assumed
        if self._user_rules:
            from tosa_validator.user_constraints import breaches

            findings += self._weighed(breaches(self._user_rules, examination.graph, findings))
        if self.signature is not None:
            assumptions.append(f'only the signature "{self.signature}" is used')
        target, requires = examination.target, examination.requires

        def operators() -> tuple[OperatorReport, ...]:
            from tosa_validator.operator_reports import list_operators

            return list_operators(examination, findings)

        return Report(
            name,
            str(target),
            findings,
            requires=str(requires) if requires else None,
            assumptions=assumptions,
            needs={feature: examination.needs[feature] for feature in in_order(examination.needs)},
            drafts=sorted({each.version for each in (target, requires) if each and each.draft}),
            operator_count=_count_operators(examination),
            operators=operators,
        )

    def _weighed(self, findings: Iterable[Finding]) -> list[Finding]:
        return list(map(self._acceptance.weighed, findings) if self._acceptance else findings)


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


def _several(given: Any) -> tuple[Any, ...]:
    """A caller may give one thing, or None, where several may stand."""
    if given is None:
        return ()
    return (given,) if isinstance(given, str | bytes) or not hasattr(given, "__iter__") else tuple(given)


def _names(given: Iterable[str], argument: str) -> frozenset[str]:
    names = _several(given)
    if not all(isinstance(name, str) for name in names):
        raise UsageError(f"{argument} takes strings, not {given!r}")
    return frozenset(names)


def _count_operators(examination: Examination) -> int:
    if examination.model is not None:
        return sum(len(subgraph.operators) for subgraph in examination.model.subgraphs)
    from tosa_validator.traversal import located_nodes

    return len({(at.scope, at.index) for _, at in located_nodes(examination.graph) if at.index is not None})
