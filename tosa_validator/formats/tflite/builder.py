"""Build small TFLite models without TensorFlow.

    m = ModelBuilder()
    x = m.input("FLOAT32", (1, 8, 8, 3))
    w = m.constant(np.ones((4, 1, 1, 3), np.float32))
    y = m.output("FLOAT32", (1, 8, 8, 4))
    m.op("CONV_2D", [x, w, None], [y], stride_w=1, stride_h=1, padding="SAME")
    Path("model.tflite").write_bytes(m.build())

Types, operators, options and enum values go by the schema's names, or by number. Nothing is checked against
TFLite's rules, so a wrong model is as easy to build as a right one.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
import numpy.typing as npt

from tosa_validator.formats.flatbuffer import Layout
from tosa_validator.formats.tflite import layouts
from tosa_validator.formats.tflite.model import SparseDimension, Sparsity
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS, KERNEL_VERSIONS, TENSOR_TYPES
from tosa_validator.formats.tflite.schema.options import BUILTIN_OPTIONS, BUILTIN_OPTIONS_2, ENUMS, FIELDS, TABLE_OF

SUB_BYTE_BITS = {"INT4": 4, "UINT4": 4, "INT2": 2}
BUFFER_ALIGNMENT = 16
LARGEST_OLD_CODE = 127
SLOT_TYPES = {
    "?": "Bool", "b": "Int8", "B": "Uint8", "i": "Int32", "I": "Uint32",
    "q": "Int64", "Q": "Uint64", "f": "Float32", "@": "UOffsetTRelative",
}  # fmt: skip


@dataclass(eq=False)
class TensorDraft:
    """What the builder's methods return, and take as operands."""

    index: int
    type: str | int
    shape: tuple[int, ...]
    name: str
    scale: npt.ArrayLike | None = None
    zero_point: npt.ArrayLike | None = None
    axis: int = 0
    signature: Sequence[int] | None = None
    variable: bool = False
    data: bytes | None = None
    sparsity: Sparsity | None = None
    blockwise: tuple[TensorDraft, TensorDraft | None, int] | None = None


@dataclass
class OperatorDraft:
    code: int
    inputs: Sequence[TensorDraft | None]
    outputs: Sequence[TensorDraft]
    intermediates: Sequence[TensorDraft] = ()
    table: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None


