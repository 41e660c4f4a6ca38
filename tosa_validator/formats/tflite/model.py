"""A TFLite model as the reader gives it: every index is in range, and every buffer is inside the file.

Types, operators and enum values go by the schema's names. One that the schema lacks reads `UNKNOWN_<number>`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tosa_validator.core.findings import Location

SCHEMA_VERSION = 3
OLD_BIAS_AXIS = "a bias of rank 1 is quantized along dimension 3, as early converters wrote it"
SHORT_ZERO_POINTS = "a tensor has one zero point beside several scales"


# The size of an element, for the types that have one.
BITS = {
    "BOOL": 8, "INT2": 2, "INT4": 4, "INT8": 8, "INT16": 16, "INT32": 32, "INT64": 64,
    "UINT4": 4, "UINT8": 8, "UINT16": 16, "UINT32": 32, "UINT64": 64,
    "FLOAT8_E4M3FN": 8, "FLOAT8_E5M2": 8, "FLOAT16": 16, "BFLOAT16": 16, "FLOAT32": 32, "FLOAT64": 64,
    "COMPLEX64": 64, "COMPLEX128": 128,
}  # fmt: skip

UNKNOWN = "UNKNOWN_"


def name_of(value: int, names: Sequence[str]) -> str:
    """The name of an enum's value."""
    return names[value] if 0 <= value < len(names) else f"{UNKNOWN}{value}"


@dataclass(eq=False)
class Blockwise:
    """Scales, and perhaps zero points, that are tensors with an entry for each block of the last dimension."""

    scales: Tensor
    zero_points: Tensor | None
    block_size: int


@dataclass(eq=False)
class SparseDimension:
    """A dense dimension of `dense_size`, or one compressed into `segments` and `indices`."""

    dense_size: int
    segments: Sequence[int] | None
    indices: Sequence[int] | None


@dataclass(eq=False)
class Sparsity:
    traversal_order: Sequence[int]
    block_map: Sequence[int]
    dimensions: Sequence[SparseDimension]


class Tensor:
    """A tensor, whose `data` is None unless it is constant.

    `signature` is `shape` with -1 for what is unknown, or None if all is known.

    `scales` is empty unless the tensor is quantized. With several, they run along `channel_axis`.
    `external` names the other file that holds a constant's values, whose `data` is then None.
    `other_quantization` names a scheme that is neither of scales nor blockwise along the last dimension.
    """

    __slots__ = (
        "index", "name", "type", "shape", "signature", "data", "is_variable",
        "scales", "zero_points", "channel_axis", "blockwise", "sparsity", "external", "other_quantization",
    )  # fmt: skip
    index: int
    name: str
    type: str
    shape: tuple[int, ...]
    signature: tuple[int, ...] | None
    data: memoryview | None
    is_variable: bool
    scales: Sequence[float]
    zero_points: Sequence[int]
    channel_axis: int
    blockwise: Blockwise | None
    sparsity: Sparsity | None
    external: str | None
    other_quantization: str | None

    @property
    def is_per_tensor(self) -> bool:
        """Whether it has exactly one scale."""
        return len(self.scales) == 1

    @property
    def is_per_channel(self) -> bool:
        """Whether it has several scales."""
        return len(self.scales) > 1

    @property
    def label(self) -> str:
        """How a message names it."""
        return f'tensor "{self.name}"' if self.name else f"tensor {self.index}"


class Operator:
    """An operator. `type` is the builtin's name, or CUSTOM with a `custom_code`. An omitted input is None.

    `options` holds every field of the operator's own options table under the schema's names, with defaults
    filled in, as the runtime reads them. Vectors are tuples. Operators may share it: never change it.
    Without `has_options` the file lacks that table, and every field is zero, whatever its default.
    """

    __slots__ = (
        "type", "custom_code", "version", "inputs", "outputs", "intermediates", "options", "has_options", "location",
    )  # fmt: skip
    type: str
    custom_code: str | None
    version: int
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    intermediates: Sequence[Tensor]
    options: dict[str, Any]
    has_options: bool
    location: Location


class Subgraph:
    __slots__ = ("index", "name", "tensors", "inputs", "outputs", "operators")
    index: int
    name: str
    tensors: Sequence[Tensor]
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    operators: Sequence[Operator]


class Signature:
    """A named entry point, with the names that it gives to its subgraph's inputs and outputs."""

    __slots__ = ("key", "subgraph", "inputs", "outputs")
    key: str
    subgraph: Subgraph
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]


class Model:
    """A model, which has at least one subgraph.

    `operator_codes` has each type and version that it declares, used or not, and `metadata` the name of each entry.
    `quirks` are the forms that only TFLite Micro loads, and that the reader has turned into the usual ones.
    """

    __slots__ = ("subgraphs", "signatures", "operator_codes", "metadata", "quirks")
    subgraphs: Sequence[Subgraph]
    signatures: Sequence[Signature]
    operator_codes: Sequence[tuple[str, int]]
    metadata: Sequence[str]
    quirks: Sequence[str]


def callees(op: Operator) -> Iterator[tuple[str, int]]:
    """Each option that names a subgraph, with that subgraph's index."""
    for name, value in op.options.items():
        if name.endswith("subgraph_index") or name == "subgraph":
            yield name, value
        elif name in ("branch_subgraph_indices", "called_computations"):
            yield from ((name, index) for index in value)
