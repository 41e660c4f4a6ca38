"""A .tflite file as a tree of the schema's tables, which leaves nothing out. This is what the writer takes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tosa_validator.formats.flatbuffer import Layout
from tosa_validator.formats.tflite import layouts
from tosa_validator.formats.tflite.option_reader import layout_of_options
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.formats.tflite.schema.options import BUILTIN_OPTIONS, BUILTIN_OPTIONS_2, ENUMS, FIELDS

_LARGEST_OLD_CODE = 127


class Table(dict[str, Any]):
    """The fields that are present, by name. A vector is a sequence, and a union is its member's table."""

    def __init__(self, kind: str, /, **fields: Any) -> None:
        super().__init__({name: value for name, value in fields.items() if value is not None})
        self.kind = kind


@dataclass(eq=False)
class Blob:
    """Bytes that may be many, and are streamed. In an `offset` field, they lie outside the flatbuffer."""

    data: bytes | memoryview


@dataclass(frozen=True)
class Field:
    """`holds` is empty for a scalar, or else `string`, `blob`, `outside`, a union, a table, `[table]` or `[code]`."""

    slot: int
    name: str
    holds: str


@dataclass(frozen=True)
class Kind:
    layout: Layout
    fields: tuple[Field, ...]


# A union takes two slots: the number of its member, and then the member.
UNIONS = {
    "BuiltinOptions": BUILTIN_OPTIONS,
    "BuiltinOptions2": BUILTIN_OPTIONS_2,
    "QuantizationDetails": ("NONE", "CustomQuantization", "BlockwiseQuantization", "MultiAxisQuantization"),
    "SparseIndexVector": ("NONE", "Int32Vector", "Uint16Vector", "Uint8Vector"),
}

# Each word is a slot: `name` or `name:holds`, or `-` for a union's number or a deprecated field.
_SLOTS = {
    layouts.MODEL: "version operator_codes:[OperatorCode] subgraphs:[SubGraph] description:string buffers:[Buffer] "
    "metadata_buffer:[i] metadata:[Metadata] signature_defs:[SignatureDef] "
    "external_buffer_groups:[ExternalBufferGroup] external_buffers:[ExternalBuffer]",
    layouts.OPERATOR_CODE: "deprecated_builtin_code custom_code:string version builtin_code",
    layouts.SUBGRAPH: "tensors:[Tensor] inputs:[i] outputs:[i] operators:[Operator] name:string debug_metadata_index",
    layouts.OPERATOR: "opcode_index inputs:[i] outputs:[i] - builtin_options:BuiltinOptions custom_options:blob "
    "custom_options_format mutating_variable_inputs:[B] intermediates:[i] large_custom_options_offset:outside "
    "large_custom_options_size - builtin_options_2:BuiltinOptions2 debug_metadata_index",
    layouts.TENSOR: "shape:[i] type buffer name:string quantization:QuantizationParameters is_variable "
    "sparsity:SparsityParameters shape_signature:[i] has_rank variant_tensors:[VariantSubType] external_buffer",
    layouts.VARIANT_SUBTYPE: "shape:[i] type has_rank",
    layouts.QUANTIZATION: "min:[f] max:[f] scale:[f] zero_point:[q] - details:QuantizationDetails quantized_dimension",
    layouts.CUSTOM_QUANTIZATION: "custom:blob",
    layouts.BLOCKWISE_QUANTIZATION: "scales zero_points block_size block_shape:[i]",
    layouts.MULTI_AXIS_QUANTIZATION: "scales zero_points block_size quantized_dimensions:[i]",
    layouts.SPARSITY: "traversal_order:[i] block_map:[i] dim_metadata:[DimensionMetadata]",
    layouts.SPARSE_DIMENSION: "format dense_size - array_segments:SparseIndexVector - array_indices:SparseIndexVector",
    layouts.BUFFER: "data:blob offset:outside size",
    layouts.EXTERNAL_GROUP: "name:string",
    layouts.EXTERNAL_BUFFER: "id group offset length packing:string",
    layouts.METADATA: "name:string buffer",
    layouts.SIGNATURE: "inputs:[TensorMap] outputs:[TensorMap] signature_key:string - subgraph_index",
    layouts.TENSOR_MAP: "name:string tensor_index",
}


def _kind(layout: Layout, slots: str) -> Kind:
    words = (word.partition(":") for word in slots.split())
    return Kind(layout, tuple(Field(slot, name, holds) for slot, (name, _, holds) in enumerate(words) if name != "-"))


def _kind_of_options(table: str) -> Kind:
    fields = FIELDS.get(table, {}).items()
    return Kind(
        layout_of_options(table),
        tuple(Field(slot, name, kind if len(kind) > 1 else "") for name, (slot, kind, _, _) in fields),
    )


KINDS = {
    **{layout.name: _kind(layout, slots) for layout, slots in _SLOTS.items()},
    **{table: _kind_of_options(table) for table in (*BUILTIN_OPTIONS[1:], *BUILTIN_OPTIONS_2[1:])},
    **{
        UNIONS["SparseIndexVector"][member]: _kind(layouts.INDEX_VECTOR, f"values:[{code}]")
        for member, code in layouts.INDEX_VECTOR_CODES.items()
    },
}


def number(value: str | int, names: tuple[str, ...]) -> int:
    """An enum's value, given by name or by number."""
    return names.index(value) if isinstance(value, str) else value


def operator_code(builtin: str | int, custom_code: str | bytes | None, version: int) -> Table:
    code = number(builtin, BUILTIN_OPERATORS)
    old_code = min(code, _LARGEST_OLD_CODE)
    return Table(
        "OperatorCode", deprecated_builtin_code=old_code, custom_code=custom_code, version=version, builtin_code=code
    )


def set_options(operator: Table, table: str, options: dict[str, Any]) -> None:
    """Put these values in an operator's options table, which is made if need be. Enums may go by name."""
    union = "builtin_options" if table in BUILTIN_OPTIONS else "builtin_options_2"
    if union not in operator or operator[union].kind != table:
        operator[union] = Table(table)
    for name, value in options.items():
        _, kind, _, enum = FIELDS[table][name]
        if enum:
            value = [number(item, ENUMS[enum]) for item in value] if kind[0] == "[" else number(value, ENUMS[enum])
        operator[union][name] = value
