"""A file of MLIR text: its aliases, its resources and its outermost operations."""

from __future__ import annotations

from collections.abc import Callable

from tosa_validator.formats.mlir.attribute_parser import AttributeParser
from tosa_validator.formats.mlir.elements import Blob
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.operation_parser import OperationParser
from tosa_validator.formats.mlir.recursion import run
from tosa_validator.formats.mlir.scanner import (
    BLANKS,
    STRING_BODY,
    SUFFIX_TEXT,
    Scanner,
    excerpt,
    token,
)
from tosa_validator.formats.mlir.syntax import Ignored, Operation
from tosa_validator.formats.mlir.type_parser import TypeParser

_ALIAS = token(rb"([#!])(%b)%b=" % (SUFFIX_TEXT, BLANKS))
_RESOURCE = token(rb'("[0-9A-Fa-fx]*+"|"%b"|true|false)' % STRING_BODY)
# tosa-translate prints these after the module, on standard output too.
_TRANSLATOR_WARNING = token(rb"WARNING: (?:Different TOSA spec|TOSA file created)[^\n]*+")


class Parser:
    def __init__(self, scanner: Scanner) -> None:
        self.resources: dict[str, Blob] = {}
        self.locations: dict[bytes, bytes] = {}
        self._scanner = scanner
        self._types = TypeParser(scanner)
        self._attributes = AttributeParser(scanner, self._types)
        self._operations = OperationParser(scanner, self._types, self._attributes)

    def file(self) -> list[Operation]:
        scanner = self._scanner
        operations = []
        while not scanner.at_end():
            if alias := scanner.take(_ALIAS):
                self._alias(alias[1], alias[2], alias.start())
            elif scanner.accept(b"{-#"):
                self._metadata()
            elif not scanner.take(_TRANSLATOR_WARNING):
                operations.append(run(self._operations.operation()))
        return operations

    def _alias(self, sigil: bytes, name: bytes, start: int) -> None:
        if name in (self._types.aliases if sigil == b"!" else self._attributes.aliases):
            self._scanner.fail(f"the alias {excerpt(sigil + name)} is defined twice", start)
        if sigil == b"!":
            self._types.define(name)
        elif location := self._attributes.optional_location():
            self._attributes.aliases[name] = Ignored()
            self.locations[name] = location
        else:
            self._attributes.aliases[name] = self._attributes.attribute()

    def _metadata(self) -> None:
        """Sections of groups of resources. Those of the builtin dialect are the values of constants."""
        scanner = self._scanner

        def entries(read: Callable[[str], None]) -> Callable[[], None]:
            def entry() -> None:
                name = scanner.name()
                scanner.expect(b":")
                read(name)

            return entry

        def section(section_name: str) -> None:
            def group(group_name: str) -> None:
                wanted = (section_name, group_name) == ("dialect_resources", "builtin")
                scanner.enclosed(b"{", entries(lambda name: self._resource(name, wanted)))

            scanner.enclosed(b"{", entries(group))

        if not scanner.sees(b"#-}"):
            scanner.separated(entries(section))
        scanner.expect(b"#-}")

    def _resource(self, name: str, wanted: bool) -> None:
        value = self._scanner.require(_RESOURCE, "a resource's value")
        if wanted:
            try:
                self.resources[name] = Blob.of_resource(self._scanner.data, *value.span(1))
            except LiteralError as error:
                self._scanner.fail(str(error), value.start())
