"""Write a model that was read and then edited. Its file's own tables are the base, so all that was not edited stays."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import BinaryIO

from tosa_validator.formats.pages import releasing_pages_of
from tosa_validator.formats.source import Data
from tosa_validator.formats.tflite.appended import copy_appended
from tosa_validator.formats.tflite.model import Model, Operator, Signature, Subgraph, Tensor
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tflite.schema import TENSOR_TYPES
from tosa_validator.formats.tflite.schema.options import TABLE_OF
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.formats.tflite.table_tree import Blob, Table, operator_code, set_options
from tosa_validator.formats.tflite.writer import Writer

_LEFT_OUT = -1


def rewrite(
    data: Data, model: Model, origins: Mapping[Operator, int], left_out_metadata: Container[str], file: BinaryIO
) -> int:
    """Writes `model`, which was read from `data` and then edited. `origins` has its old operators' positions.

    Tensors, operator codes and weights that nothing uses any more are left out. Gives the number of appended
    bytes of no known form, which were kept but have moved.
    """
    root, end = read_tables(data)
    original = read_model(data)
    rewriter = _Rewriter(root, origins)
    for old, new, table in zip(original.subgraphs, model.subgraphs, root["subgraphs"], strict=True):
        pairs = zip(model.signatures, root.get("signature_defs", ()), strict=True)
        rewriter.subgraph(old, new, table, [pair for pair in pairs if pair[0].subgraph is new])
    if "metadata" in root:
        entries = zip(original.metadata, root["metadata"], strict=True)
        root["metadata"] = [entry for name, entry in entries if name not in left_out_metadata]
    rewriter.finish()
    file.writelines(releasing_pages_of(Writer().pieces(root), [data]))
    return copy_appended(data, end, file)


class _Rewriter:
    def __init__(self, root: Table, origins: Mapping[Operator, int]) -> None:
        self.root = root
        self.origins = origins
        # Buffer 0 stands for no data.
        self.buffers: list[Table] = root["buffers"] or [Table("Buffer")]
        self.buffers_before = self._used_buffers()
        self.codes: dict[tuple[str | int, bytes | None, int], int] = {}

    def subgraph(self, old: Subgraph, new: Subgraph, table: Table, signatures: list[tuple[Signature, Table]]) -> None:
        named = [tensor for each, _ in signatures for tensor in (*each.inputs.values(), *each.outputs.values())]
        kept = sorted(_used_tensors(new, named, table["tensors"]))
        numbers = {index: number for number, index in enumerate(kept)} | {_LEFT_OUT: _LEFT_OUT}

        def renumbered(tensors: Sequence[Tensor | None]) -> list[int]:
            return [numbers[tensor.index] if tensor else _LEFT_OUT for tensor in tensors]

        operators = [self._operator(op, old, table) for op in new.operators]
        for op, entry in zip(new.operators, operators, strict=True):
            entry.update(inputs=renumbered(op.inputs), outputs=renumbered(op.outputs))
            if op.intermediates:
                entry["intermediates"] = renumbered(op.intermediates)
        tensors = [self._tensor(new.tensors[index], old, table) for index in kept]
        for details in (each for each in map(_scale_tensors, tensors) if each is not None):
            details.update({name: numbers[details.get(name, 0)] for name in ("scales", "zero_points")})
        table.update(
            tensors=tensors, operators=operators, inputs=renumbered(new.inputs), outputs=renumbered(new.outputs)
        )
        for signature, entry in signatures:
            for field, names in ("inputs", signature.inputs), ("outputs", signature.outputs):
                entry[field] = [Table("TensorMap", name=key, tensor_index=numbers[t.index]) for key, t in names.items()]

    def finish(self) -> None:
        self.root["operator_codes"] = [operator_code(*code) for code in self.codes]
        # Buffers keep their numbers, which metadata may hold.
        for index in self.buffers_before - self._used_buffers() - {0}:
            self.buffers[index] = Table("Buffer")
        self.root["buffers"] = self.buffers

    def _used_buffers(self) -> set[int]:
        tensors = (tensor for subgraph in self.root["subgraphs"] for tensor in subgraph["tensors"])
        users = (*tensors, *self.root.get("metadata", ()))
        return {each.get("buffer", 0) for each in users}.union(self.root.get("metadata_buffer", ()))

    def _operator(self, op: Operator, old: Subgraph, subgraph: Table) -> Table:
        table, options = Table("Operator"), op.options
        code: tuple[str | int, bytes | None] = op.type, None
        if op in self.origins:
            table, was = subgraph["operators"][self.origins[op]], old.operators[self.origins[op]]
            options = {name: value for name, value in options.items() if value != was.options[name]}
            stored = self.root["operator_codes"][table.get("opcode_index", 0)]
            builtin = max(stored.get("builtin_code", 0), stored.get("deprecated_builtin_code", 0))
            code = builtin, stored.get("custom_code")
        table["opcode_index"] = self.codes.setdefault((*code, op.version), len(self.codes))
        if options:
            set_options(table, TABLE_OF[op.type], options)
        return table

    def _tensor(self, tensor: Tensor, old: Subgraph, subgraph: Table) -> Table:
        was = old.tensors[tensor.index] if tensor.index < len(old.tensors) else None
        table: Table = subgraph["tensors"][tensor.index] if was else Table("Tensor", name=tensor.name)
        if not was or (tensor.shape, tensor.signature) != (was.shape, was.signature):
            table.update(shape=tensor.shape, has_rank=True)
            table.pop("shape_signature", None)
            if tensor.signature:
                table["shape_signature"] = tensor.signature
        if not was or tensor.type != was.type:
            table["type"] = TENSOR_TYPES.index(tensor.type)
            table.pop("quantization", None)
            if tensor.scales:
                table["quantization"] = Table(
                    "QuantizationParameters", scale=tensor.scales, zero_point=tensor.zero_points
                )
        if tensor.data is not None and (not was or was.data is None):
            table["buffer"] = len(self.buffers)
            self.buffers.append(Table("Buffer", data=Blob(tensor.data)))
        return table


def _used_tensors(subgraph: Subgraph, named: Sequence[Tensor], tables: Sequence[Table]) -> set[int]:
    operands = (each for op in subgraph.operators for each in (*op.inputs, *op.outputs, *op.intermediates) if each)
    pending = [tensor.index for tensor in (*subgraph.inputs, *subgraph.outputs, *named, *operands)]
    used = {_LEFT_OUT}
    while pending:
        if (index := pending.pop()) not in used:
            used.add(index)
            if index < len(tables) and (details := _scale_tensors(tables[index])) is not None:
                pending += details.get("scales", 0), details.get("zero_points", 0)
    return used - {_LEFT_OUT}


def _scale_tensors(tensor: Table) -> Table | None:
    """The details of a quantization whose scales and zero points are other tensors."""
    details: Table | None = tensor.get("quantization", {}).get("details")
    return details if details is not None and details.kind != "CustomQuantization" else None
