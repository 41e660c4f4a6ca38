"""Operations as text, in MLIR's generic form, which unlike the custom forms is the same in every release."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from tosa_validator.core.findings import Location
from tosa_validator.formats.mlir.locations import location_text
from tosa_validator.formats.mlir.spelling import quote

# An attribute's value: its text, or for a long one a function that gives it in pieces. Empty for a bare name.
Text: TypeAlias = str | Callable[[], Iterable[str]]

INDENT = "  "
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)


@dataclass(slots=True, eq=False)
class Value:
    """An SSA value, whose `name` is given by `number_values`."""

    type: str
    name: str = ""


@dataclass(slots=True, eq=False)
class Operation:
    """An operation to print. `short_form` replaces the generic text of one with no regions."""

    name: str
    operands: list[Value]
    results: list[Value]
    attributes: Mapping[str, Text] = field(default_factory=dict)
    origin: Location | None = None
    regions: Sequence[Block] = ()
    short_form: Callable[[Operation], str] | None = None


@dataclass(slots=True, eq=False)
class Block:
    arguments: list[Value]
    operations: list[Operation] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Function:
    """Each argument and each returned value has a dictionary in `argument_attributes` or `result_attributes`."""

    name: str
    body: Block
    returned: list[Value]
    argument_attributes: list[dict[str, str]]
    result_attributes: list[dict[str, str]]
    attributes: dict[str, str] = field(default_factory=dict)
    private: bool = False


@dataclass(slots=True, eq=False)
class Module:
    attributes: dict[str, str]
    declarations: list[Operation]
    functions: list[Function]


def number_values(body: Block) -> None:
    """Name a function's values as MLIR does: a block's own first, then those of its regions."""
    pending = [(body, 0, 0)]
    while pending:
        block, arguments, results = pending.pop()
        for value in block.arguments:
            value.name = f"%arg{arguments}"
            arguments += 1
        for op in block.operations:
            for index, value in enumerate(op.results):
                value.name = f"%{results}#{index}" if len(op.results) > 1 else f"%{results}"
            results += bool(op.results)
        pending += [(region, arguments, results) for op in block.operations for region in op.regions]


def walk(module: Module) -> Iterator[Operation]:
    """Every operation, each after those of its regions."""
    outermost = [*module.declarations, *(op for function in module.functions for op in function.body.operations)]
    pending = [(op, False) for op in reversed(outermost)]
    while pending:
        op, entered = pending.pop()
        if entered or not op.regions:
            yield op
        else:
            pending.append((op, True))
            pending += [(inner, False) for block in reversed(op.regions) for inner in reversed(block.operations)]


def module_text(module: Module) -> Iterator[str]:
    yield f"module{_keyword_attributes(module.attributes)} {{\n"
    yield from _lines(module.declarations, INDENT)
    for function in module.functions:
        yield f"{INDENT}{_function_header(function)} {{\n"
        yield from _lines(function.body.operations, 2 * INDENT)
        returned = f" {names(function.returned)} : {types(function.returned)}" if function.returned else ""
        yield f"{2 * INDENT}return{returned}\n{INDENT}}}\n"
    yield "}\n"


def operation_text(op: Operation, indent: str = "") -> Iterator[str]:
    # A stack in place of recursion, which deep regions would overflow.
    stack = [_parts(op, indent)]
    while stack:
        part = next(stack[-1], None)
        if part is None:
            stack.pop()
        elif isinstance(part, str):
            yield part
        else:
            stack.append(_parts(*part))


def pieces(text: Text) -> Iterable[str]:
    return (text,) if isinstance(text, str) else text()


def dictionary(attributes: Mapping[str, Text]) -> Iterator[str]:
    """A blank and the dictionary, or nothing if it is empty."""
    for index, name in enumerate(sorted(attributes)):
        yield (", " if index else " {") + name + (" = " if attributes[name] else "")
        yield from pieces(attributes[name])
    if attributes:
        yield "}"


def symbol(name: str) -> str:
    return "@" + (name if _PLAIN_NAME.fullmatch(name) else quote(name))


def names(values: Iterable[Value]) -> str:
    return ", ".join([value.name for value in values])


def types(values: Iterable[Value]) -> str:
    return ", ".join([value.type for value in values])


def signature(op: Operation) -> str:
    results = op.results[0].type if len(op.results) == 1 else f"({types(op.results)})"
    return f"({types(op.operands)}) -> {results}"


def _lines(operations: Iterable[Operation], indent: str) -> Iterator[str]:
    for op in operations:
        yield indent
        yield from operation_text(op, indent)
        yield "\n"


def _parts(op: Operation, indent: str) -> Iterator[str | tuple[Operation, str]]:
    """The text of one operation, with each operation of its regions left for the caller to expand."""
    if op.results:
        group = op.results[0].name.partition("#")[0]
        yield f"{group}:{len(op.results)} = " if len(op.results) > 1 else f"{group} = "
    if op.short_form:
        yield op.short_form(op)
        return
    yield f'"{op.name}"({names(op.operands)})'
    for index, block in enumerate(op.regions):
        yield ", {\n" if index else " ({\n"
        if block.arguments:
            yield f"{indent}^bb0({', '.join(f'{value.name}: {value.type}' for value in block.arguments)}):\n"
        for inner in block.operations:
            yield indent + INDENT
            yield inner, indent + INDENT
            yield "\n"
        yield indent + ("})" if block is op.regions[-1] else "}")
    yield from dictionary(op.attributes)
    yield f" : {signature(op)}"
    if op.origin and op.origin.source:
        yield f" {location_text(op.origin.source)}"


def _keyword_attributes(attributes: Mapping[str, Text]) -> str:
    return " attributes" + "".join(dictionary(attributes)) if attributes else ""


def _function_header(function: Function) -> str:
    arguments = ", ".join(
        f"{value.name}: {value.type}{''.join(dictionary(attributes))}"
        for value, attributes in zip(function.body.arguments, function.argument_attributes, strict=True)
    )
    results = ", ".join(
        value.type + "".join(dictionary(attributes))
        for value, attributes in zip(function.returned, function.result_attributes, strict=True)
    )
    if len(function.returned) > 1 or any(function.result_attributes):
        results = f"({results})"
    header = f"func.func {'private ' * function.private}{symbol(function.name)}({arguments})"
    return header + (f" -> {results}" if results else "") + _keyword_attributes(function.attributes)
