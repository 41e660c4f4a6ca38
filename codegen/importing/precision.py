"""Finds what a checkout says about the accuracy of results, and gives each passage a fingerprint.

Much of it is prose, so a statement here is a whole passage or function. Its source is `NAME.accuracy`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from codegen.importing.pseudocode import fingerprint, read_text, without_comments
from codegen.spec.ledger import Statement, accuracy_source

_SECTION = re.compile(r"^=+ +([^\n(]*[^\s(])[^\n]*$(.*?)(?=^=+ |\Z)", re.MULTILINE | re.DOTALL)
_REQUIREMENTS = re.compile(r"^\*Precision Requirements\*.*?(?=^include::|^\[source|\Z)", re.MULTILINE | re.DOTALL)
_SPECIAL_VALUES = re.compile(r"^\|(?:Input|Output)\|.*", re.MULTILINE)
_DOT_PRODUCT_LENGTH = re.compile(r"^KS *=.*", re.MULTILINE)
_GENERAL_TITLE = re.compile(r"(precision|accuracy) requirement", re.IGNORECASE)
_FUNCTION = re.compile(r"^\w.*?^\}", re.MULTILINE | re.DOTALL)
_LIBRARY_FILES = ("tosa_reference_check*.tosac", "*accuracy*.tosac")


def read_precision(checkout: Path, operators: list[str]) -> dict[str, list[Statement]]:
    """The statements of each operator, of the general sections (`general`) and of the library's checks (`library`)."""
    statements: dict[str, list[Statement]] = {}
    for name, statement in (*_passages(checkout, operators), *_functions(checkout)):
        statements.setdefault(accuracy_source(name), []).append(statement)
    return statements


def _passages(checkout: Path, operators: list[str]) -> Iterator[tuple[str, Statement]]:
    for path in sorted(checkout.glob("chapters/*.adoc")):
        text = read_text(path)
        for section in _SECTION.finditer(text):
            title, body = section.groups()
            line = text.count("\n", 0, section.start()) + 1
            if title in operators:
                patterns = (_REQUIREMENTS, _SPECIAL_VALUES, _DOT_PRODUCT_LENGTH)
                if passage := "".join(found for pattern in patterns for found in pattern.findall(body)):
                    yield title, Statement("PRECISION", fingerprint(passage), path, line, f"the section on {title}")
            elif _GENERAL_TITLE.search(title):
                yield "general", Statement("PRECISION", fingerprint(body), path, line, title)


def _functions(checkout: Path) -> Iterator[tuple[str, Statement]]:
    for path in sorted({path for name in _LIBRARY_FILES for path in checkout.glob(f"pseudocode/library/{name}")}):
        text = without_comments(read_text(path))
        for function in _FUNCTION.finditer(text):
            line = text.count("\n", 0, function.start()) + 1
            heading = function[0].partition("(")[0]
            yield "library", Statement("PRECISION", fingerprint(function[0]), path, line, heading)
