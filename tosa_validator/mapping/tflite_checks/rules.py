"""TFLite's own rules.

What breaks most of these is passed over by TOSA's rules, so only those about the set-up of kernels can be accepted.
"""

from tosa_validator.core.rules import Rule

CONVERT_AGAIN = "The file is damaged, or the tool that wrote it is at fault: convert the model again."
NEWER_OR_DAMAGED = "The model is newer than this validator, or damaged: update tosa-validator, or convert it again."

OPERANDS = Rule(
    "tflite.operands",
    "illegal",
    "An operator's shapes, axes and options agree with each other.",
    "Check the input shapes, or convert the model again.",
)
BUFFER_SIZE = Rule(
    "tflite.buffer-size",
    "illegal",
    "A constant has at least as many bytes as its type and shape need, in one place.",
    CONVERT_AGAIN,
)
EXTERNAL_WEIGHTS = Rule(
    "tflite.external-weights",
    "undecided",
    "A constant's values are in the model's own file, so that what reads it can be checked.",
    "Supply a model with its weights inside it.",
)
KERNEL_SETUP = Rule(
    "tflite.kernel-setup",
    "illegal",
    "LiteRT or TFLite Micro takes the operator's shapes, options and quantization as it sets the kernel up.",
    "Check the input shapes, or convert the model again: the converter knows what each kernel needs.",
    acceptable=True,
)
LITERT_REFUSES = Rule(
    "tflite.litert-refuses",
    "warning",
    "LiteRT can load the model and set up each of its operators.",
    "The TOSA graph is not affected. To run the model in LiteRT, convert it again without this form.",
)
MICRO_REFUSES = Rule(
    "tflite.micro-refuses",
    "warning",
    "TFLite Micro can set up each operator of a model that it has all the kernels for.",
    "This matters only if TFLite Micro runs this operator. If so, convert the model again, with fixed shapes.",
)
OPERAND_COUNT = Rule(
    "tflite.operand-count",
    "illegal",
    "An operator has as many inputs, outputs and intermediates as its kernel and options say.",
    CONVERT_AGAIN,
)
OPERAND_MISSING = Rule("tflite.operand-missing", "illegal", "Only an optional input is left out.", CONVERT_AGAIN)
OPERAND_TYPES = Rule(
    "tflite.operand-types",
    "illegal",
    "LiteRT or TFLite Micro has a kernel for the operator's input and output types.",
    CONVERT_AGAIN,
)
OPERATOR_VERSION = Rule(
    "tflite.operator-version", "unmappable", "An operator's version is one that LiteRT has a kernel for.", CONVERT_AGAIN
)
OPTIONS = Rule(
    "tflite.options",
    "illegal",
    "An operator has the options that it needs, with known enum values and usable numbers.",
    CONVERT_AGAIN,
)
QUANTIZATION_BLOCKS = Rule(
    "tflite.quantization-blocks",
    "illegal",
    "Blocks divide the last dimension, and each has one constant scale.",
    CONVERT_AGAIN,
)
QUANTIZATION_CHANNELS = Rule(
    "tflite.quantization-channels",
    "illegal",
    "There is one scale and zero point, or one for each channel of a real dimension.",
    CONVERT_AGAIN,
)
QUANTIZATION_FIXED = Rule(
    "tflite.quantization-fixed",
    "illegal",
    "A scale or zero point that is built into a kernel has that value in the model too.",
    "Quantize the model again, with a converter that knows the kernel's scale.",
)
QUANTIZATION_GRANULARITY = Rule(
    "tflite.quantization-granularity",
    "illegal",
    "Quantization is per channel or blockwise only where the kernel supports that.",
    "Quantize it more coarsely.",
)
QUANTIZATION_MISSING = Rule(
    "tflite.quantization-missing",
    "illegal",
    "An operand has a scale and a zero point where its kernel computes with them.",
    "Quantize the tensor, or compute in int32 or float32.",
)
RECURSION = Rule("tflite.recursion", "illegal", "No subgraph calls itself, directly or through others.", CONVERT_AGAIN)
SCALE = Rule(
    "tflite.scale", "illegal", "A scale is finite and positive, or for a constant, zero.", "Quantize the model again."
)
SHAPE = Rule(
    "tflite.shape", "illegal", "A shape has no negative dimension, and a size that can be addressed.", CONVERT_AGAIN
)
SPARSE_OPERAND = Rule(
    "tflite.sparse-operand",
    "illegal",
    "Only DENSIFY, and FULLY_CONNECTED or an LSTM for its weights, reads a sparse tensor.",
    "Put DENSIFY first.",
)
SPARSITY = Rule(
    "tflite.sparsity", "illegal", "A sparse constant's levels, segments and indices describe its shape.", CONVERT_AGAIN
)
STATE = Rule(
    "tflite.state",
    "illegal",
    "A recurrent operator's state is a variable tensor, and a variable tensor has no constant data.",
    CONVERT_AGAIN,
)
SUBGRAPH = Rule(
    "tflite.subgraph",
    "illegal",
    "An operator calls subgraphs that exist and have the inputs and outputs that it needs.",
    CONVERT_AGAIN,
)
UNKNOWN_OPERATOR = Rule(
    "tflite.unknown-operator",
    "unmappable",
    "An operator's code is in the TFLite schema that this validator knows.",
    CONVERT_AGAIN,
)
UNKNOWN_TYPE = Rule(
    "tflite.unknown-type",
    "unmappable",
    "A tensor's type is in the TFLite schema that this validator knows.",
    NEWER_OR_DAMAGED,
)
UNSUPPORTED_STORAGE = Rule(
    "tflite.unsupported-storage",
    "unmappable",
    "A tensor's compression and kind of quantization are ones that this validator maps.",
    "Quantize it per channel or blockwise.",
)
WRITE = Rule(
    "tflite.write", "illegal", "An operator writes neither to a constant nor to one of its own inputs.", CONVERT_AGAIN
)
ZERO_POINT = Rule(
    "tflite.zero-point",
    "illegal",
    "A zero point is within the range of its tensor's type.",
    "Quantize the model again.",
)
