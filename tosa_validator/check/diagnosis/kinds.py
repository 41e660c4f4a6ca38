"""Every cause that the diagnosis can name. The ids are part of the public interface.

The order matters: an earlier cause has the first claim on a finding, and comes first in the report.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    """A cause in general terms, as `explain` shows it. A report words it to fit the file."""

    id: str
    meaning: str
    cure: str


_FULL_INTEGER = "Quantize the activations too, with representative data."

ALREADY_COMPILED = Kind(
    "already-compiled",
    "The model is a compiler's output, whose operators are hidden inside a custom one.",
    "Check the model as it was before it was compiled.",
)
OLD_MLIR = Kind(
    "old-mlir",
    "The text is in the TOSA dialect as it was before version 1.0.",
    "Lower the model again with tools that are built on LLVM 21 or later.",
)
TENSOR_LISTS = Kind(
    "tensor-lists",
    "A recurrent layer became a loop over tensor lists, which need Flex or custom operators.",
    "Give the model a fixed batch. If it must be quantized, also unroll the layer.",
)
CUSTOM_HEAD = Kind(
    "custom-head",
    "The model begins with custom operators, such as a tokenizer or an audio front end.",
    "Do that step in the application, and cut it from the model.",
)
CUSTOM_TAIL = Kind(
    "custom-tail",
    "The model ends in custom operators, such as detection post-processing.",
    "Do that step in the application, and cut it from the model.",
)
UNKNOWN_SHAPE = Kind(
    "unknown-shape",
    "An input has a dimension of unknown size, and TOSA has only fixed shapes.",
    "Give its shape with --input-shape.",
)
NOT_QUANTIZED = Kind(
    "not-quantized",
    "The model or graph computes in floating point, and the target has only integers.",
    "Quantize its weights and activations, with representative data.",
)
DYNAMIC_RANGE = Kind(
    "dynamic-range", "Only the weights are quantized, so the model still computes in floating point.", _FULL_INTEGER
)
FLOAT16_WEIGHTS = Kind(
    "float16-weights", "The weights are stored as float16, and the model computes in floating point.", _FULL_INTEGER
)
FLOAT_SECTION = Kind(
    "float-section",
    "An integer model holds operators that the converter left in floating point.",
    "Replace them with operators that it can quantize, or run them on the CPU.",
)
FLOAT_IO = Kind(
    "float-io",
    "The model takes or gives floats, which it only converts to or from integers.",
    "Convert it with integer inputs and outputs, run `fix`, or pass --accept-io if the host converts.",
)
INT64 = Kind(
    "int64",
    "An input or a result is int64, which the target lacks.",
    "Make it int32 where it is made. For a model's inputs and outputs, `fix` can do that.",
)
STATE = Kind(
    "state",
    "The model keeps state between runs, and the target has no variables.",
    "Pass the state in and out as tensors, and keep it in the application.",
)
MISSING_OPERATORS = Kind(
    "missing-operators",
    "An operator of the model becomes TOSA operators that the device does not have.",
    "Use other operators in its place, or run it on the CPU.",
)
DESTROYED_TENSOR = Kind(
    "destroyed-tensor",
    "A tensor's scale is so large that its ordinary values become one integer or a few. A mask of -1e9 does that, as "
    "does joining a detector's scores to its boxes.",
    "Keep values of very different sizes out of one tensor, and quantize again.",
)
PLACEHOLDER_SHAPES = Kind(
    "placeholder-shapes",
    "The model has open dimensions, and the shapes that it stores are not those that it computes. Vela and "
    "TFLite Micro trust them.",
    "Convert it with a fixed batch, or run `fix`.",
)
COSTLY_LOOK_UP = Kind(
    "costly-look-up",
    "Operators that the converter left in floating point become a large table, which a device reads slowly.",
    "Have the quantization cover them, or replace them with operators that it can quantize.",
)

KINDS = {each.id: each for each in list(globals().values()) if isinstance(each, Kind)}
