"""MLIR's types, reduced to what TOSA knows of them: a shape, and the bits that are stored."""

from __future__ import annotations

import re

from tosa_validator.core.limits import MAX_RANK
from tosa_validator.formats.budget import Budget
from tosa_validator.formats.mlir import spelling
from tosa_validator.formats.mlir.scanner import BLANKS, OPAQUE_NAME, STRING_BODY, SUFFIX_TEXT, Scanner, excerpt, token
from tosa_validator.formats.mlir.syntax import QUANTIZED, SIGNED, FunctionType, Type
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION

_SCALAR_TEXT = rb"[su]?i\d{1,8}|b?f16|t?f32|f64|f80|f128|f\dE\dM\d[A-Z0-9]{0,9}|mxi8|index|none"
_BUILTIN = token(rb"(%b|tensor|complex|vector|memref|tuple)(?![\w$.])" % _SCALAR_TEXT)
TYPE_START = re.compile(rb"[(!]|" + _BUILTIN.pattern)
_DIALECT_TYPE = token(rb"!(%b)" % SUFFIX_TEXT)
SIMPLE_TYPE_TEXT = rb"(?:tensor<[\w?*]++>|!tosa\.shape<\d++>)"
_SIMPLE_TYPE = token(rb"(%b)" % SIMPLE_TYPE_TEXT)
_SIMPLE_SIGNATURE = token(rb"(\((?:%b(?:, )?)*+\) -> %b)" % (SIMPLE_TYPE_TEXT, SIMPLE_TYPE_TEXT))
_DIMENSION = token(rb"(\?|\d++)%bx" % BLANKS)
_LENGTH = token(rb"(\d{1,9})(?!\d)")
_STORAGE = token(rb"<%b(u\d{1,8}|%b)(?!\w)" % (BLANKS, _SCALAR_TEXT))
_ENCODING_WORDS = token(rb'(?:[^][(){}<>"]++|"%b")' % STRING_BODY)
_BLOCK_SCALED = token(rb"<([\w:\s]++)(?:,\s*+\{([^{}]*+)\}\s*+)?>")
_BLOCK_SCALED_DTYPES = {spelt: dtype for dtype, spelt in spelling.BLOCK_SCALED.items()}
_INTEGER = re.compile(r"(u|ui|si|i)(\d+)")
_LONGEST_SHAPE = 16 * MAX_RANK
_LARGEST_DIMENSION = (1 << 63) - 1
_FUNCTION = Type("function", bare=True)
# The least text that a type takes in a list.
_TYPE_BYTES = 4
_EXCESS = "with its function types spelt out at each use, the text would be over {} times as long"


