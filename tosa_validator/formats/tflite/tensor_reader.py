"""Read tensors, with their buffers, quantization and sparsity."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.limits import MAX_RANK
from tosa_validator.formats.flatbuffer import damaged
from tosa_validator.formats.tflite.layouts import FIELDS, UNIONS, ModelFile, out_of_range
from tosa_validator.formats.tflite.model import (
    BITS,
    OLD_BIAS_AXIS,
    SHORT_ZERO_POINTS,
    Blockwise,
    SparseDimension,
    Sparsity,
    Tensor,
    name_of,
)
from tosa_validator.formats.tflite.schema import DIMENSION_TYPES, TENSOR_TYPES

# Early converters gave a depthwise convolution's bias its filter's channel axis. TFLite Micro runs those models.
_DEPTHWISE_AXIS = 3
_TYPE_NAMES = dict(enumerate(TENSOR_TYPES))
_NARROW_INTEGERS = frozenset(("INT8", "UINT8", "INT16"))
_NEVER_QUANTIZED = frozenset(("FLOAT32", "FLOAT16", "BFLOAT16", "FLOAT64", "BOOL"))


class TensorReader:
    def __init__(self, file: ModelFile, root: int, at_hand: Mapping[str, memoryview]) -> None:
        buffers, groups, external_buffers = file.fields(
            root, "Model", "buffers external_buffer_groups external_buffers"
        )
        self.file = file
        self.quirks: set[str] = set()
        # Most shapes and zero points repeat, and are kept once.
        self.alike: dict[tuple[int, ...], tuple[int, ...]] = {}
        contents = [self._buffer(index, position) for index, position in enumerate(file.tables(buffers))]
        # Buffer 0 stands for no data, whatever it holds and even if the list is empty.
        self.buffers = [None, *contents[1:]]
        self.external_data: dict[int, memoryview] = {}
        self.external_files = self._external_files(groups, external_buffers, at_hand)

    def read(self, position: int, scope: int) -> list[Tensor]:
        """The tensors of subgraph number `scope`."""
        positions = self.file.tables(position)
        # All exist before any is read, since blockwise quantization refers to later ones.
        tensors = [Tensor() for _ in positions]
        for index, at in enumerate(positions):
            self._fill(tensors, index, at, scope)
        if _spread_zero_points(tensors):
            self.quirks.add(SHORT_ZERO_POINTS)
        return tensors

    def _buffer(self, index: int, position: int) -> memoryview | None:
        data, offset, size = self.file.fields(position, "Buffer", "data offset size")
        appended = self.file.span(offset, size, f"buffer {index}") if offset > 1 else None
        return self.file.blob(data) if data else appended

    def _external_files(self, groups: int, buffers: int, at_hand: Mapping[str, memoryview]) -> dict[int, str]:
        file = self.file
        names = [file.string(file.fields(at, "ExternalBufferGroup", "name")) for at in file.tables(groups)]
        files = {}
        for position in file.tables(buffers):
            identifier, group, start, size, packing = file.fields(
                position, "ExternalBuffer", "id group offset length packing"
            )
            is_plain = file.string(packing) in ("", "unpacked")
            if group >= len(names):
                raise out_of_range(f"external buffer {identifier}", "group", group, len(names))
            files[identifier] = names[group]
            if is_plain and names[group] in at_hand:
                self.external_data[identifier] = data = at_hand[names[group]][start : start + size]
                if len(data) < size:
                    raise damaged(f"external buffer {identifier}", position, "runs past the end of the weights")
        return files

    def _fill(self, tensors: list[Tensor], index: int, position: int, scope: int) -> None:
        file = self.file
        tensor = tensors[index]
        (
            shape_at, element, buffer, name, quantization, tensor.is_variable,
            sparsity, signature, variants, external,
        ) = file.fields(
            position, "Tensor",
            "shape type buffer name quantization is_variable "
            "sparsity shape_signature variant_tensors external_buffer",
        )  # fmt: skip
        tensor.index = index
        tensor.name = file.string(name)
        tensor.type = _TYPE_NAMES.get(element) or name_of(element, TENSOR_TYPES)
        shape = file.vector(shape_at, "i")
        tensor.shape = self.alike.setdefault(shape, shape)
        if len(shape) > MAX_RANK:
            raise UnreadableError(f"past a limit: {_label(index, scope)} has rank {len(shape):,}, above {MAX_RANK}")
        tensor.signature = _unknown_dimensions(shape, file.vector(signature, "i")) if signature else None

        if buffer >= len(self.buffers):
            raise out_of_range(_label(index, scope), "buffer", buffer, len(self.buffers))
        tensor.data = data = self.buffers[buffer]
        if external and external in self.external_data and not data:
            tensor.data = data = self.external_data[external]
            external = 0
        if data and not sparsity and tensor.type in BITS:
            size = (prod(shape) * BITS[tensor.type] + 7) >> 3
            if 0 <= size < len(data):  # The runtime ignores a surplus.
                tensor.data = data[:size]
        if external and external not in self.external_files:
            raise damaged(_label(index, scope), position, f"refers to external buffer {external}, which is not listed")
        tensor.external = self.external_files[external] if external else None

        self._quantization(tensor, quantization, tensors)
        tensor.sparsity = self._sparsity(sparsity) if sparsity else None
        if data is None:  # The runtime ignores sparsity on a tensor that is computed.
            tensor.sparsity = None
        if variants:
            for at in file.tables(variants):
                file.length(file.fields(at, "VariantSubType", "shape"), 4)

    def _quantization(self, tensor: Tensor, position: int, tensors: Sequence[Tensor]) -> None:
        file = self.file
        minimum, maximum, scales, zero_points, details_type, details, axis = file.fields(
            position, "QuantizationParameters", "min max scale zero_point details_type details quantized_dimension"
        )
        if minimum or maximum:
            file.length(minimum, 4)
            file.length(maximum, 4)
        tensor.scales = file.vector(scales, "f") if scales else ()
        offsets = file.vector(zero_points, "q")
        tensor.zero_points = self.alike.setdefault(offsets, offsets)
        if axis == _DEPTHWISE_AXIS and len(tensor.shape) == 1:
            axis = 0
            if tensor.scales:
                self.quirks.add(OLD_BIAS_AXIS)
        tensor.channel_axis = axis
        tensor.blockwise = tensor.other_quantization = None
        if details_type:
            self._details(tensor, name_of(details_type, UNIONS["QuantizationDetails"]), details, position, tensors)
        if not tensor.scales or (tensor.type not in _NARROW_INTEGERS and _is_idle(tensor)):
            tensor.scales = tensor.zero_points = ()

    def _details(self, tensor: Tensor, table: str, position: int, owner: int, tensors: Sequence[Tensor]) -> None:
        if table == "CustomQuantization":  # The runtime ignores these.
            self.file.length(self.file.fields(position, table, "custom"), 1)
            return
        if not position:
            raise damaged("the QuantizationParameters table", owner, "lacks the details that it announces")
        tensor.scales = ()
        is_blockwise = table == "BlockwiseQuantization"
        if not is_blockwise and table != "MultiAxisQuantization":
            tensor.other_quantization = table
            return
        scales, zero_points, block_size = self.file.fields(position, table, "scales zero_points block_size")
        dimensions_at = self.file.fields(position, table, "block_shape" if is_blockwise else "quantized_dimensions")
        dimensions = self.file.vector(dimensions_at, "i")
        for index, lowest in (scales, 0), (zero_points, -1):
            if not lowest <= index < len(tensors):
                raise out_of_range(f"the quantization of tensor {tensor.index}", "tensor", index, len(tensors))
        if not is_blockwise:
            tensor.other_quantization = "multi-axis"
        elif any(size != 1 for size in dimensions[:-1]):
            tensor.other_quantization = "blockwise in several dimensions"
        else:
            offsets = tensors[zero_points] if zero_points >= 0 else None
            tensor.blockwise = Blockwise(tensors[scales], offsets, dimensions[-1] if dimensions else block_size)

    def _sparsity(self, position: int) -> Sparsity:
        file = self.file
        order, block_map, dimensions = file.fields(
            position, "SparsityParameters", "traversal_order block_map dim_metadata"
        )
        levels = [self._sparse_dimension(at) for at in file.tables(dimensions)]
        return Sparsity(file.vector(order, "i"), file.vector(block_map, "i"), levels)

    def _sparse_dimension(self, position: int) -> SparseDimension:
        form, size, segments_type, segments_at, indices_type, indices_at = self.file.fields(
            position,
            "DimensionMetadata",
            "format dense_size array_segments_type array_segments array_indices_type array_indices",
        )
        segments = self._index_vector(segments_type, segments_at)
        indices = self._index_vector(indices_type, indices_at)
        if name_of(form, DIMENSION_TYPES) == "DENSE":
            return SparseDimension(size, None, None)
        if name_of(form, DIMENSION_TYPES) != "SPARSE_CSR":
            raise damaged("the DimensionMetadata table", position, f"has the unknown format {form}")
        if segments is None or indices is None:
            raise damaged("the DimensionMetadata table", position, "is sparse but lacks its segments or indices")
        return SparseDimension(size, segments, indices)

    def _index_vector(self, kind: int, position: int) -> Sequence[int] | None:
        table = name_of(kind, UNIONS["SparseIndexVector"])
        if not position or table not in FIELDS:
            return None
        values, (_, vector_type, _, _) = self.file.fields(position, table, "values"), FIELDS[table]["values"]
        return self.file.vector(values, vector_type.strip("[]")) if values else None


def _spread_zero_points(tensors: Sequence[Tensor]) -> bool:
    """Expands TFLite Micro's one zero point for all channels, unless the subgraph has the long form too."""
    if any(len(tensor.zero_points) > 1 for tensor in tensors):
        return False
    short = [tensor for tensor in tensors if tensor.is_per_channel and tensor.zero_points]
    for tensor in short:
        tensor.zero_points = [*tensor.zero_points] * len(tensor.scales)
    return bool(short)


def _is_idle(tensor: Tensor) -> bool:
    """Whether a wide tensor has well-formed quantization that means nothing, as early converters left behind."""
    if len(tensor.scales) != 1 or len(tensor.zero_points) != 1 or tensor.channel_axis:
        return False
    return tensor.type in _NEVER_QUANTIZED or not (tensor.data or tensor.scales[0])


def _unknown_dimensions(shape: tuple[int, ...], signature: tuple[int, ...]) -> tuple[int, ...] | None:
    """The shape with -1 where the signature has it, or None. The runtime ignores the rest of a signature."""
    if -1 not in signature or len(signature) != len(shape):
        return None
    return tuple([-1 if mark == -1 else size for size, mark in zip(shape, signature, strict=True)])


def _label(index: int, scope: int) -> str:
    return f"tensor {index} of subgraph {scope}"
