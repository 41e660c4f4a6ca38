"""The parts of an operation that hold no region, and the operations that are made of nothing else.

One grammar covers the custom form of nearly every TOSA operator in each release of MLIR: operands, then attributes
as `name(value)`, `name<VALUE>` or a dictionary, then a function type. The few that differ have a method each.
"""

from __future__ import annotations

from tosa_validator.formats.mlir.attribute_parser import AttributeParser
from tosa_validator.formats.mlir.scanner import (
    BLANKS,
    SUFFIX_TEXT,
    WORD,
    Scanner,
    excerpt,
    token,
)
from tosa_validator.formats.mlir.syntax import Attribute, Elements, Operation, Type, Use
from tosa_validator.formats.mlir.type_parser import TypeParser
from tosa_validator.graph.constants import Listed

_VALUE = token(rb"(%%%b)" % SUFFIX_TEXT)
_USE = token(rb"(%%%b)(?:#(\d{1,9}))?" % SUFFIX_TEXT)
# A quick way through operands as MLIR prints them.
_PLAIN_USES = token(rb"(%%%b(?:, %%%b)*+)(?=\)| [^\s,/#])" % (SUFFIX_TEXT, SUFFIX_TEXT))
_RESULT = token(rb"(%%%b)%b(?::%b([1-9]\d{0,8}))?" % (SUFFIX_TEXT, BLANKS, BLANKS))


class ClauseParser:
    def __init__(self, scanner: Scanner, types: TypeParser, attributes: AttributeParser) -> None:
        self._scanner = scanner
        self._types = types
        self._attributes = attributes

    def results(self) -> list[tuple[str, int]]:
        scanner = self._scanner
        if not scanner.sees(b"%"):
            return []
        groups = scanner.separated(lambda: scanner.require(_RESULT, "a result's name"))
        scanner.expect(b"=")
        return [(group[1].decode(), int(group[2] or 1)) for group in groups]

    def use(self) -> Use:
        match = self._scanner.require(_USE, "a value")
        return match[1].decode(), int(match[2] or 0)

    def uses(self) -> list[Use]:
        if plain := self._scanner.take(_PLAIN_USES):
            return [(name, 0) for name in plain[1].decode().split(", ")]
        return self._scanner.separated(self.use) if self._scanner.sees(b"%") else []

    def signature(self, op: Operation) -> None:
        self._scanner.expect(b":")
        signature = self._types.function_type()
        op.operand_types, op.result_types = signature.inputs, signature.results

    def _add_attributes(self, op: Operation, attributes: dict[str, Attribute]) -> None:
        for name in attributes.keys() & op.attributes.keys():
            self._scanner.fail(f"the attribute {excerpt(name)!r} is given twice")
        op.attributes |= attributes

    def dictionary(self, op: Operation) -> None:
        if attributes := self._attributes.optional_dictionary():
            self._add_attributes(op, attributes)

    def properties(self, op: Operation) -> None:
        if self._scanner.accept(b"<"):
            start, properties = self._scanner.position, self._attributes.attribute()  # It may be an alias.
            if not isinstance(properties, dict):
                self._scanner.fail("an operation's properties are a dictionary", start)
            self._add_attributes(op, properties)
            self._scanner.expect(b">")

    def keyword_dictionary(self, op: Operation) -> None:
        if self._scanner.accept_word(b"attributes"):
            self._add_attributes(op, self._attributes.dictionary())

    def parameter(self) -> tuple[str, Type]:
        """An argument or a result. A result has no name, nor has an argument of a function with no body."""
        name = self._scanner.take(_VALUE)
        if name:
            self._scanner.expect(b":")
        type = self._types.type()
        self._attributes.optional_dictionary()
        self._attributes.optional_location()
        return name[1].decode() if name else "", type

    def assignments(self) -> list[tuple[str, Use]]:
        scanner = self._scanner

        def assignment() -> tuple[str, Use]:
            name = scanner.require(_VALUE, "an argument's name")[1].decode()
            scanner.expect(b"=")
            return name, self.use()

        return scanner.enclosed(b"(", assignment) if scanner.sees(b"(") else []

    def custom(self, op: Operation) -> None:
        scanner = self._scanner
        op.operands = self.uses()
        while name := scanner.take(WORD):
            closer = b")" if scanner.accept(b"(") else b">" if scanner.accept(b"<") else None
            if closer is None:
                scanner.position = name.start()
                scanner.expected("an attribute or `:`")
            self._add_attributes(op, {name[1].decode(): self._attributes.attribute()})
            scanner.expect(closer)
        self.properties(op)
        self.dictionary(op)
        self.signature(op)

    def terminator(self, op: Operation) -> None:
        scanner = self._scanner
        self.dictionary(op)
        op.operands = self.uses()
        self.dictionary(op)
        op.result_types = []
        if op.operands:
            scanner.expect(b":")
            op.operand_types = scanner.separated(self._types.type)
        else:
            scanner.accept(b":")

    def variable(self, op: Operation) -> None:
        scanner = self._scanner
        op.attributes["sym_name"] = self._attributes.symbol()
        self.dictionary(op)
        start = scanner.position
        if scanner.accept(b"="):
            value = op.attributes["initial_value"] = self._attributes.attribute()
            type = value.type if isinstance(value, Elements) else scanner.fail("expected a constant tensor", start)
        else:
            scanner.expect(b":")
            type = self._types.type()
        if type.bare or not type.ranked or type.dtype == "shape":
            scanner.fail("a variable must be a tensor with a rank", start)
        op.attributes["type"] = type._replace(shape=(), bare=True, scales=b"")
        op.attributes["var_shape"] = Elements(Type("index", (len(type.shape),)), Listed("shape", type.shape), start)
        op.result_types = []

    def variable_access(self, op: Operation) -> None:
        scanner = self._scanner
        op.attributes["name"] = self._attributes.symbol()
        self.dictionary(op)
        if op.name == "tosa.variable_write":
            scanner.expect(b",")
            op.operands = [self.use()]
            self.dictionary(op)
        scanner.expect(b":")
        types = [self._types.type()]
        op.operand_types, op.result_types = (types, []) if op.operands else ([], types)
