"""The list of known failures, which has a line for each: its outcome, the case's name, and perhaps a comment."""

import os
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from tosa_validator.check.sources import naming
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.source import file_name, load
from tosa_validator.report.wording import printable
from tosa_validator.testing.results import FAILURES, Result

_COMMENT = re.compile(r"(^|\s+)#.*")


class _Line(NamedTuple):
    """One with no `name` is blank, or only a comment. Names are as `printable` spells them."""

    outcome: str = ""
    name: str = ""
    comment: str = ""

    def __str__(self) -> str:
        return f"{self.outcome:<9} {self.name}{self.comment}" if self.name else self.comment


_HEADING = _Line(comment="# Known failures for `tosa-validate test`: an outcome, and the name of a case.")


@dataclass(frozen=True)
class KnownFailures:
    lines: Sequence[_Line] = (_HEADING,)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        lines: list[_Line] = []
        outcomes: dict[str, str] = {}
        with naming(file_name(path)):
            try:
                texts = bytes(load(path)).decode("utf-8-sig").splitlines()
            except UnicodeDecodeError:
                raise UnreadableError("a list of known failures must be text in UTF-8") from None
            for number, text in enumerate(texts, 1):
                lines.append(line := _parsed(text, number))
                if outcomes.setdefault(line.name, line.outcome) != line.outcome:
                    raise UnreadableError(f"line {number} gives {line.name} a second outcome")
        return cls(lines)

    @property
    def outcomes(self) -> dict[str, str]:
        return {line.name: line.outcome for line in self.lines if line.name}

    def updated(self, results: Iterable[Result], names: Container[str]) -> str:
        """Returns the list's text after these results, less the cases that the suite's `names` lack."""
        now = {name: outcome for name, outcome in self.outcomes.items() if name in names}
        now |= {printable(result.case.name): result.outcome for result in results}
        new = [_Line(name=name) for name in sorted(now.keys() - self.outcomes.keys())]
        kept = (line for line in (*self.lines, *new) if not line.name or now.get(line.name) in FAILURES)
        return "".join(f"{line._replace(outcome=now.get(line.name, ''))}\n" for line in kept)


def _parsed(text: str, number: int) -> _Line:
    content = _COMMENT.sub("", text)
    comment, words = text[len(content) :], content.strip().split(maxsplit=1)
    if not words:
        return _Line(comment=comment)
    if words[0] not in FAILURES or len(words) < 2:
        raise UnreadableError(f"line {number} must be one of {', '.join(FAILURES)}, and then a case's name")
    return _Line(words[0], words[1], comment)
