"""Lines and tables for a terminal. All text passes through `Page`, so no name can carry an escape sequence."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.report.wording import printable

# Plain text, or text with the key of its style.
Piece = str | tuple[str, str]

_RED, _GREEN, _YELLOW, _CYAN = "31", "32", "33", "36"
_STYLES = {
    "bold": "1",
    "dim": "2",
    "conforms": _GREEN,
    "accepted": _YELLOW,
    "warning": _YELLOW,
    "note": _CYAN,
    "undecided": _YELLOW,
    "unchecked": "2",
    "violates": _RED,
    "unmappable": _RED,
    "error": _RED,
}


class Page:
    __slots__ = ("_colour", "_lines")

    def __init__(self, colour: bool = False) -> None:
        self._colour = colour
        self._lines: list[str] = []

    def line(self, *pieces: Piece) -> None:
        self._lines.append("".join(map(self._paint, pieces)).rstrip())

    def gap(self) -> None:
        """Adds one empty line, unless the page is empty or ends in one."""
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def table(self, rows: Sequence[Sequence[Piece]], indent: str = "") -> None:
        """Adds rows of equal length, in aligned columns."""
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            pieces: list[Piece] = [indent]
            for cell, width in zip(row, widths, strict=True):
                pieces += cell, " " * (width - _width(cell) + 2)
            self.line(*pieces)

    def text(self) -> str:
        return "\n".join(self._lines).rstrip("\n")

    def _paint(self, piece: Piece) -> str:
        if isinstance(piece, str):
            return printable(piece)
        text, style = piece
        return f"\x1b[{_STYLES[style]}m{printable(text)}\x1b[0m" if self._colour and text else printable(text)


def _width(piece: Piece) -> int:
    return len(printable(piece if isinstance(piece, str) else piece[0]))