class TypeParser:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._types: dict[bytes, Type] = {}
        self._signatures: dict[bytes, FunctionType] = {}
        self._function_aliases: dict[bytes, FunctionType] = {}
        self._budget = Budget(len(scanner.data), _EXCESS)
        self.aliases: dict[bytes, Type] = {}

    def define(self, alias: bytes) -> None:
        """Reads the type that an alias stands for."""
        if self.sees_function_type():
            self._function_aliases[alias], self.aliases[alias] = self.function_type(), _FUNCTION
        else:
            # Scales are a constant's values, which each use of the alias would decode anew.
            self.aliases[alias] = self.type()._replace(scales=b"")

    def sees_function_type(self) -> bool:
        alias = self._scanner.peek(_DIALECT_TYPE)
        return alias[1] in self._function_aliases if alias else self._scanner.sees(b"(")

    def type(self) -> Type:
        return self._scanner.recall(_SIMPLE_TYPE, self._types, self._any_type)

    def recalled(self, text: bytes) -> Type | None:
        """The type of a simple tensor that has been read before."""
        return self._types.get(text)

    def function_type(self) -> FunctionType:
        return self._scanner.recall(_SIMPLE_SIGNATURE, self._signatures, self._function_type)

    def _function_type(self) -> FunctionType:
        if alias := self._scanner.take(_DIALECT_TYPE):
            return self._aliased_function(alias[1], alias.start())
        inputs = self._scanner.enclosed(b"(", self.type)
        self._scanner.expect(b"->")
        return FunctionType(inputs, self.results())

    def _aliased_function(self, alias: bytes, start: int) -> FunctionType:
        if alias not in self._function_aliases:
            self._scanner.fail(f"!{excerpt(alias)} is not the alias of a function type", start)
        function = self._function_aliases[alias]
        self._budget.spend(_TYPE_BYTES * (len(function.inputs) + len(function.results)))
        return function

    def results(self) -> list[Type]:
        return self._scanner.enclosed(b"(", self.type) if self._scanner.sees(b"(") else [self.type()]

    def _any_type(self) -> Type:
        if self._scanner.accept_word(b"tensor"):
            return self._tensor()
        return self._function_value() if self._scanner.sees(b"(") else self._element()

    def _function_value(self) -> Type:
        """The type of a value that is a function. Skipped, not parsed, as such types nest without bound."""
        scanner = self._scanner
        scanner.skip_brackets()
        scanner.expect(b"->")
        if scanner.sees(b"("):
            scanner.skip_brackets()
        else:
            self._any_type()
        return _FUNCTION

    def _tensor(self) -> Type:
        scanner = self._scanner
        scanner.expect(b"<")
        ranked = not scanner.accept(b"*")
        if not ranked:
            scanner.expect(b"x")
        shape = self._dimensions() if ranked else ()
        start = scanner.position
        element = self._element()
        if not element.bare:
            scanner.fail("a tensor cannot hold tensors or shapes", start)
        if scanner.sees(b","):
            self._skip_encoding()
        scanner.expect(b">")
        return element._replace(shape=shape, ranked=ranked, bare=False)

    def _dimensions(self) -> tuple[int, ...]:
        scanner = self._scanner
        shape: list[int] = []
        while match := scanner.take(_DIMENSION):
            if len(match[1]) > 19 or (match[1] != b"?" and int(match[1]) > _LARGEST_DIMENSION):
                scanner.fail("a dimension does not fit 64 bits", match.start())
            if len(shape) == MAX_RANK:
                scanner.fail(f"past a limit: a tensor has more than {MAX_RANK} dimensions", match.start())
            shape.append(UNKNOWN_DIMENSION if match[1] == b"?" else int(match[1]))
        return tuple(shape)

    def _skip_encoding(self) -> None:
        scanner = self._scanner
        while not scanner.sees(b">"):
            if not scanner.take(_ENCODING_WORDS):
                scanner.skip_brackets()

    def _element(self) -> Type:
        scanner = self._scanner
        start = scanner.position
        if dialect := scanner.take(_DIALECT_TYPE):
            return self._dialect_type(dialect[1], start)
        name = scanner.require(_BUILTIN, "a type")[1].decode()
        if name in ("tensor", "complex", "vector", "memref", "tuple"):
            return self._foreign(start)
        return _scalar(name)

    def _dialect_type(self, name: bytes, start: int) -> Type:
        scanner = self._scanner
        if not scanner.sees(b"<"):
            if name == b"tosa.mxint8":
                return _scalar("mxi8")
            if b"." in name:
                return Type(f"!{excerpt(name)}", bare=True)
            return self.aliases.get(name) or scanner.fail(f"the type alias !{excerpt(name)} is not defined", start)
        if name == b"tosa" and (inner := scanner.take(OPAQUE_NAME)):
            type = self._dialect_type(b"tosa." + inner[1], start)
            scanner.expect(b">")
            return type
        if name == b"tosa.shape":
            scanner.expect(b"<")
            length = int(scanner.require(_LENGTH, "the length of a shape")[1])
            if length > _LONGEST_SHAPE:
                scanner.fail(f"past a limit: a shape has more than {_LONGEST_SHAPE} values", start)
            scanner.expect(b">")
            return Type("shape", (length,))
        if name in (b"quant.uniform", b"quant.any") and (storage := scanner.peek(_STORAGE)):
            scanner.skip_brackets()
            return _scalar(storage[1].decode())._replace(variant=QUANTIZED)
        if name == b"tosa.block_scaled" and (block := scanner.peek(_BLOCK_SCALED)):
            dtype = _BLOCK_SCALED_DTYPES.get("".join(block[1].decode().split()))
            if dtype:
                scanner.position = block.end()
                return Type(dtype, bare=True, scales=block[2] or b"")
        return self._foreign(start)

    def _foreign(self, start: int) -> Type:
        scanner = self._scanner
        if not scanner.sees(b"<"):
            scanner.expected("`<`")
        return Type(excerpt(scanner.data[start : scanner.skip_brackets()]), bare=True)


def _scalar(name: str) -> Type:
    integer = _INTEGER.fullmatch(name)
    signless = f"i{integer[2]}" if integer else name
    dtype, sign = spelling.DTYPES.get(signless), name[0] if integer else ""
    if dtype is None:
        return Type(name, bare=True)
    return Type(dtype, unsigned=sign == "u", bare=True, variant=SIGNED if sign == "s" else "")