class SubgraphBuilder:
    def __init__(self, index: int, name: str, codes: dict[tuple[int, str | None, int], int]) -> None:
        self.index = index
        self.name = name
        self.codes = codes
        self.tensors: list[TensorDraft] = []
        self.operators: list[OperatorDraft] = []
        # Append to these to make any tensor an input or an output.
        self.inputs: list[TensorDraft] = []
        self.outputs: list[TensorDraft] = []

    def tensor(self, type: str | int, shape: Sequence[int], name: str | None = None, **details: Any) -> TensorDraft:
        """A tensor that an operator computes. `details` are TensorDraft's fields; zero points default to 0."""
        index = len(self.tensors)
        self.tensors.append(TensorDraft(index, type, tuple(shape), f"t{index}" if name is None else name, **details))
        return self.tensors[-1]

    def input(self, type: str | int, shape: Sequence[int], **details: Any) -> TensorDraft:
        self.inputs.append(self.tensor(type, shape, **details))
        return self.inputs[-1]

    def output(self, type: str | int, shape: Sequence[int], **details: Any) -> TensorDraft:
        self.outputs.append(self.tensor(type, shape, **details))
        return self.outputs[-1]

    def constant(
        self,
        values: npt.ArrayLike,
        type: str | None = None,
        sparsity: bool | Sequence[int] = False,
        **details: Any,
    ) -> TensorDraft:
        """A constant, of the array's own type unless one is given. Python's numbers become INT32 or FLOAT32.

        `sparsity` is True to compress the last dimension, or the shape of the blocks to keep, such as (1, 4).
        `blockwise` is (a tensor of scales, a tensor of zero points or None, the block size).
        """
        array = np.asarray(values)
        if type is None:
            plain = not isinstance(values, np.ndarray | np.generic)
            narrow = {"i": "INT32", "f": "FLOAT32"} if plain else {}
            type = {"U": "STRING", "S": "STRING", **narrow}.get(array.dtype.kind, array.dtype.name.upper())
        shape = array.shape
        if sparsity:
            array, details["sparsity"] = compress(array, (1,) * array.ndim if sparsity is True else sparsity)
        return self.tensor(type, shape, data=encode(array, type), **details)

    def op(
        self,
        builtin: str | int,
        inputs: Sequence[TensorDraft | None],
        outputs: Sequence[TensorDraft],
        /,
        intermediates: Sequence[TensorDraft] = (),
        version: int | None = None,
        **options: Any,
    ) -> OperatorDraft:
        """A builtin operator. None stands for an input that is left out.

        On the result, set `table` to None to leave out the options, or `options["version"]` for a composite's own.
        """
        table = TABLE_OF.get(str(builtin))
        if unknown := options.keys() - FIELDS.get(table or "", {}).keys():
            raise TypeError(f"{builtin} has no option {', '.join(sorted(unknown))}")
        if version is None:
            version = KERNEL_VERSIONS.get(str(builtin), (1, 1))[0]
        code = self._code(number(builtin, BUILTIN_OPERATORS), None, version)
        self.operators.append(OperatorDraft(code, inputs, outputs, intermediates, table, options))
        return self.operators[-1]

    def custom(
        self,
        code: str,
        inputs: Sequence[TensorDraft | None],
        outputs: Sequence[TensorDraft],
        options: bytes | None = None,
    ) -> OperatorDraft:
        index = self._code(BUILTIN_OPERATORS.index("CUSTOM"), code, 1)
        self.operators.append(OperatorDraft(index, inputs, outputs, custom_options=options))
        return self.operators[-1]

    def _code(self, builtin: int, custom_code: str | None, version: int) -> int:
        return self.codes.setdefault((builtin, custom_code, version), len(self.codes))


class ModelBuilder(SubgraphBuilder):
    """A model, and the builder of its first subgraph."""

    def __init__(self) -> None:
        super().__init__(0, "main", {})
        self.subgraphs: list[SubgraphBuilder] = [self]
        self.signatures: list[tuple[str, int, Mapping[str, TensorDraft], Mapping[str, TensorDraft]]] = []

    def subgraph(self, name: str = "") -> SubgraphBuilder:
        """Another subgraph. Options refer to it by its `index`."""
        self.subgraphs.append(SubgraphBuilder(len(self.subgraphs), name, self.codes))
        return self.subgraphs[-1]

    def signature(
        self,
        key: str,
        subgraph: SubgraphBuilder | None = None,
        inputs: Mapping[str, TensorDraft] | None = None,
        outputs: Mapping[str, TensorDraft] | None = None,
    ) -> None:
        """An entry point: by default the first subgraph, with the inputs and outputs that it has so far."""
        entry = subgraph or self
        inputs = inputs or {tensor.name: tensor for tensor in entry.inputs}
        outputs = outputs or {tensor.name: tensor for tensor in entry.outputs}
        self.signatures.append((key, entry.index, inputs, outputs))

    def build(self) -> bytes:
        return Writer().model(self)


def number(value: str | int, names: Sequence[str]) -> int:
    return names.index(value) if isinstance(value, str) else value


def encode(array: npt.NDArray[Any], type: str) -> bytes:
    """The bytes of a constant's buffer."""
    if bits := SUB_BYTE_BITS.get(type):
        planes = np.unpackbits(array.astype(np.uint8).reshape(-1, 1), axis=1, count=bits, bitorder="little")
        return np.packbits(planes, bitorder="little").tobytes()
    if type == "BFLOAT16":
        return array.astype("<f4").ravel().view("<u2")[1::2].tobytes()
    if type == "STRING":
        strings = [item.encode() if isinstance(item, str) else item for item in array.ravel().tolist()]
        offsets = np.cumsum([4 * (len(strings) + 2), *map(len, strings)])
        return b"".join([np.array([len(strings), *offsets], "<i4").tobytes(), *strings])
    return array.astype(np.dtype(type.lower()).newbyteorder("<")).tobytes()


