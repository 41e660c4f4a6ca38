"""A .tflite file as entries that refer to each other and not to numbers, so that parts of several can be joined."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import prod

import numpy as np

from tosa_validator.compile.failures import Hopeless
from tosa_validator.formats.tflite.appended import copy_appended
from tosa_validator.formats.tflite.model import BITS, name_of
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, TENSOR_TYPES
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.formats.tflite.table_tree import Blob, Table
from tosa_validator.formats.tflite.writer import Writer
from tosa_validator.npu.arena import PLAN, PLAN_HEADER_WORDS, UNPLANNED

# These know the model's tensors or operators by their numbers.
_STALE_METADATA = (PLAN, b"model_control_dependencies")
_OPERANDS = ("inputs", "outputs", "intermediates")


def changed(table: Table, **fields: object) -> Table:
    """Returns a copy of a table with other values in some fields. None leaves a field out."""
    return Table(table.kind, **{**table, **fields})


@dataclass(eq=False)
class TensorEntry:
    """A tensor, with its `buffer` if it is constant, and its `offset` in the arena if the file plans it."""

    table: Table
    buffer: Table | None = None
    offset: int = UNPLANNED

    @property
    def name(self) -> str:
        return bytes(self.table.get("name", b"")).decode(errors="replace")

    @property
    def size(self) -> int:
        bits = BITS.get(name_of(self.table.get("type", 0), TENSOR_TYPES), 0)
        return -(-prod(self.table.get("shape", ())) * bits // 8)


@dataclass(eq=False)
class OperatorEntry:
    table: Table
    code: Table
    inputs: list[TensorEntry | None]
    outputs: list[TensorEntry | None]
    intermediates: list[TensorEntry | None] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The builtin's name, or the custom code."""
        number = max(self.code.get("builtin_code", 0), self.code.get("deprecated_builtin_code", 0))
        builtin = name_of(number, BUILTIN_OPERATORS)
        return bytes(self.code.get("custom_code", b"")).decode(errors="replace") if builtin == "CUSTOM" else builtin

    def tensors(self) -> Iterator[TensorEntry]:
        return filter(None, (*self.inputs, *self.outputs, *self.intermediates))


@dataclass(eq=False)
class SubgraphEntry:
    """`tensors` are those that were read, by their numbers. Only those in use are written."""

    table: Table
    tensors: list[TensorEntry]
    inputs: list[TensorEntry]
    outputs: list[TensorEntry]
    operators: list[OperatorEntry]

    def used(self) -> list[TensorEntry]:
        operands = (tensor for op in self.operators for tensor in op.tensors())
        return list(dict.fromkeys([*self.inputs, *operands, *self.outputs]))


