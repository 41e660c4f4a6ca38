"""Finds each ERROR_IF, REQUIRE and LEVEL_CHECK in a checkout, and gives it a fingerprint."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from codegen.spec.ledger import Statement
from tosa_language.errors import SpecError

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
# `ERROR_IF(condition)` is the macro's own definition, and `LEVEL_CHECK()` is how prose names one.
_TOKEN = re.compile(r"\b(ERROR_IF|REQUIRE|LEVEL_CHECK)\s*\((?!(?:condition)?\))|[{};]")


def read_checkout(checkout: Path, operators: list[str]) -> dict[str, list[Statement]]:
    """The statements of each operator, of each other file of pseudocode, and of each chapter."""
    chapters = sorted(checkout.glob("chapters/*.adoc"))
    prose = "\n".join(map(read_text, chapters))
    statements = {}
    shared = set(checkout.glob("pseudocode/**/*.tosac"))
    for name in operators:
        own = checkout / "pseudocode" / "operators" / f"{name}.tosac"
        files = [own] if own.is_file() else _included(name, prose, checkout)
        shared.difference_update(files)
        if files:
            statements[name] = [statement for path in files for statement in _statements(path)]
    for path in [*sorted(shared), *chapters]:
        statements.setdefault(path.stem if path.suffix == ".tosac" else path.name, []).extend(_statements(path))
    return statements


def _included(operator: str, prose: str, checkout: Path) -> list[Path]:
    """The files that the section of an operator with no pseudocode of its own borrows."""
    section = re.search(rf"^=+ {operator}\s*$(.*?)(?=^=+ |\Z)", prose, re.MULTILINE | re.DOTALL)
    names = re.findall(r"include::\{pseudocode\}/operators/(\w+\.tosac)", section[1]) if section else []
    return [checkout / "pseudocode" / "operators" / name for name in names]


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def without_comments(code: str) -> str:
    """Takes the comments out, and leaves each line where it was."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), code)


def fingerprint(text: str) -> str:
    return hashlib.sha256(re.sub(r"\s", "", text).encode()).hexdigest()[:8]


def _statements(path: Path) -> Iterator[Statement]:
    """Fingerprints each statement with the `if`s around it, ignoring comments and spacing."""
    text = without_comments(read_text(path))
    blocks: list[str] = []
    start = 0
    for token in _TOKEN.finditer(text):
        before = text[start : token.start()].strip()
        guard = before if re.match(r"(if|else)\b", before) else ""
        start = token.end()
        if token[0] == "{":
            blocks.append(guard)
        elif token[0] == "}":
            blocks = blocks[:-1]
        elif token[1]:
            line = text.count("\n", 0, token.start()) + 1
            statement = text[token.start() : _closing(text, token.end(), f"{path}: line {line}")]
            digest = fingerprint("".join([*blocks, guard, statement]))
            yield Statement(token[1], digest, path, line, " ".join(statement.split()))


def _closing(text: str, start: int, place: str) -> int:
    depth = 1
    for bracket in re.finditer("[()]", text[start:]):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return start + bracket.end()
    raise SpecError(f"{place}: the statement's bracket is never closed")
