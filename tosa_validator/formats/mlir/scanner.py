"""A cursor over MLIR text. It works on the file's own bytes, so a large constant is never copied."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.source import Data

T = TypeVar("T")

BLANKS = rb"\s*+(?://[^\n\r]*+\s*+)*+"
STRING_BODY = rb'(?:[^"\\\n]++|\\.)*+'
WORD_TEXT = rb"[A-Za-z_][\w$.]*+"
SUFFIX_TEXT = rb"[0-9A-Za-z_$.-]++"


def token(pattern: bytes) -> re.Pattern[bytes]:
    """A pattern that also takes the blanks and comments after it."""
    return re.compile(pattern + BLANKS)


WORD = token(rb"(%b)" % WORD_TEXT)
STRING = token(rb'"(%b)"' % STRING_BODY)
# `#tosa<name<...>>` is another spelling of `#tosa.name<...>`, and so it is with types.
OPAQUE_NAME = token(rb"<\s*+(\w++)")
_BLANKS = re.compile(BLANKS)
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_SHOWN = re.compile(rb"[\w$.%#!@^-]{1,30}|[\xc0-\xff][\x80-\xbf]{0,3}|.", re.DOTALL)
_EXCERPT_LENGTH = 80
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_CLOSER = {b"(": b")", b"[": b"]", b"{": b"}", b"<": b">"}
# Text with no bracket in it. Neither an arrow nor `>=` closes anything.
_UNBRACKETED = re.compile(rb'(?:[^][(){}<>"/-]++|"%b"|//[^\n\r]*+|/|->?|[<>]=)*+' % STRING_BODY)


class Scanner:
    """`position` always rests on a token, or at the end."""

    position: int
    _line: int
    _line_start: int
    _line_end: int

    def __init__(self, data: Data) -> None:
        self.data = data
        self._start = len(_BYTE_ORDER_MARK) if data[: len(_BYTE_ORDER_MARK)] == _BYTE_ORDER_MARK else 0
        # How far along the current line the characters have been counted.
        self._counted, self._column = 0, 1
        self._rewind_lines()
        self.move_to(self._start)

    def move_to(self, position: int) -> None:
        blanks = _BLANKS.match(self.data, position)
        self.position = blanks.end() if blanks else position

    def at_end(self) -> bool:
        return self.position >= len(self.data)

    def sees(self, literal: bytes) -> bool:
        return self.data[self.position : self.position + len(literal)] == literal

    def accept(self, literal: bytes) -> bool:
        end = self.position + len(literal)
        if self.data[self.position : end] != literal:
            return False
        self.move_to(end)
        return True

    def expect(self, literal: bytes) -> None:
        if not self.accept(literal):
            self.expected(f"`{literal.decode()}`")

    def peek(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        return pattern.match(self.data, self.position)

    def take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Moves past a match of a `token`, if there is one."""
        match = pattern.match(self.data, self.position)
        if match:
            self.position = match.end()
        return match

    def require(self, pattern: re.Pattern[bytes], what: str) -> re.Match[bytes]:
        return self.take(pattern) or self.expected(what)

    def recall(self, pattern: re.Pattern[bytes], seen: dict[bytes, T], parse: Callable[[], T]) -> T:
        """Parse, unless `pattern` finds text here that was parsed before. A graph repeats itself a great deal."""
        match = pattern.match(self.data, self.position)
        if match and match[1] in seen:
            self.position = match.end()
            return seen[match[1]]
        result = parse()
        if match and match.end() == self.position:
            seen[match[1]] = result
        return result

    def accept_word(self, word: bytes) -> bool:
        match = self.peek(WORD)
        if match is None or match[1] != word:
            return False
        self.position = match.end()
        return True

    def string(self) -> bytes:
        match = self.require(STRING, "a string that ends on its line")
        for escape in _ESCAPE.finditer(match[1]):
            if len(escape[1]) == 1 and escape[1] not in _ESCAPED:
                self.fail("unknown escape in a string", match.start(1) + escape.start())
        return unescaped(match[1])

    def name(self) -> str:
        """A word, or a string that stands for one."""
        return decode(self.string()) if self.sees(b'"') else self.require(WORD, "a name")[1].decode()

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items with commas between them."""
        items = [item()]
        while self.accept(b","):
            items.append(item())
        return items

    def enclosed(self, opener: bytes, item: Callable[[], T]) -> list[T]:
        """Any number of items with commas between them, in brackets."""
        self.expect(opener)
        closer = _CLOSER[opener]
        if self.accept(closer):
            return []
        items = self.separated(item)
        if not self.accept(closer):
            self.expected(f"`,` or `{closer.decode()}`")
        return items

    def skip_brackets(self) -> int:
        """Moves past the bracket here and all up to its partner. Gives the position just after that."""
        data, position = self.data, self.position
        closers: list[bytes] = []
        while True:
            bracket = data[position : position + 1]
            if bracket in _CLOSER:
                closers.append(_CLOSER[bracket])
            elif closers and bracket == closers[-1]:
                closers.pop()
            else:
                self.position = position
                self.expected(f"`{closers[-1].decode()}`" if closers else "a bracket")
            position += 1
            if not closers:
                self.move_to(position)
                return position
            plain = _UNBRACKETED.match(data, position)
            position = plain.end() if plain else position

    def locate(self, position: int) -> tuple[int, int]:
        """Line and column, from 1. The column counts characters. Quick while positions rise."""
        if position < self._counted:
            self._rewind_lines()
        while 0 <= self._line_end < position:
            self._line += 1
            self._line_start = self._line_end + 1
            self._line_end = self.data.find(b"\n", self._line_start)
            self._counted, self._column = self._line_start, 1
        passed = bytes(self.data[self._counted : position])
        self._column += len(passed if passed.isascii() else passed.translate(None, _CONTINUATION_BYTES))
        self._counted = position
        return self._line, self._column

    def _rewind_lines(self) -> None:
        self._line, self._line_start = 1, self._start
        self._counted = self._start
        self._column = 1
        self._line_end = self.data.find(b"\n", self._start)

    def expected(self, what: str) -> NoReturn:
        shown = self.peek(_SHOWN)
        self.fail(f"expected {what}, but " + (f"found {decode(shown[0])!r}" if shown else "the file ends"))

    def fail(self, problem: str, position: int | None = None) -> NoReturn:
        line, column = self.locate(self.position if position is None else position)
        raise UnreadableError(f"line {line}, column {column}: {problem}")


def unescaped(body: bytes) -> bytes:
    """The bytes that a string stands for. An escape that MLIR does not have stays as it is."""
    return _ESCAPE.sub(_meaning, body) if b"\\" in body else body


def _meaning(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if len(escape[1]) == 2 else _ESCAPED.get(escape[1], escape[0])


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def excerpt(text: str | bytes) -> str:
    """The start of a user's text, on one line, for a message."""
    start = text[:_EXCERPT_LENGTH]
    shown = " ".join((start if isinstance(start, str) else decode(start)).split())
    return shown + "..." if len(text) > _EXCERPT_LENGTH else shown
