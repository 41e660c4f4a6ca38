"""Finds the cases in a folder that `suite` or Arm's generator wrote."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from tosa_validator.check.sources import naming
from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.formats.source import file_name, load
from tosa_validator.suite.layout import DESCRIPTION

_LIST = "cases.jsonl"


@dataclass(frozen=True)
class SuiteCase:
    """One case of a suite. It has a `description`, which is its desc.json, or else only the file of its `graph`.

    A back end must refuse a case of the `kind` illegal, and may do anything with an unpredictable one. `rule` is the
    rule that the graph breaks or exercises at `target`, and `why` says what that asks.
    """

    name: str
    kind: Literal["legal", "illegal", "unpredictable"]
    description: Path | None
    graph: Path | None = None
    target: str | None = None
    rule: str = ""
    why: str = ""

    def __str__(self) -> str:
        return self.name


def find_cases(folder: str | os.PathLike[str]) -> list[SuiteCase]:
    """Returns the cases that the folder's cases.jsonl lists, or without one, a case for each desc.json under it."""
    root = Path(folder)
    if not os.fspath(folder) or not os.path.isdir(root):
        raise UsageError(f"{file_name(folder)}: not a folder; `tosa-validate suite` writes one")
    if (root / _LIST).exists():
        with naming(file_name(root / _LIST)):
            lines = bytes(load(root / _LIST)).splitlines()
            cases = [_listed(root, line, number) for number, line in enumerate(lines, 1) if line.strip()]
    else:
        cases = [_described(root, path) for path in sorted(root.rglob(DESCRIPTION))]
    if not cases:
        raise UsageError(f"{file_name(folder)} holds no case: none in a {_LIST}, and no {DESCRIPTION}")
    return cases


def chosen_cases(cases: Sequence[SuiteCase], only: str | None, patterns: Sequence[str]) -> list[SuiteCase]:
    """Returns the cases on `only` one side, whose names match any of the patterns. A pattern must match some case."""
    chosen = [case for case in cases if only is None or (case.kind == "legal") == (only == "legal")]
    side = f"{only} " if only else ""
    matched: set[SuiteCase] = set()
    for pattern in patterns or ["*"]:
        matches = {case for case in chosen if case.name == pattern or fnmatchcase(case.name, pattern)}
        if not matches:
            raise UsageError(f"no {side}case has a name that matches {pattern!r}; the first is {cases[0].name!r}")
        matched |= matches
    return [case for case in chosen if case in matched]


def fields_of(description: Path) -> dict[str, Any]:
    """Returns all that a desc.json holds, or nothing if it is damaged. Reading it as a description then says how."""
    try:
        fields = json.loads(bytes(load(description)))
    except (ValueError, RecursionError, UnreadableError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _listed(root: Path, line: bytes, number: int) -> SuiteCase:
    try:
        fields = json.loads(line)
        file, description = Path(fields["file"]), fields.get("desc")
        kind = "legal" if fields["expect"] == ["conforms"] else fields.get("kind", "illegal")
        target, rule, why = (str(fields.get(key) or "") for key in ("target", "rule", "why"))
        return SuiteCase(
            file.with_suffix("").as_posix(),
            "legal" if kind == "legal" else "unpredictable" if kind == "unpredictable" else "illegal",
            None if description is None else root / description,
            root / file,
            target or None,
            rule,
            why,
        )
    except (ValueError, RecursionError, KeyError, TypeError):
        raise UnreadableError(f'line {number} is not a case, which is JSON with "file" and "expect"') from None


def _described(root: Path, path: Path) -> SuiteCase:
    fields = fields_of(path)
    name = root.resolve().name if path.parent == root else path.parent.relative_to(root).as_posix()
    if fields.get("expected_failure"):
        return SuiteCase(name, "illegal", path, why=str(fields.get("expected_failure_desc", "")))
    return SuiteCase(name, "legal", path)
