"""The tables that hold a model together. Those that hold options are generated, in schema/options.py."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import Layout

SCHEMA_VERSION = 3

# The readers name the slots as they unpack them.
MODEL = Layout("Model", "I@@@@@@@@@")
OPERATOR_CODE = Layout("OperatorCode", "b@ii", {2: 1})
SUBGRAPH = Layout("SubGraph", "@@@@@i")
OPERATOR = Layout("Operator", "I@@B@@b@@QQB@i")
TENSOR = Layout("Tensor", "@bI@@?@@?@I")
VARIANT_SUBTYPE = Layout("VariantSubType", "@b?")
QUANTIZATION = Layout("QuantizationParameters", "@@@@B@i")
CUSTOM_QUANTIZATION = Layout("CustomQuantization", "@")
BLOCKWISE_QUANTIZATION = Layout("BlockwiseQuantization", "iii@")
MULTI_AXIS_QUANTIZATION = Layout("MultiAxisQuantization", "iii@")
SPARSITY = Layout("SparsityParameters", "@@@")
SPARSE_DIMENSION = Layout("DimensionMetadata", "biB@B@")
INDEX_VECTOR = Layout("SparseIndexVector", "@")
BUFFER = Layout("Buffer", "@QQ")
EXTERNAL_GROUP = Layout("ExternalBufferGroup", "@")
EXTERNAL_BUFFER = Layout("ExternalBuffer", "IIQQ@")
METADATA = Layout("Metadata", "@I")
SIGNATURE = Layout("SignatureDef", "@@@xI")
TENSOR_MAP = Layout("TensorMap", "@I")

# The members of the unions QuantizationDetails and SparseIndexVector, and of the enum DimensionType.
CUSTOM_DETAILS, BLOCKWISE_DETAILS, MULTI_AXIS_DETAILS = 1, 2, 3
INDEX_VECTOR_CODES = {1: "i", 2: "H", 3: "B"}
DENSE, SPARSE_CSR = 0, 1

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


def out_of_range(owner: str, thing: str, index: int, count: int) -> UnreadableError:
    return UnreadableError(f"damaged: {owner} refers to {thing} {index}, but there are only {count}")
