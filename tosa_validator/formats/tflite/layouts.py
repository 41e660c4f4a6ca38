"""The tables that hold a model together. Those that hold options are generated, in schema/options.py."""

from __future__ import annotations

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import Layout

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


def out_of_range(owner: str, thing: str, index: int, count: int) -> UnreadableError:
    return UnreadableError(f"damaged: {owner} refers to {thing} {index}, but there are only {count}")
