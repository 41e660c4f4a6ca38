"""A quick way through the lines that make up nearly all of a printed graph. The parser reads all the others.

One kind is a constant written in numbers. The other differs from an earlier line only in the names of its values.
"""

from __future__ import annotations

import re

from tosa_validator.formats.mlir import elements
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.scanner import SUFFIX_TEXT, Scanner, token
from tosa_validator.formats.mlir.syntax import Elements, Operation, Use
from tosa_validator.formats.mlir.type_parser import SIMPLE_TYPE_TEXT, TypeParser

_VALUE = rb"%" + SUFFIX_TEXT
_CONSTANT = token(
    rb'(?P<result>%b) = (?P<opener>"tosa\.const"\(\) (?P<bracket><?\{)values = |tosa\.const +values\()'
    rb"dense<(?P<values>[-+.0-9A-Za-z, \[\]]++)> : (?P<type>tensor<\w++>)"
    rb"(?P<closer>\}>?|\)) : \(\) -> (?P=type)" % _VALUE
)
_CLOSERS: dict[bytes | None, bytes] = {b"<{": b"}>", b"{": b"}", None: b")"}
# All after the operands, up to the type of the one result.
_REST = rb'(?:[^\n"/%%-]++|-(?!>))*+-> %b' % SIMPLE_TYPE_TEXT
_OPERATION = token(
    rb'(?P<result>%b) = (?P<name>"tosa\.\w++"\(|tosa\.\w++ )(?P<operands>(?:%b(?:, %b)*+)?+)(?P<rest>%b)'
    % (_VALUE, _VALUE, _VALUE, _REST)
)
_LONGEST_REMEMBERED = 1000


class PlainLines:
    def __init__(self, scanner: Scanner, types: TypeParser) -> None:
        self._scanner = scanner
        self._types = types
        self._earlier: dict[tuple[bytes, bytes], Operation] = {}

    def operation(self) -> Operation | None:
        """The operation here, without its location, or None with the scanner where it was."""
        scanner = self._scanner
        if (line := scanner.peek(_CONSTANT)) and (op := self._constant(line)):
            scanner.position = line.end()
            return op
        if (line := scanner.peek(_OPERATION)) and (like := self._earlier.get((line["name"], line["rest"]))):
            operands = _uses(line)
            if len(operands) == len(like.operands):
                scanner.position = line.end()
                place = scanner.locate(line.start("name"))
                results = [(line["result"].decode(), 1)]
                return Operation(
                    like.name, *place, results, operands, like.operand_types, like.result_types, like.attributes
                )
        return None

    def remember(self, op: Operation, start: int) -> None:
        """Keeps the `op` that the parser has just read from `start`, so that similar lines can share its parts."""
        line = _OPERATION.match(self._scanner.data, start, self._scanner.position)
        is_whole = line and line.end() == self._scanner.position and line.end() - start < _LONGEST_REMEMBERED
        if line and is_whole and not op.regions and op.operands == _uses(line):
            self._earlier[line["name"], line["rest"]] = op

    def _constant(self, line: re.Match[bytes]) -> Operation | None:
        type = self._types.recalled(line["type"])
        if type is None or line["closer"] != _CLOSERS[line["bracket"]]:
            return None
        try:
            constant = elements.from_dense(type, self._scanner.data, *line.span("values"))
        except LiteralError:  # The parser says what is wrong, and where.
            return None
        results, values = [(line["result"].decode(), 1)], Elements(type, constant, line.start())
        return Operation(
            "tosa.const", *self._scanner.locate(line.start("opener")), results, [], [], [type], {"values": values}
        )


def _uses(line: re.Match[bytes]) -> list[Use]:
    return [(name, 0) for name in line["operands"].decode().split(", ")] if line["operands"] else []
