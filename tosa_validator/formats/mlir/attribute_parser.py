"""MLIR's attributes. Those that mean nothing to TOSA are skipped as balanced brackets."""

from __future__ import annotations

import re
from collections.abc import Callable

from tosa_validator.core.limits import MAX_ATTRIBUTE_NESTING
from tosa_validator.formats.mlir import elements, literals
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.scanner import OPAQUE_NAME, STRING_BODY, SUFFIX_TEXT, WORD, Scanner, excerpt, token
from tosa_validator.formats.mlir.syntax import Attribute, Elements, EnumValue, Ignored, IntegerArray, Number, Type
from tosa_validator.formats.mlir.type_parser import TYPE_START, TypeParser

_NUMBER = token(rb"(%b)" % literals.NUMBER_TEXT)
_HASH_NAME = token(rb"#(%b)" % SUFFIX_TEXT)
_SYMBOL_NAME = token(rb"(%b)" % SUFFIX_TEXT)
_ENUM_VALUE = token(rb"<\s*+(\w++)\s*+>")
_ARRAY_ITEM = rb"\s*+-?\s*+\d{1,19}+\s*+"
_INTEGER_ARRAY = token(rb"<\s*+(i\d++)\s*+(?::((?:%b,)*+%b))?>" % (_ARRAY_ITEM, _ARRAY_ITEM))
# A quick way through a location with no brackets inside it, or only one pair.
_PLAIN_TEXT = rb'(?:[\w\s#:.$-]++|"%b")*+' % STRING_BODY
_PLAIN_LOCATION = token(rb"loc(\(%b(?:\(%b\))?\))" % (_PLAIN_TEXT, _PLAIN_TEXT))
_SHORT_DICTIONARY = token(rb'(\{[^{}"/]{0,300}+\})')
# The first kind of string is only a quick way through long hexadecimal.
_DENSE_BODY = re.compile(rb'(?:"[0-9A-Fa-fx]*+"|"%b"|[^<>"/]++|//[^\n\r]*+)*+' % STRING_BODY)
# The attributes that give a constant without its values in a form that we read.
_VALUELESS = (b"sparse", b"opaque")


