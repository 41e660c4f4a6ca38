"""Finds the cases in a folder that `suite` or Arm's generator wrote."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, TypeAlias

from tosa_validator.check.sources import naming
from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.formats.descriptions import DESCRIPTION, read_description
from tosa_validator.formats.source import file_name, load
from tosa_validator.suite.layout import CASES

Kind: TypeAlias = Literal["legal", "illegal", "unpredictable"]

NO_DATA = "there are no inputs to run the graph on"
# By a line's "expect" and "kind".
_KINDS: dict[tuple[str | None, ...], Kind] = {
    ("conforms", None): "legal",
    ("violates", None): "illegal",
    ("violates", "illegal"): "illegal",
    ("violates", "unpredictable"): "unpredictable",
}


@dataclass(frozen=True)
class SuiteCase:
    """One case of a suite. It has a `description`, which is its desc.json, or else only the file of its `graph`.

    A back end must refuse a case of the `kind` illegal, and may do anything with an unpredictable one. `rule` is the
    rule that the graph breaks or exercises at `target`, and `why` says what that asks.
    """

    name: str
    kind: Kind
    description: Path | None
    graph: Path | None = None
    target: str | None = None
    rule: str = ""
    why: str = ""

    def __str__(self) -> str:
        return self.name

    @property
    def why_skipped(self) -> str | None:
        if self.kind == "unpredictable":
            return "the result is unpredictable, so a back end may do anything"
        return NO_DATA if self.kind == "legal" and self.description is None else None


def find_cases(folder: str | os.PathLike[str]) -> list[SuiteCase]:
    """Returns the cases that the folder's cases.jsonl lists, or without one, a case for each desc.json under it."""
    root = Path(folder)
    if not os.fspath(folder) or not os.path.isdir(root):
        raise UsageError(f"{file_name(folder)}: not a folder; `tosa-validate suite` writes one")
    if (root / CASES).exists():
        with naming(file_name(root / CASES)):
            lines = bytes(load(root / CASES)).splitlines()
            cases = [_listed(root, line, number) for number, line in enumerate(lines, 1) if line.strip()]
    else:
        cases = [_described(root, path) for path in sorted(root.rglob(DESCRIPTION))]
    if not cases:
        raise UsageError(f"{file_name(folder)} holds no case: none in a {CASES}, and no {DESCRIPTION}")
    return cases


def chosen_cases(cases: Sequence[SuiteCase], only: str | None, patterns: Sequence[str]) -> list[SuiteCase]:
    """Returns the cases on `only` one side, whose names match any of the patterns.

    Raises UsageError if a pattern matches no case, or if a back end could pass for want of cases to run.
    """
    chosen = [case for case in cases if only is None or (case.kind == "legal") == (only == "legal")]
    side = f"{only} " if only else ""
    matched: set[SuiteCase] = set()
    for pattern in patterns or ["*"]:
        matches = {case for case in chosen if case.name == pattern or fnmatchcase(case.name, pattern)}
        if not matches:
            raise UsageError(f"no {side}case has a name that matches {pattern!r}; the first is {cases[0].name!r}")
        matched |= matches
    chosen = [case for case in chosen if case in matched]
    if all(case.why_skipped for case in chosen):
        raise UsageError(f"none of the cases can be run; the first is skipped because {chosen[0].why_skipped}")
    if any(case.kind == "legal" for case in chosen) and not any(case.description for case in cases):
        raise UsageError(
            "none of the legal cases has inputs, so a back end that refuses every graph would pass. If an earlier "
            "release wrote the suite, write it again. To test only refusals, choose the illegal cases"
        )
    return chosen


def _listed(root: Path, line: bytes, number: int) -> SuiteCase:
    try:
        fields = json.loads(line)
        file, description = Path(fields["file"]), fields.get("desc")
        kind = _KINDS[*fields["expect"], fields.get("kind")]
        target, rule, why = (str(fields.get(key) or "") for key in ("target", "rule", "why"))
        path = None if description is None else root / description
        return SuiteCase(file.with_suffix("").as_posix(), kind, path, root / file, target or None, rule, why)
    except (ValueError, RecursionError, KeyError, TypeError):
        raise UnreadableError(
            f'line {number} is not a case, which is JSON with a "file", and ["conforms"] or ["violates"] to "expect"'
        ) from None


def _described(root: Path, path: Path) -> SuiteCase:
    name = root.resolve().name if path.parent == root else path.parent.relative_to(root).as_posix()
    with suppress(UnreadableError):  # Running the case reports that.
        fields = read_description(path).fields
        if fields.get("expected_failure") is True:
            return SuiteCase(name, "illegal", path, why=str(fields.get("expected_failure_desc", "")))
    return SuiteCase(name, "legal", path)