def compress(array: npt.NDArray[Any], block: Sequence[int]) -> tuple[npt.NDArray[Any], Sparsity]:
    """The blocks that are not all zero, and where they lie along the last dimension."""
    rank = array.ndim
    grid = [size // step for size, step in zip(array.shape, block, strict=True)]
    split = array.reshape([size for pair in zip(grid, block, strict=True) for size in pair])
    blocks = split.transpose([*range(0, 2 * rank, 2), *range(1, 2 * rank, 2)]).reshape(-1, grid[-1], np.prod(block))
    kept = (blocks != 0).any(axis=2)
    block_map = [axis for axis, step in enumerate(block) if step > 1]
    dimensions = [
        *(SparseDimension(size, None, None) for size in grid[:-1]),
        SparseDimension(0, [0, *np.cumsum(kept.sum(axis=1)).tolist()], np.nonzero(kept)[1].tolist()),
        *(SparseDimension(block[axis], None, None) for axis in block_map),
    ]
    return blocks[kept], Sparsity(range(len(dimensions)), block_map, dimensions)


class Writer:
    """Serializes one model. Each method returns the offset of what it wrote."""

    def __init__(self) -> None:
        self.out = flatbuffers.Builder()
        self.buffers = [self.write(layouts.BUFFER)]

    def table(self, codes: str, *values: Any) -> int:
        """A table from its first slots, in order. None leaves one out."""
        self.out.StartObject(len(codes))
        for slot, (code, value) in enumerate(zip(codes, values, strict=False)):
            if value is not None:
                getattr(self.out, f"Prepend{SLOT_TYPES[code]}Slot")(slot, value, None)
        return int(self.out.EndObject())

    def write(self, layout: Layout, *values: Any) -> int:
        return self.table(layout.codes, *values)

    def vector(self, code: str, values: npt.ArrayLike) -> int:
        return int(self.out.CreateNumpyVector(np.asarray(values, "<" + code).ravel()))

    def tables(self, offsets: Sequence[int]) -> int:
        self.out.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.out.PrependUOffsetTRelative(offset)
        return int(self.out.EndVector())

    def string(self, text: str | None) -> int | None:
        return None if text is None else int(self.out.CreateString(text, errors="surrogateescape"))

    def indices(self, tensors: Sequence[TensorDraft | None]) -> int:
        return self.vector("i", [-1 if tensor is None else tensor.index for tensor in tensors])

    def model(self, model: ModelBuilder) -> bytes:
        subgraphs = self.tables([self.subgraph(subgraph) for subgraph in model.subgraphs])
        codes = [
            self.write(layouts.OPERATOR_CODE, min(code, LARGEST_OLD_CODE), self.string(custom), version, code)
            for code, custom, version in model.codes
        ]
        signatures = [
            self.write(layouts.SIGNATURE, self.names(inputs), self.names(outputs), self.string(key), None, index)
            for key, index, inputs, outputs in model.signatures
        ]
        root = self.write(
            layouts.MODEL, layouts.SCHEMA_VERSION, self.tables(codes), subgraphs, None,
            self.tables(self.buffers), None, None, self.tables(signatures),
        )  # fmt: skip
        self.out.Finish(root, file_identifier=b"TFL3")
        return bytes(self.out.Output())

    def names(self, tensors: Mapping[str, TensorDraft]) -> int:
        return self.tables([self.write(layouts.TENSOR_MAP, self.string(name), t.index) for name, t in tensors.items()])

    def subgraph(self, graph: SubgraphBuilder) -> int:
        tensors = self.tables([self.tensor(tensor) for tensor in graph.tensors])
        operators = self.tables([self.operator(operator) for operator in graph.operators])
        inputs, outputs = self.indices(graph.inputs), self.indices(graph.outputs)
        return self.write(layouts.SUBGRAPH, tensors, inputs, outputs, operators, self.string(graph.name))

    def tensor(self, tensor: TensorDraft) -> int:
        return self.write(
            layouts.TENSOR,
            self.vector("i", tensor.shape),
            number(tensor.type, TENSOR_TYPES),
            None if tensor.data is None else self.buffer(tensor.data),
            self.string(tensor.name),
            self.quantization(tensor),
            tensor.variable,
            tensor.sparsity and self.sparsity(tensor.sparsity),
            None if tensor.signature is None else self.vector("i", tensor.signature),
            True,
        )

    def buffer(self, data: bytes) -> int:
        """Returns the buffer's index."""
        self.out.Prep(BUFFER_ALIGNMENT, len(data))
        self.buffers.append(self.write(layouts.BUFFER, self.out.CreateByteVector(data)))
        return len(self.buffers) - 1

    def quantization(self, tensor: TensorDraft) -> int | None:
        if tensor.blockwise:
            scales, zero_points, size = tensor.blockwise
            offsets = zero_points.index if zero_points else -1
            details = self.write(layouts.BLOCKWISE_QUANTIZATION, scales.index, offsets, size)
            return self.write(layouts.QUANTIZATION, None, None, None, None, layouts.BLOCKWISE_DETAILS, details)
        if tensor.scale is None:
            return None
        points = 0 if tensor.zero_point is None else tensor.zero_point
        points = points if np.ndim(points) else np.full(np.size(tensor.scale), points)
        vectors = self.vector("f", tensor.scale), self.vector("q", points)
        return self.write(layouts.QUANTIZATION, None, None, *vectors, None, None, tensor.axis)

    def sparsity(self, sparsity: Sparsity) -> int:
        dimensions = self.tables([self.sparse_dimension(dimension) for dimension in sparsity.dimensions])
        order, block_map = self.vector("i", sparsity.traversal_order), self.vector("i", sparsity.block_map)
        return self.write(layouts.SPARSITY, order, block_map, dimensions)

    def sparse_dimension(self, dimension: SparseDimension) -> int:
        if dimension.segments is None or dimension.indices is None:
            return self.write(layouts.SPARSE_DIMENSION, layouts.DENSE, dimension.dense_size)
        segments = self.write(layouts.INDEX_VECTOR, self.vector("i", dimension.segments))
        indices = self.write(layouts.INDEX_VECTOR, self.vector("i", dimension.indices))
        int32 = 1
        return self.write(layouts.SPARSE_DIMENSION, layouts.SPARSE_CSR, None, int32, segments, int32, indices)

    def operator(self, op: OperatorDraft) -> int:
        first: tuple[int | None, int | None] = (None, None)
        second = first
        if op.table in BUILTIN_OPTIONS:
            first = BUILTIN_OPTIONS.index(op.table), self.options(op.table, op.options)
        elif op.table:
            second = BUILTIN_OPTIONS_2.index(op.table), self.options(op.table, op.options)
        custom = None if op.custom_options is None else self.out.CreateByteVector(op.custom_options)
        intermediates = self.indices(op.intermediates) if op.intermediates else None
        return self.write(
            layouts.OPERATOR, op.code, self.indices(op.inputs), self.indices(op.outputs), *first,
            custom, None, None, intermediates, None, None, *second,
        )  # fmt: skip

    def options(self, table: str, options: Mapping[str, Any]) -> int:
        slots = 1 + max(slot for slot, *_ in FIELDS[table].values())
        codes = ["x"] * slots
        values: list[Any] = [None] * slots
        for name, value in options.items():
            slot, kind, _, enum = FIELDS[table][name]
            codes[slot] = kind if len(kind) == 1 else "@"
            if kind == "string":
                values[slot] = self.string(value)
            elif kind[0] == "[":
                values[slot] = self.vector(kind[1], [number(item, ENUMS[enum]) if enum else item for item in value])
            else:
                values[slot] = number(value, ENUMS[enum]) if enum else value
        return self.table("".join(codes), *values)
