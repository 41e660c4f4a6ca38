"""Read a .tflite file into a Model. Every part of its structure is verified, used or not; no weight is touched."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location
from tosa_validator.core.limits import MAX_OPERATORS, MAX_TENSORS
from tosa_validator.formats.flatbuffer import damaged
from tosa_validator.formats.parts import Part, blaming_transfer
from tosa_validator.formats.source import Data, Window
from tosa_validator.formats.tflite.layouts import ModelFile, out_of_range
from tosa_validator.formats.tflite.model import SCHEMA_VERSION, Model, Operator, Signature, Subgraph, Tensor, name_of
from tosa_validator.formats.tflite.option_reader import OptionReader
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.formats.tflite.tensor_reader import TensorReader

_LEFT_OUT = -1


def read_parts(data: Data) -> list[Part]:
    return [Part(read_model(data))]


def read_model(data: Window, weights: Mapping[str, memoryview] | None = None) -> Model:
    """Reads a model. Raises UnreadableError for a file that is damaged, or past one of our limits.

    `weights` are those that a bundle keeps beside the model, by the name of their group.
    """
    if data[4:8] != b"TFL3":
        raise UnreadableError("not a TFLite model: bytes 4 to 7 are not TFL3")
    with blaming_transfer(data):
        return _ModelReader(ModelFile(data)).read(weights or {})


class _ModelReader:
    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.options = OptionReader(file)
        self.codes: list[tuple[str, str | None, int]] = []
        self.operator_count = self.tensor_count = 0

    def read(self, weights: Mapping[str, memoryview]) -> Model:
        file = self.file
        root = file.root_position()
        version, codes, subgraphs, buffers = file.fields(root, "Model", "version operator_codes subgraphs buffers")
        if version != SCHEMA_VERSION:
            raise UnreadableError(f"the model has schema version {version}; only {SCHEMA_VERSION} can be read")
        if not buffers:
            raise UnreadableError("damaged: the model has no list of buffers")
        tensors = TensorReader(file, root, weights)
        self.codes = [self._operator_code(position) for position in file.tables(codes)]

        model = Model()
        model.operator_codes = [(builtin, version) for builtin, _, version in self.codes]
        model.subgraphs = [self._subgraph(index, at, tensors) for index, at in enumerate(file.tables(subgraphs))]
        if not model.subgraphs:
            raise UnreadableError("damaged: the model has no subgraph")
        model.quirks = sorted(tensors.quirks)
        signatures, description, old_metadata, metadata = file.fields(
            root, "Model", "signature_defs description metadata_buffer metadata"
        )
        model.signatures = [self._signature(position, model.subgraphs) for position in file.tables(signatures)]

        file.string(description)
        file.length(old_metadata, 4)
        model.metadata = [self._metadata(position, len(tensors.buffers)) for position in file.tables(metadata)]
        return model

    def _metadata(self, position: int, buffer_count: int) -> str:
        name_at, buffer = self.file.fields(position, "Metadata", "name buffer")
        name = self.file.string(name_at)
        if buffer >= buffer_count:
            raise out_of_range(f"the metadata {name[:40]!r}", "buffer", buffer, buffer_count)
        return name

    def _operator_code(self, position: int) -> tuple[str, str | None, int]:
        old_code, custom_at, version, new_code = self.file.fields(
            position, "OperatorCode", "deprecated_builtin_code custom_code version builtin_code"
        )
        # Old writers fill only the one-byte field, and some new ones only the other.
        builtin = name_of(max(old_code, new_code), BUILTIN_OPERATORS)
        custom_code = self.file.string(custom_at)
        if builtin != "CUSTOM":
            return builtin, None, version
        if not custom_at:
            raise damaged("the OperatorCode table", position, "is CUSTOM but has no custom code")
        return builtin, custom_code, version

    def _subgraph(self, index: int, position: int, tensor_reader: TensorReader) -> Subgraph:
        file = self.file
        tensors, inputs, outputs, operators, name = file.fields(
            position, "SubGraph", "tensors inputs outputs operators name"
        )
        if not tensors:
            raise damaged(f"subgraph {index}", position, "has no list of tensors")
        self._count(file.length(operators, 4), file.length(tensors, 4))
        subgraph = Subgraph()
        subgraph.index = index
        subgraph.name = file.string(name)
        subgraph.tensors = tensor_reader.read(tensors, index)
        subgraph.inputs = _pick(subgraph.tensors, file.vector(inputs, "i"), f"an input of subgraph {index}")
        subgraph.outputs = _pick(subgraph.tensors, file.vector(outputs, "i"), f"an output of subgraph {index}")
        # A dict, unlike a list, refuses negative indices at no cost.
        by_index = dict(enumerate(subgraph.tensors))
        subgraph.operators = [
            self._operator(number, at, index, by_index) for number, at in enumerate(file.tables(operators))
        ]
        _forget_empty_buffers(subgraph)
        return subgraph

    def _count(self, operators: int, tensors: int) -> None:
        self.operator_count += operators
        self.tensor_count += tensors
        if self.operator_count > MAX_OPERATORS:
            raise UnreadableError(f"past a limit: the model has more than {MAX_OPERATORS:,} operators")
        if self.tensor_count > MAX_TENSORS:
            raise UnreadableError(f"past a limit: the model has more than {MAX_TENSORS:,} tensors")

    def _operator(self, index: int, position: int, scope: int, tensors: dict[int, Tensor]) -> Operator:
        file = self.file
        (
            code, inputs, outputs, intermediates, mutating,
            options_type, options, options_2_type, options_2,
            custom_options, large_options_offset, large_options_size,
        ) = file.fields(
            position, "Operator",
            "opcode_index inputs outputs intermediates mutating_variable_inputs "
            "builtin_options_type builtin_options builtin_options_2_type builtin_options_2 "
            "custom_options large_custom_options_offset large_custom_options_size",
        )  # fmt: skip
        if code >= len(self.codes):
            raise out_of_range(f"operator {index} of subgraph {scope}", "operator code", code, len(self.codes))
        op = Operator()
        op.type, op.custom_code, op.version = self.codes[code]
        try:
            op.inputs = [None if i == _LEFT_OUT else tensors[i] for i in file.vector(inputs, "i")]
            op.outputs = results = [tensors[i] for i in file.vector(outputs, "i")]
            op.intermediates = [tensors[i] for i in file.vector(intermediates, "i")] if intermediates else ()
        except KeyError as error:
            raise out_of_range(f"operator {index} of subgraph {scope}", "tensor", error.args[0], len(tensors)) from None
        op.options, op.has_options = self.options.read(op.type, options_type, options, options_2_type, options_2)
        title, result = op.custom_code or op.type, results[0].name if results else None
        op.location = Location(index, title, result, scope)
        # Reports repeat these names for each operator, however many share them.
        file.spend(len(title) + len(result or ""))
        if custom_options or mutating:
            file.length(custom_options, 1)
            file.length(mutating, 1)
        if large_options_offset > 1:
            file.span(large_options_offset, large_options_size, f"the custom options of operator {index}")
        return op

    def _signature(self, position: int, subgraphs: Sequence[Subgraph]) -> Signature:
        inputs, outputs, key, subgraph = self.file.fields(
            position, "SignatureDef", "inputs outputs signature_key subgraph_index"
        )
        if not key:
            raise damaged("the SignatureDef table", position, "has no key")
        signature = Signature()
        signature.key = self._public_name(key)
        owner = f"the signature {signature.key[:40]!r}"
        if subgraph >= len(subgraphs):
            raise out_of_range(owner, "subgraph", subgraph, len(subgraphs))
        signature.subgraph = subgraphs[subgraph]
        signature.inputs = self._named_tensors(inputs, signature.subgraph, owner)
        signature.outputs = self._named_tensors(outputs, signature.subgraph, owner)
        return signature

    def _named_tensors(self, position: int, subgraph: Subgraph, owner: str) -> dict[str, Tensor]:
        entries = [self.file.fields(at, "TensorMap", "name tensor_index") for at in self.file.tables(position)]
        names = [self._public_name(name) for name, _ in entries]
        return dict(zip(names, _pick(subgraph.tensors, [index for _, index in entries], owner), strict=True))

    def _public_name(self, position: int) -> str:
        """Reads a name in a signature, which LiteRT requires to be UTF-8."""
        name = self.file.string(position)
        if name.encode() != self.file.blob(position):
            raise damaged("a name in a signature", position, "is not UTF-8")
        return name


def _forget_empty_buffers(subgraph: Subgraph) -> None:
    """Drops the empty buffers that some writers give to tensors that are filled at run time."""
    hollow = [tensor for tensor in subgraph.tensors if tensor.data is not None and not tensor.data]
    if hollow:
        filled = set(subgraph.inputs)
        for op in subgraph.operators:
            # A custom operator's inputs may be its scratch space.
            filled.update(op.outputs, op.intermediates, filter(None, op.inputs if op.type == "CUSTOM" else ()))
        for tensor in hollow:
            if tensor.is_variable or tensor.external is not None or tensor in filled:
                tensor.data = tensor.sparsity = None


def _pick(tensors: Sequence[Tensor], indices: Sequence[int], owner: str) -> list[Tensor]:
    for index in indices:
        if not 0 <= index < len(tensors):
            raise out_of_range(owner, "tensor", index, len(tensors))
    return [tensors[index] for index in indices]
