"""Read MLIR text into a graph. Each function with a body is an entry."""

from __future__ import annotations

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location
from tosa_validator.core.limits import MAX_MLIR_BYTES
from tosa_validator.core.rules import FaultError
from tosa_validator.formats.mlir import rules, target_env
from tosa_validator.formats.mlir.file_parser import Parser
from tosa_validator.formats.mlir.read_regions import RETURN, RegionReader, check_types
from tosa_validator.formats.mlir.reading import Reading
from tosa_validator.formats.mlir.recursion import Nested, run
from tosa_validator.formats.mlir.scanner import Scanner, excerpt
from tosa_validator.formats.mlir.syntax import FunctionType, Operation, Type
from tosa_validator.formats.mlir.values import UNKNOWN_TYPE
from tosa_validator.formats.parts import Part
from tosa_validator.formats.source import Data
from tosa_validator.graph.nodes import Graph, Region


def read_parts(data: Data) -> list[Part]:
    graph, reading = _read(data)
    return [Part(graph, before_1_0=reading.before_1_0)]


def read_graph(data: Data) -> Graph:
    return _read(data)[0]


def _read(data: Data) -> tuple[Graph, Reading]:
    """Reads the text. Raises UnreadableError, whose message starts with the line and the column."""
    if len(data) > MAX_MLIR_BYTES:
        raise UnreadableError(
            f"past a limit: more than {MAX_MLIR_BYTES:,} bytes of MLIR text; "
            "print it with --mlir-elide-elementsattrs-if-larger=4096"
        )
    scanner = Scanner(data)
    parser = Parser(scanner)
    operations = parser.file()
    reading = Reading(scanner, parser.resources, parser.locations)
    graph = _FileReader(reading).read(operations)
    if not graph.entries:
        scanner.fail("the file ends with no function that has a body, so there is no graph to check")
    return graph, reading


class _FileReader:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._graph = Graph([], findings=reading.findings)

    def read(self, operations: list[Operation]) -> Graph:
        run(self._members(operations, None))
        return self._graph

    def _members(self, operations: list[Operation], module: Operation | None) -> Nested[None]:
        """The contents of a module or of the file. Operators that lie outside any function make one more entry."""
        names: set[bytes] = set()
        loose = []
        for op in operations:
            if op.name == "builtin.module":
                self._note_target(op)
                inner = [each for blocks in op.regions for block in blocks for each in block.operations]
                yield self._members(inner, op)
            elif op.name == "func.func":
                self._reading.variables.enter(module)
                yield self._function(op, names)
            else:
                loose.append(op)
        if loose:
            self._reading.variables.enter(module)
            yield self._loose(loose)

    def _loose(self, operations: list[Operation]) -> Nested[None]:
        reader = RegionReader(self._reading, "module")
        for op in operations:
            yield from reader.add(op)
        nodes = reader.region.nodes
        self._graph.variables += [node for node in nodes if node.op == "VARIABLE"]
        if others := [node for node in nodes if node.op != "VARIABLE"]:
            self._graph.entries.append(Region(reader.region.name, [], others, []))

    def _note_target(self, module: Operation) -> None:
        graph = self._graph
        target = target_env.stated_target(module.attributes)
        if graph.target is None:
            graph.target = target
            graph.version = target_env.stated_version(module.attributes) or graph.version
        elif target not in (None, graph.target):
            at = Location(None, module.name, None, 0, module.line, module.column)
            detail = f"this module states {target}, but the file's default target is the first stated, {graph.target}"
            self._reading.report(rules.SEVERAL_TARGETS, at, detail)

    def _function(self, op: Operation, names: set[bytes]) -> Nested[None]:
        symbol = op.attributes.get("sym_name")
        symbol = symbol if isinstance(symbol, bytes) else b""
        blocks = [block for blocks in op.regions for block in blocks]
        if not blocks:
            return
        reader = RegionReader(self._reading, excerpt(symbol))
        at = Location(None, op.name, f"@{reader.region.name}", reader.number, op.line, op.column)
        at.source = self._reading.frame(op)
        if symbol in names:
            self._reading.report(rules.DUPLICATE_NAME, at, f"{at.tensor} is defined twice")
        names.add(symbol)
        self._graph.entries.append((yield reader.read(blocks, RETURN, at)))
        arguments = [type for _, type in blocks[0].arguments]
        try:
            _check_signature(op.attributes.get("function_type"), arguments, reader.returned)
        except FaultError as error:
            self._reading.findings.append(error.fault.at(at))


def _check_signature(stated: object, arguments: list[Type], returned: list[Type] | None) -> None:
    if not isinstance(stated, FunctionType):
        raise FaultError(rules.ATTRIBUTE, "function_type must be the function's type", "Write it as MLIR prints it.")
    for what, declared, actual in (("takes", stated.inputs, arguments), ("returns", stated.results, returned)):
        if actual is not None and actual != declared and UNKNOWN_TYPE not in actual:
            detail = f"its signature says that it {what} {_listed(declared)}, but it {what} {_listed(actual)}"
            raise FaultError(rules.TYPE_MISMATCH, detail, "Make the signature and the body agree.")
    check_types([*arguments, *(returned or ())])


def _listed(types: list[Type]) -> str:
    return f"({', '.join(map(str, types[:8]))}{', ...' * (len(types) > 8)})"
