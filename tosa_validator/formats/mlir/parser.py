"""Operations, regions and the file around them.

One grammar covers the custom form of nearly every TOSA operator in each release of MLIR: operands, then attributes
as `name(value)`, `name<VALUE>` or a dictionary, then a function type. The few that differ have a method each.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from tosa_validator.core.limits import MAX_NESTING, MAX_OPERATORS
from tosa_validator.formats.mlir.attribute_parser import AttributeParser
from tosa_validator.formats.mlir.elements import Blob
from tosa_validator.formats.mlir.literals import LiteralError
from tosa_validator.formats.mlir.nesting import Nested, run
from tosa_validator.formats.mlir.plain_lines import PlainLines
from tosa_validator.formats.mlir.scanner import (
    BLANKS,
    STRING_BODY,
    SUFFIX_TEXT,
    WORD,
    Scanner,
    excerpt,
    token,
)
from tosa_validator.formats.mlir.syntax import Attribute, Block, Elements, FunctionType, Ignored, Operation, Type, Use
from tosa_validator.formats.mlir.type_parser import TypeParser
from tosa_validator.graph.constants import Listed

_VALUE = token(rb"(%%%b)" % SUFFIX_TEXT)
_USE = token(rb"(%%%b)(?:#(\d{1,9}))?" % SUFFIX_TEXT)
# A quick way through operands as MLIR prints them.
_PLAIN_USES = token(rb"(%%%b(?:, %%%b)*+)(?=\)| [^\s,/#])" % (SUFFIX_TEXT, SUFFIX_TEXT))
_RESULT = token(rb"(%%%b)%b(?::%b([1-9]\d{0,8}))?" % (SUFFIX_TEXT, BLANKS, BLANKS))
_LABEL = token(rb"\^%b" % SUFFIX_TEXT)
_ALIAS = token(rb"([#!])(%b)%b=" % (SUFFIX_TEXT, BLANKS))
_RESOURCE = token(rb'("[0-9A-Fa-fx]*+"|"%b"|true|false)' % STRING_BODY)
# tosa-translate prints these after the module, on standard output too.
_TRANSLATOR_WARNING = token(rb"WARNING: (?:Different TOSA spec|TOSA file created)[^\n]*+")
_REST_OF_LINE = re.compile(rb'(?:[^][(){}"/\n]++|"%b"|//[^\n]*+|/)*+' % STRING_BODY)
_STATEMENT_START = re.compile(
    rb'[}^]|\{-#|[#!][\w$.-]++\s*+=|"[\w$.]++"\s*+\(|\w++\.\w|(?:return|module|call)\b|\Z'
    rb"|%[\w$.-]++(?::\d++)?(?: *+, *+%[\w$.-]++(?::\d++)?)*+\s*+="
)
# The names that MLIR prints without their dialect.
_FULL_NAMES = {
    "module": "builtin.module",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    "return": "func.return",
    "call": "func.call",
    "call_indirect": "func.call_indirect",
    "constant": "func.constant",
}
# The module and the function lie outside the regions that MAX_NESTING counts.
_OUTER_LEVELS = 2


class Parser:
    def __init__(self, scanner: Scanner) -> None:
        self.resources: dict[str, Blob] = {}
        self.locations: dict[bytes, bytes] = {}
        self._scanner = scanner
        self._types = TypeParser(scanner)
        self._attributes = AttributeParser(scanner, self._types)
        self._lines = PlainLines(scanner, self._types)
        self._depth = 0
        self._count = 0
        self._flat_forms: dict[str, Callable[[Operation], None]] = {
            "func.return": self._terminator,
            "tosa.yield": self._terminator,
            "tosa.variable": self._variable,
            "tosa.variable_read": self._variable_access,
            "tosa.variable_write": self._variable_access,
        }
        self._nested_forms: dict[str, Callable[[Operation], Nested[None]]] = {
            "builtin.module": self._module,
            "func.func": self._function,
            "tosa.cond_if": self._cond_if,
            "tosa.while_loop": self._while_loop,
        }

    def file(self) -> list[Operation]:
        scanner = self._scanner
        operations = []
        while not scanner.at_end():
            if alias := scanner.take(_ALIAS):
                self._alias(alias[1], alias[2], alias.start())
            elif scanner.accept(b"{-#"):
                self._metadata()
            elif not scanner.take(_TRANSLATOR_WARNING):
                operations.append(run(self._operation()))
        return operations

    def _alias(self, sigil: bytes, name: bytes, start: int) -> None:
        if name in (self._types.aliases if sigil == b"!" else self._attributes.aliases):
            self._scanner.fail(f"the alias {excerpt(sigil + name)} is defined twice", start)
        if sigil == b"!":
            # Scales are a constant's values, which each use of the alias would decode anew.
            self._types.aliases[name] = self._types.type()._replace(scales=b"")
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

    def _operation(self) -> Nested[Operation]:
        scanner = self._scanner
        self._count += 1
        if self._count > MAX_OPERATORS:
            scanner.fail(f"past a limit: more than {MAX_OPERATORS:,} operations")
        op = self._lines.operation()
        if op is None:
            start = scanner.position
            op = yield from self._any_operation()
            if op.name not in self._flat_forms:
                self._lines.remember(op, start)
        op.location = self._attributes.optional_location()
        return op

    def _any_operation(self) -> Nested[Operation]:
        scanner = self._scanner
        results = self._results()
        start, generic = scanner.position, scanner.sees(b'"')
        name = scanner.name() if generic else scanner.require(WORD, "an operation")[1].decode()
        name = _FULL_NAMES.get(name, name)
        if "." not in name:
            scanner.fail(f"expected an operation with its dialect, as in tosa.add, but found {excerpt(name)!r}", start)
        op = Operation(name, *scanner.locate(start), results)
        if generic:
            yield from self._generic(op)
        elif name in self._nested_forms:
            yield from self._nested_forms[name](op)
        elif name.startswith("tosa.") or name in self._flat_forms:
            self._flat_forms.get(name, self._custom)(op)
        else:
            self._skip_foreign(start)
        self._check_counts(op, start)
        return op

    def _results(self) -> list[tuple[str, int]]:
        scanner = self._scanner
        if not scanner.sees(b"%"):
            return []
        groups = scanner.separated(lambda: scanner.require(_RESULT, "a result's name"))
        scanner.expect(b"=")
        return [(group[1].decode(), int(group[2] or 1)) for group in groups]

    def _check_counts(self, op: Operation, start: int) -> None:
        if op.operand_types is not None and len(op.operand_types) != len(op.operands):
            self._scanner.fail(f"{len(op.operands)} operands, but types for {len(op.operand_types)}", start)
        named = sum(count for _, count in op.results)
        if named and op.result_types is not None and len(op.result_types) != named:
            self._scanner.fail(f"{named} results, but types for {len(op.result_types)}", start)

    def _use(self) -> Use:
        match = self._scanner.require(_USE, "a value")
        return match[1].decode(), int(match[2] or 0)

    def _uses(self) -> list[Use]:
        if plain := self._scanner.take(_PLAIN_USES):
            return [(name, 0) for name in plain[1].decode().split(", ")]
        return self._scanner.separated(self._use) if self._scanner.sees(b"%") else []

    def _signature(self, op: Operation) -> None:
        self._scanner.expect(b":")
        signature = self._types.function_type()
        op.operand_types, op.result_types = signature.inputs, signature.results

    def _add_attributes(self, op: Operation, attributes: dict[str, Attribute]) -> None:
        for name in attributes.keys() & op.attributes.keys():
            self._scanner.fail(f"the attribute {excerpt(name)!r} is given twice")
        op.attributes |= attributes

    def _dictionary(self, op: Operation) -> None:
        if attributes := self._attributes.optional_dictionary():
            self._add_attributes(op, attributes)

    def _properties(self, op: Operation) -> None:
        if self._scanner.accept(b"<"):
            self._add_attributes(op, self._attributes.dictionary())
            self._scanner.expect(b">")

    def _keyword_dictionary(self, op: Operation) -> None:
        if self._scanner.accept_word(b"attributes"):
            self._add_attributes(op, self._attributes.dictionary())

    def _generic(self, op: Operation) -> Nested[None]:
        scanner = self._scanner
        scanner.expect(b"(")
        op.operands = self._uses()
        scanner.expect(b")")
        if scanner.sees(b"["):
            scanner.skip_brackets()
        self._properties(op)
        if scanner.accept(b"("):
            op.regions.append((yield self._region()))
            while scanner.accept(b","):
                op.regions.append((yield self._region()))
            scanner.expect(b")")
        self._dictionary(op)
        self._signature(op)

    def _custom(self, op: Operation) -> None:
        scanner = self._scanner
        op.operands = self._uses()
        while name := scanner.take(WORD):
            closer = b")" if scanner.accept(b"(") else b">" if scanner.accept(b"<") else None
            if closer is None:
                scanner.position = name.start()
                scanner.expected("an attribute or `:`")
            self._add_attributes(op, {name[1].decode(): self._attributes.attribute()})
            scanner.expect(closer)
        self._properties(op)
        self._dictionary(op)
        self._signature(op)

    def _terminator(self, op: Operation) -> None:
        scanner = self._scanner
        self._dictionary(op)
        op.operands = self._uses()
        self._dictionary(op)
        op.result_types = []
        if op.operands:
            scanner.expect(b":")
            op.operand_types = scanner.separated(self._types.type)
        else:
            scanner.accept(b":")

    def _variable(self, op: Operation) -> None:
        scanner = self._scanner
        op.attributes["sym_name"] = self._attributes.symbol()
        self._dictionary(op)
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

    def _variable_access(self, op: Operation) -> None:
        scanner = self._scanner
        op.attributes["name"] = self._attributes.symbol()
        self._dictionary(op)
        if op.name == "tosa.variable_write":
            scanner.expect(b",")
            op.operands = [self._use()]
            self._dictionary(op)
        scanner.expect(b":")
        types = [self._types.type()]
        op.operand_types, op.result_types = (types, []) if op.operands else ([], types)

    def _module(self, op: Operation) -> Nested[None]:
        if self._scanner.sees(b"@"):
            self._attributes.symbol()
        self._keyword_dictionary(op)
        op.regions.append((yield self._region()))
        op.result_types = []

    def _function(self, op: Operation) -> Nested[None]:
        scanner = self._scanner
        for visibility in (b"public", b"private", b"nested"):
            scanner.accept_word(visibility)
        op.attributes["sym_name"] = self._attributes.symbol()
        parameters = scanner.enclosed(b"(", self._parameter)
        results = []
        if scanner.accept(b"->"):
            listed = scanner.sees(b"(")
            results = [type for _, type in scanner.enclosed(b"(", self._parameter)] if listed else [self._types.type()]
        op.attributes["function_type"] = FunctionType([type for _, type in parameters], results)
        self._keyword_dictionary(op)
        if scanner.sees(b"{") and not scanner.sees(b"{-#"):
            op.regions.append((yield self._region(parameters)))
        elif any(name for name, _ in parameters):
            scanner.expected("`{`")
        op.result_types = []

    def _parameter(self) -> tuple[str, Type]:
        """An argument or a result. A result has no name, nor has an argument of a function with no body."""
        name = self._scanner.take(_VALUE)
        if name:
            self._scanner.expect(b":")
        type = self._types.type()
        self._attributes.optional_dictionary()
        self._attributes.optional_location()
        return name[1].decode() if name else "", type

    def _assignments(self) -> list[tuple[str, Use]]:
        scanner = self._scanner

        def assignment() -> tuple[str, Use]:
            name = scanner.require(_VALUE, "an argument's name")[1].decode()
            scanner.expect(b"=")
            return name, self._use()

        return scanner.enclosed(b"(", assignment) if scanner.sees(b"(") else []

    def _cond_if(self, op: Operation) -> Nested[None]:
        scanner = self._scanner
        op.operands = [self._use(), *(use for _, use in self._assignments())]
        if scanner.accept(b":"):
            op.operand_types = [self._types.type()]
            if scanner.sees(b"("):
                op.operand_types += scanner.enclosed(b"(", self._types.type)
        op.result_types = self._types.results() if scanner.accept(b"->") else []
        op.regions.append((yield self._region()))
        if scanner.accept_word(b"else"):
            op.regions.append((yield self._region()))
        self._dictionary(op)

    def _while_loop(self, op: Operation) -> Nested[None]:
        assignments = self._assignments()
        op.operands = [use for _, use in assignments]
        self._signature(op)
        arguments = [(name, type) for (name, _), type in zip(assignments, op.operand_types or (), strict=False)]
        op.regions.append((yield self._region(arguments)))
        if not self._scanner.accept_word(b"do"):
            self._scanner.expected("`do`")
        op.regions.append((yield self._region()))
        self._keyword_dictionary(op)

    def _region(self, arguments: list[tuple[str, Type]] | None = None) -> Nested[list[Block]]:
        """`arguments` are those of the first block, where the operation has already named them."""
        scanner = self._scanner
        if self._depth == MAX_NESTING + _OUTER_LEVELS:
            scanner.fail(f"past a limit: regions nest more than {MAX_NESTING} deep")
        self._depth += 1
        scanner.expect(b"{")
        blocks = [Block(arguments, [])] if arguments else []
        while not scanner.accept(b"}"):
            if scanner.take(_LABEL):
                blocks.append(Block(scanner.enclosed(b"(", self._parameter) if scanner.sees(b"(") else [], []))
                scanner.expect(b":")
            elif scanner.at_end():
                scanner.expected("`}`")
            else:
                blocks = blocks or [Block([], [])]
                blocks[-1].operations.append((yield from self._operation()))
        self._depth -= 1
        return blocks

    def _skip_foreign(self, start: int) -> None:
        """Another dialect's own syntax is unknown, so it runs up to the next line that starts like an operation."""
        scanner = self._scanner
        end = start
        while True:
            scanner.position = end
            end = scanner.require(_REST_OF_LINE, "the rest of the line").end()
            if scanner.data[end : end + 1] in (b"(", b"[", b"{"):
                end = scanner.skip_brackets()
            elif scanner.sees(b"\n") or scanner.sees(b"}") or scanner.at_end():
                scanner.move_to(end)
                if scanner.peek(_STATEMENT_START):
                    return
                end = scanner.position
            else:
                scanner.expected("the rest of an operation")
