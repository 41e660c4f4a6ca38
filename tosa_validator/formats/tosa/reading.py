"""What the parts of the reader share while they read one file."""

from __future__ import annotations

import sys
from hashlib import sha256

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Finding, Location, SourceFrame
from tosa_validator.core.rules import Rule
from tosa_validator.formats.flatbuffer import FlatBuffer, Layout, damaged
from tosa_validator.formats.frames import frame_from_text
from tosa_validator.formats.mlir.locations import frame_in
from tosa_validator.graph.constants import Constant

_LIMITS = {"operators": limits.MAX_OPERATORS, "tensors": limits.MAX_TENSORS}
_LOCATION = Layout("OpLocation", "@")


class Reading:
    """A flatbuffer, and the faults that have been met in it."""

    def __init__(self, buffer: FlatBuffer) -> None:
        self.buffer = buffer
        self.findings: list[Finding] = []
        # By their place in the file, type and count: blocks may share one constant's bytes.
        self.constants: dict[tuple[tuple[int, ...], str, int], Constant] = {}
        self._strings: dict[int, str] = {}
        self._frames: dict[int, SourceFrame | None] = {}
        self._totals = dict.fromkeys(_LIMITS, 0)

    def report(self, rule: Rule, location: Location | None, detail: str, hint: str | None = None) -> None:
        # A long name that many faults quote is work too.
        self.buffer.spend(len(detail))
        self.findings.append(rule.finding(location, detail, hint))

    def string(self, position: int) -> str:
        """A string, read once however many fields share it, and interned so that a long one is quick to look up."""
        text = self._strings.get(position)
        if text is None:
            text = self._strings[position] = sys.intern(_shortened(self.buffer.string(position)))
        return text

    def strings(self, position: int) -> list[str]:
        """Reads a list of names. It avoids `tables`, whose charge for each element would refuse long lists."""
        offsets = self.buffer.vector(position, "I")
        if 0 in offsets:
            raise damaged("the list of names", position, "has an element that points at itself")
        return [self.string(position + 4 * index + offset) for index, offset in enumerate(offsets, 1)]

    def frame(self, position: int) -> SourceFrame | None:
        """Reads a frame from an operator's location: ExecuTorch's JSON, or what tosa-translate stores."""
        (text,) = self.buffer.table(position, _LOCATION)
        if not 0 < self.buffer.length(text, 1) <= limits.MAX_DEBUG_TEXT:
            return None
        if text not in self._frames:
            self._frames[text] = _frame_from(self.buffer.string(text))
        return self._frames[text]

    @property
    def has_frames(self) -> bool:
        return bool(self._frames)

    def counted(self, position: int, what: str) -> list[int]:
        """A vector of `operators` or `tensors`, unless it takes the file past our limit on them."""
        self._totals[what] += self.buffer.length(position, 4)
        if self._totals[what] > _LIMITS[what]:
            raise UnreadableError(f"past a limit: the graph has more than {_LIMITS[what]:,} {what}")
        return self.buffer.tables(position)


def _frame_from(text: str) -> SourceFrame | None:
    if text.startswith("loc("):
        return frame_in(text.removeprefix("loc").encode(), {})
    if text.startswith("{"):
        return frame_from_text(text)
    return None


def _shortened(name: str) -> str:
    """A digest stands for the end of a very long name, so that names which differ stay apart."""
    if len(name) <= limits.MAX_NAME_LENGTH:
        return name
    ending = f"...{sha256(name.encode()).hexdigest()}"
    return name[: limits.MAX_NAME_LENGTH - len(ending)] + ending