def read_subgraphs(data: bytes) -> list[SubgraphEntry]:
    """Reads a file whose numbers are known to be in range. Each call gives new entries, which may be changed."""
    root, _ = read_tables(data)
    buffers = [
        each if each.get("size") or _content(each) else None for each in root.get("buffers") or [Table("Buffer")]
    ]
    plans = [_content(root["buffers"][each["buffer"]]) for each in root.get("metadata", ()) if each.get("name") == PLAN]
    offsets = iter(np.frombuffer(plans[-1], "<i4", len(plans[-1]) // 4)[PLAN_HEADER_WORDS:].tolist() if plans else ())
    subgraphs = []
    for table in root["subgraphs"]:
        tensors = [
            TensorEntry(x, buffers[x.get("buffer", 0)], next(offsets, UNPLANNED)) for x in table.get("tensors", ())
        ]
        operators = [
            OperatorEntry(
                op,
                root["operator_codes"][op.get("opcode_index", 0)],
                *([tensors[index] if index >= 0 else None for index in op.get(role, ())] for role in _OPERANDS),
            )
            for op in table.get("operators", ())
        ]
        inputs, outputs = ([tensors[index] for index in table.get(role, ())] for role in ("inputs", "outputs"))
        subgraphs.append(SubgraphEntry(table, tensors, inputs, outputs, operators))
    return subgraphs


def _content(buffer: Table) -> bytes | memoryview:
    return buffer["data"].data if "data" in buffer else b""


def arena_size(subgraphs: Sequence[SubgraphEntry]) -> int:
    return max((x.offset + x.size for each in subgraphs for x in each.used() if x.offset != UNPLANNED), default=0)


def link(original: bytes, subgraphs: Sequence[SubgraphEntry], planned: bool = True) -> bytes:
    """Writes `subgraphs` in place of those of the `original` model, whose signatures and metadata stay."""
    root, end = read_tables(original)
    linker = _Linker()
    tables = [linker.subgraph(each) for each in subgraphs]
    for signature in root.get("signature_defs", ()):
        index = signature.get("subgraph_index", 0)
        _renumber_signature(signature, root["subgraphs"][index], tables[index])
    old = root.get("buffers", ())
    kept = [each for each in root.get("metadata", ()) if each.get("name") not in _STALE_METADATA]
    metadata = [changed(each, buffer=linker.buffer(old[each.get("buffer", 0)])) for each in kept]
    if planned:
        offsets = [tensor.offset for each in subgraphs for tensor in each.used()]
        plan = np.array([0, len(subgraphs), len(offsets), *offsets], "<i4").tobytes()
        metadata.append(Table("Metadata", name=PLAN, buffer=linker.buffer(Table("Buffer", data=Blob(plan)))))
    if "metadata_buffer" in root:
        root["metadata_buffer"] = [linker.buffer(old[index]) for index in root["metadata_buffer"] if index < len(old)]
    root.update(subgraphs=tables, metadata=metadata, buffers=linker.buffers, operator_codes=linker.codes)
    return file_of(root, original, end)


def file_of(root: Table, original: bytes, end: int) -> bytes:
    """Returns the bytes of a model, followed by all that the `original` has after its own `end`."""
    file = io.BytesIO()
    file.writelines(Writer().pieces(root))
    copy_appended(original, end, file)
    return file.getvalue()


def _renumber_signature(signature: Table, old: Table, new: Table) -> None:
    for role in "inputs", "outputs":
        numbers = dict(zip(old.get(role, ()), new[role], strict=True))
        for each in signature.get(role, ()):
            if each.get("tensor_index", 0) not in numbers:
                raise Hopeless(f"a signature names a tensor that is not among the {role} of its subgraph")
            each["tensor_index"] = numbers[each.get("tensor_index", 0)]


class _Linker:
    def __init__(self) -> None:
        self.buffers = [Table("Buffer")]  # Buffer 0 stands for no data.
        self.codes: list[Table] = []
        self._numbers: dict[int, int] = {}

    def buffer(self, table: Table | None) -> int:
        if table is None:
            return 0
        if id(table) not in self._numbers:
            self._numbers[id(table)] = len(self.buffers)
            self.buffers.append(table)
        return self._numbers[id(table)]

    def subgraph(self, subgraph: SubgraphEntry) -> Table:
        used = subgraph.used()
        numbers = {None: -1} | {tensor: number for number, tensor in enumerate(used)}
        operators = []
        for op in subgraph.operators:
            if op.code not in self.codes:
                self.codes.append(op.code)
            inputs, outputs, intermediates = ([numbers[x] for x in getattr(op, role)] for role in _OPERANDS)
            table = changed(op.table, inputs=inputs, outputs=outputs, intermediates=intermediates or None)
            operators.append(changed(table, opcode_index=self.codes.index(op.code)))
        return changed(
            subgraph.table,
            tensors=[changed(x.table, buffer=self.buffer(x.buffer), shape=x.table.get("shape", ())) for x in used],
            inputs=[numbers[x] for x in subgraph.inputs],
            outputs=[numbers[x] for x in subgraph.outputs],
            operators=operators,
        )
