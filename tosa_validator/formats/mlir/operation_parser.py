"""Operations, and the regions inside them."""

from __future__ import annotations

import re
from collections.abc import Callable

from tosa_validator.core.limits import MAX_NESTING, MAX_OPERATORS
from tosa_validator.formats.mlir.attribute_parser import AttributeParser
from tosa_validator.formats.mlir.clause_parser import ClauseParser
from tosa_validator.formats.mlir.plain_lines import PlainLines
from tosa_validator.formats.mlir.recursion import Nested
from tosa_validator.formats.mlir.scanner import (
    STRING_BODY,
    SUFFIX_TEXT,
    WORD,
    Scanner,
    excerpt,
    token,
)
from tosa_validator.formats.mlir.syntax import Block, FunctionType, Operation, Type
from tosa_validator.formats.mlir.type_parser import TypeParser

_LABEL = token(rb"\^%b" % SUFFIX_TEXT)
_REST_OF_LINE = re.compile(rb'(?:[^][(){}"/\n]++|"%b"|//[^\n\r]*+|/)*+' % STRING_BODY)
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


class OperationParser:
    def __init__(self, scanner: Scanner, types: TypeParser, attributes: AttributeParser) -> None:
        self._scanner = scanner
        self._types = types
        self._attributes = attributes
        self._clauses = ClauseParser(scanner, types, attributes)
        self._lines = PlainLines(scanner, self._types)
        self._depth = 0
        self._count = 0
        self._flat_forms: dict[str, Callable[[Operation], None]] = {
            "func.return": self._clauses.terminator,
            "tosa.yield": self._clauses.terminator,
            "tosa.variable": self._clauses.variable,
            "tosa.variable_read": self._clauses.variable_access,
            "tosa.variable_write": self._clauses.variable_access,
        }
        self._nested_forms: dict[str, Callable[[Operation], Nested[None]]] = {
            "builtin.module": self._module,
            "func.func": self._function,
            "tosa.cond_if": self._cond_if,
            "tosa.while_loop": self._while_loop,
        }

    def operation(self) -> Nested[Operation]:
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
        results = self._clauses.results()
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
            self._flat_forms.get(name, self._clauses.custom)(op)
        else:
            self._skip_foreign(start)
        self._check_counts(op, start)
        return op

    def _check_counts(self, op: Operation, start: int) -> None:
        if op.operand_types is not None and len(op.operand_types) != len(op.operands):
            self._scanner.fail(f"{len(op.operands)} operands, but types for {len(op.operand_types)}", start)
        named = sum(count for _, count in op.results)
        if named and op.result_types is not None and len(op.result_types) != named:
            self._scanner.fail(f"{named} results, but types for {len(op.result_types)}", start)

    def _generic(self, op: Operation) -> Nested[None]:
        scanner = self._scanner
        scanner.expect(b"(")
        op.operands = self._clauses.uses()
        scanner.expect(b")")
        if scanner.sees(b"["):
            scanner.skip_brackets()
        self._clauses.properties(op)
        if scanner.accept(b"("):
            op.regions.append((yield self._region()))
            while scanner.accept(b","):
                op.regions.append((yield self._region()))
            scanner.expect(b")")
        self._clauses.dictionary(op)
        self._clauses.signature(op)

    def _module(self, op: Operation) -> Nested[None]:
        if self._scanner.sees(b"@"):
            self._attributes.symbol()
        self._clauses.keyword_dictionary(op)
        op.regions.append((yield self._region()))
        op.result_types = []

    def _function(self, op: Operation) -> Nested[None]:
        scanner = self._scanner
        for visibility in (b"public", b"private", b"nested"):
            scanner.accept_word(visibility)
        op.attributes["sym_name"] = self._attributes.symbol()
        parameters = scanner.enclosed(b"(", self._clauses.parameter)
        results = []
        if scanner.accept(b"->"):
            listed = scanner.enclosed(b"(", self._clauses.parameter) if scanner.sees(b"(") else None
            results = [self._types.type()] if listed is None else [type for _, type in listed]
        op.attributes["function_type"] = FunctionType([type for _, type in parameters], results)
        self._clauses.keyword_dictionary(op)
        if scanner.sees(b"{") and not scanner.sees(b"{-#"):
            op.regions.append((yield self._region(parameters)))
        elif any(name for name, _ in parameters):
            scanner.expected("`{`")
        op.result_types = []

    def _cond_if(self, op: Operation) -> Nested[None]:
        scanner = self._scanner
        op.operands = [self._clauses.use(), *(use for _, use in self._clauses.assignments())]
        if scanner.accept(b":"):
            op.operand_types = [self._types.type()]
        if op.operand_types and self._types.sees_function_type():
            signature = self._types.function_type()
            op.operand_types, op.result_types = op.operand_types + signature.inputs, signature.results
        else:
            op.result_types = self._types.results() if scanner.accept(b"->") else []
        op.regions.append((yield self._region()))
        if scanner.accept_word(b"else"):
            op.regions.append((yield self._region()))
        self._clauses.dictionary(op)

    def _while_loop(self, op: Operation) -> Nested[None]:
        assignments = self._clauses.assignments()
        op.operands = [use for _, use in assignments]
        self._clauses.signature(op)
        arguments = [(name, type) for (name, _), type in zip(assignments, op.operand_types or (), strict=False)]
        op.regions.append((yield self._region(arguments)))
        if not self._scanner.accept_word(b"do"):
            self._scanner.expected("`do`")
        op.regions.append((yield self._region()))
        self._clauses.keyword_dictionary(op)

    def _region(self, arguments: list[tuple[str, Type]] | None = None) -> Nested[list[Block]]:
        """Parses a region. `arguments` are those of its first block, if the operation has already named them."""
        scanner = self._scanner
        if self._depth == MAX_NESTING + _OUTER_LEVELS:
            scanner.fail(f"past a limit: regions nest more than {MAX_NESTING} deep")
        self._depth += 1
        scanner.expect(b"{")
        blocks = [Block(arguments, [])] if arguments else []
        while not scanner.accept(b"}"):
            if scanner.take(_LABEL):
                blocks.append(Block(scanner.enclosed(b"(", self._clauses.parameter) if scanner.sees(b"(") else [], []))
                scanner.expect(b":")
            elif scanner.at_end():
                scanner.expected("`}`")
            else:
                blocks = blocks or [Block([], [])]
                blocks[-1].operations.append((yield from self.operation()))
        self._depth -= 1
        return blocks

    def _skip_foreign(self, start: int) -> None:
        """Skips another dialect's unknown syntax, up to the next line that starts like an operation."""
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