class AttributeParser:
    def __init__(self, scanner: Scanner, types: TypeParser) -> None:
        self._scanner = scanner
        self._types = types
        self._depth = 0
        self._dictionaries: dict[bytes, dict[str, Attribute]] = {}
        self.aliases: dict[bytes, Attribute] = {}

    def dictionary(self) -> dict[str, Attribute]:
        """Parses a dictionary of attributes. The result may be shared: never change it."""
        return self._scanner.recall(_SHORT_DICTIONARY, self._dictionaries, lambda: self._entries(b"{", self.attribute))

    def optional_dictionary(self) -> dict[str, Attribute]:
        return self.dictionary() if self._scanner.sees(b"{") and not self._scanner.sees(b"{-#") else {}

    def optional_location(self) -> bytes:
        """The text after `loc`."""
        scanner = self._scanner
        if not scanner.sees(b"loc"):
            return b""
        if plain := scanner.take(_PLAIN_LOCATION):
            return plain[1]
        return scanner.data[scanner.position : scanner.skip_brackets()] if scanner.accept_word(b"loc") else b""

    def symbol(self) -> bytes:
        scanner = self._scanner
        scanner.expect(b"@")
        return scanner.string() if scanner.sees(b'"') else scanner.require(_SYMBOL_NAME, "a symbol's name")[1]

    def attribute(self) -> Attribute:
        if self._depth == MAX_ATTRIBUTE_NESTING:
            self._scanner.fail(f"past a limit: attributes nest more than {MAX_ATTRIBUTE_NESTING} deep")
        self._depth += 1
        value = self._value()
        self._depth -= 1
        return value

    def _value(self) -> Attribute:
        scanner = self._scanner
        if number := scanner.take(_NUMBER):
            return Number(literals.joined(number[1]), self._optional_type())
        if scanner.peek(TYPE_START):
            return self._types.function_type() if self._types.sees_function_type() else self._types.type()
        if word := scanner.take(WORD):
            return self._after_word(word[1], word.start())
        if scanner.sees(b"["):
            return scanner.enclosed(b"[", self.attribute)
        if scanner.sees(b"{"):
            return self.dictionary()
        if scanner.sees(b'"'):
            text = scanner.string()
            self._optional_type()
            return text
        if scanner.sees(b"@"):
            symbol = self.symbol()
            while scanner.accept(b"::"):
                symbol = self.symbol()
            return symbol
        name = scanner.require(_HASH_NAME, "an attribute")
        return self._after_hash(name[1], name.start())

    def _optional_type(self) -> Type | None:
        return self._types.type() if self._scanner.accept(b":") else None

    def _entries(self, opener: bytes, value: Callable[[], Attribute]) -> dict[str, Attribute]:
        scanner = self._scanner
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start, name = scanner.position, scanner.name()
            if name in entries:
                scanner.fail(f"the attribute {excerpt(name)!r} is given twice", start)
            entries[name] = value() if scanner.accept(b"=") else Ignored()

        scanner.enclosed(opener, entry)
        return entries

    def _names(self) -> Attribute:
        """A name or a list of names, among which `bf16` and `none` are not types."""
        scanner = self._scanner
        return [*scanner.enclosed(b"[", scanner.name)] if scanner.sees(b"[") else scanner.name()

    def _after_word(self, word: bytes, start: int) -> Attribute:
        scanner = self._scanner
        if word in (b"true", b"false"):
            return word == b"true"
        if word == b"array" and (array := scanner.take(_INTEGER_ARRAY)):
            return IntegerArray(array[1].decode(), tuple(map(int, _items(array[2]))) if array[2] else ())
        if word == b"dense":
            return self._dense(start)
        if word == b"dense_resource":
            scanner.expect(b"<")
            resource = scanner.name()
            scanner.expect(b">")
            return self._without_values(start, resource)
        if not (scanner.sees(b"<") or word in (b"loc", b"distinct")):
            return word.decode()
        scanner.skip_brackets()
        if word == b"distinct":
            scanner.skip_brackets()
        return self._without_values(start, None) if word in _VALUELESS else Ignored()

    def _after_hash(self, name: bytes, start: int) -> Attribute:
        scanner = self._scanner
        if name.startswith(b"tosa.") and (value := self._of_tosa(name.removeprefix(b"tosa."))) is not None:
            self._optional_type()
            return value
        if name == b"tosa" and (value := self._opaque()) is not None:
            return value
        if scanner.sees(b"<"):
            scanner.skip_brackets()
        elif b"." not in name:
            if name not in self.aliases:
                scanner.fail(f"the alias #{excerpt(name)} is not defined", start)
            return self.aliases[name]
        self._optional_type()
        return Ignored()

    def _of_tosa(self, name: bytes) -> Attribute | None:
        if name == b"target_env":
            return self._entries(b"<", self._names)
        value = self._scanner.take(_ENUM_VALUE)
        return EnumValue(name.decode(), value[1].decode()) if value else None

    def _opaque(self) -> Attribute | None:
        scanner = self._scanner
        start, name = scanner.position, scanner.take(OPAQUE_NAME)
        if name is None or (value := self._of_tosa(name[1])) is None:
            scanner.position = start
            return None
        scanner.expect(b">")
        self._optional_type()
        return value

    def _dense(self, start: int) -> Elements:
        """Either `dense<values> : type` or `dense<type : values>`."""
        scanner = self._scanner
        scanner.expect(b"<")
        type = None
        if scanner.peek(TYPE_START) and not scanner.sees(b"("):
            type = self._constant_type()
            scanner.expect(b":")
        body = scanner.require(_DENSE_BODY, "a constant's values")
        scanner.expect(b">")
        if type is None:
            scanner.expect(b":")
            type = self._constant_type()
        try:
            return Elements(type, elements.from_dense(type, scanner.data, *body.span()), start)
        except LiteralError as error:
            scanner.fail(str(error), body.start())

    def _without_values(self, start: int, resource: str | None) -> Elements:
        self._scanner.expect(b":")
        type = self._constant_type()
        return Elements(type, elements.unknown(type), start, resource)

    def _constant_type(self) -> Type:
        start, type = self._scanner.position, self._types.type()
        if not type.static:
            self._scanner.fail("a constant's type must have a static shape", start)
        return type


def _items(text: bytes) -> list[bytes]:
    return b"".join(text.split()).split(b",")
