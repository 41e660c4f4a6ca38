"""The operators and types that TFLite Micro has kernels for, in rows as those of kernel_types.py."""

from tosa_validator.formats.tflite.model import Model, Operator
from tosa_validator.mapping.tflite_checks.kernel_types import by_builtin
from tosa_validator.mapping.tflite_checks.type_matching import fits_a_row, traits_of

# TFLite Micro's kernels have room for shapes of this rank, and read several scales only for constants.
_MAX_RANK = 6
_USUAL = "f32 qi8 qi16"
_MOVED = "f32 i8 i16 i32"
_WHOLE_BYTES = f"{_MOVED} i64 u8 u32 f16 c64 bool"
_CASTABLE = "f32|i8|i16|i32|u32|bool"
_CONVOLUTION = ("f32 f32 f32? -> f32", "qi8 ci8|ci4 i32? -> qi8", "qi16 ci8 i32|i64? -> qi16")


def _plain_lstm(x: str, weight: str, bias: str, cell: str) -> str:
    """The row of an LSTM with every gate, and no peephole, projection or normalization."""
    return f"{x} {f'{weight} ' * 8} -? -? -? {f'{bias} ' * 4} -? -? {x}! {cell}! -? -? -? -? -> {x}"


ROWS = by_builtin({
    "CONV_2D DEPTHWISE_CONV_2D": _CONVOLUTION,
    "FULLY_CONNECTED": ("f32 f32 f32? -> f32", "qi8 ci8|qi4 i32? -> qi8", "qi16 ci8 i32|i64? -> qi16"),
    "TRANSPOSE_CONV": ("i32 f32 f32 f32? -> f32", "i32 ci8 qi8 i32? -> qi8", "i32 ci8 qi16 i64? -> qi16"),
    "BATCH_MATMUL": f"T T -> T : {_USUAL}",
    "PRELU": ("T T -> T : f32 qi8", "qi16 qi8 -> qi16"),
    "AVERAGE_POOL_2D MAX_POOL_2D": "T -> T : f32 i8 i16",
    "ADD SUB MUL SQUARED_DIFFERENCE": f"T T -> T : {_USUAL} i32",
    "DIV": "T T -> T : f32 qi8 i32",
    "ADD_N": "T* -> T : f32 qi8",
    "FLOOR_DIV FLOOR_MOD": "f32 f32 -> f32",
    "MAXIMUM MINIMUM": f"T T -> T : {_MOVED} i64",
    "ABS": "T -> T : f32 qi8 i16",
    "NEG CEIL FLOOR ROUND SIN COS SQUARE EXP LOG SQRT L2_POOL_2D": "f32 -> f32",
    "RSQRT RELU RELU6 LEAKY_RELU LOGISTIC TANH": f"T -> T : {_USUAL}",
    "HARD_SWISH ELU LOG_SOFTMAX L2_NORMALIZATION": "T -> T : f32 qi8",
    "SOFTMAX": (f"T -> T : {_USUAL}", "qi8 -> qi16"),
    "EQUAL NOT_EQUAL": "T T -> bool : f32 qi8 i32 i64 bool",
    "LESS LESS_EQUAL GREATER_EQUAL": "T T -> bool : f32 qi8 i32 i64",
    "GREATER": "T T -> bool : f32 qi8 i16 i32 i64",
    "LOGICAL_AND LOGICAL_OR": "bool bool -> bool",
    "LOGICAL_NOT": "bool -> bool",
    "SELECT_V2": "bool T T -> T : f32 i8 i16",
    "MEAN": f"T i32 -> T : {_USUAL}",
    "SUM": "T i32 -> T : f32 i8 i16",
    "REDUCE_MAX REDUCE_MIN": "T i32 -> T : f32 i8",
    "REDUCE_ALL": "bool i32 -> bool",
    "ARG_MAX ARG_MIN": "f32|i8 i32 -> i32",
    "CUMSUM": "T i32 -> T : f32 qi8",
    "CAST": f"{_CASTABLE} -> {_CASTABLE}",
    "QUANTIZE": (
        "f32|qi32 -> qi8|qi16", "qi16 -> qi8|qi16|qi32", "qi8 -> qi8|qu8|qi16|qi32", "qu8 -> qi8",
    ),
    "DEQUANTIZE": "qi8|qu8|qi16 -> f32",
    "SHAPE": f"T -> i32 : {_WHOLE_BYTES}",
    "BROADCAST_ARGS": "T T -> T : i32 i64",
    "FILL": "i32|i64 T -> T : f32 i8 i32",
    "ZEROS_LIKE": "T -> T : f32 i8 i32 i64",
    "RESHAPE": f"T {_CASTABLE}|i64? -> T : {_WHOLE_BYTES}",
    "SQUEEZE": f"T -> T : {_WHOLE_BYTES}",
    "BROADCAST_TO": f"T i32|i64 -> T : {_WHOLE_BYTES}",
    "EXPAND_DIMS TRANSPOSE RESIZE_NEAREST_NEIGHBOR": "T i32 -> T : f32 i8 i16",
    "REVERSE_V2": f"T i32 -> T : {_MOVED} i64 u8 bool",
    "PAD PADV2": f"T i32 T? -> T : {_MOVED}",
    "MIRROR_PAD": "T i32|i64 -> T : f32 i8",
    "RESIZE_BILINEAR GATHER GATHER_ND": "T i32 -> T : f32 i8",
    "CONCATENATION": f"T* -> T : {_MOVED} i64 bool",
    "PACK": f"T* -> T : {_MOVED} i64",
    "UNPACK": f"T -> T* : {_MOVED}",
    "SPLIT": f"i32 T -> T* : {_MOVED}",
    "SPLIT_V": f"T i32|i64 i32 -> T* : {_MOVED}",
    "SLICE": (f"T i32 i32 -> T : {_MOVED} bool", f"T i64 i64 -> T : {_MOVED} bool"),
    "STRIDED_SLICE": f"T i32 i32 i32 -> T : {_MOVED} bool",
    "DYNAMIC_UPDATE_SLICE": f"T T i32|i64 -> T : {_MOVED}",
    "SPACE_TO_DEPTH DEPTH_TO_SPACE": "T -> T : f32 i8",
    "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND": "T i32 i32 -> T : f32 i8",
    "EMBEDDING_LOOKUP": ("i32 T -> T : f32 i8", "i32 ci8 -> f32"),
    "SVDF": ("f32 f32 f32 f32? f32! -> f32", "qi8 qi8 T i32? T! -> qi8 : qi16 qi8"),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (
        _plain_lstm("f32", "f32", "f32", "f32"),
        _plain_lstm("qi8", "qi8", "i32", "qi16"),
        _plain_lstm("qi16", "qi8", "i64", "qi16"),
    ),
})  # fmt: skip
_OF_ANY_TYPE = frozenset(("IF", "WHILE", "CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"))
BUILTINS = _OF_ANY_TYPE.union(ROWS)


def micro_has_kernel(op: Operator) -> bool:
    if op.custom_code is not None:
        # An application may register its own, but not TensorFlow's.
        return not op.custom_code.startswith("Flex")
    if op.type not in ROWS:
        return op.type in _OF_ANY_TYPE
    for tensor in filter(None, (*op.inputs, *op.outputs)):
        if len(tensor.shape) > _MAX_RANK or (tensor.is_per_channel and tensor.data is None):
            return False
    inputs = tuple(tensor and traits_of(tensor) for tensor in op.inputs)
    return fits_a_row(ROWS[op.type], inputs, tuple(map(traits_of, op.outputs)))


def micro_has_kernels(model: Model) -> bool:
    return all(micro_has_kernel(op) for subgraph in model.subgraphs for op in subgraph.operators)
