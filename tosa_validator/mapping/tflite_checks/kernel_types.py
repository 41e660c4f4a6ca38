"""The operands that each builtin takes: all that LiteRT or TFLite Micro runs, or that the converter may write.

A row reads `inputs -> outputs`, and after a colon, the types that T may stand for, one at a time. An operand is
types with `|` between them. A bare type may be quantized in any way or not at all. Otherwise it has a prefix:

    q   quantized, with one scale        c   the same, or per channel        b   the same, or per channel or blockwise

and the operand may have suffixes:

    ?   may be left out (-1); those at the end may also all be cut off        *   one or more
    !   state: a variable tensor                                              ~   may be sparse

An operand of "-?" must be left out.
A builtin without rows is not checked: nothing maps it, or its subgraph gives its operands.
"""

_INDEX = "i32|i64"
_FLOATS = "f32 f16 bf16"
_QUANTIZED = "qi8 qu8 qi16"
_INTEGERS = "i8 i16 i32 i64 u8"
_NUMBERS = f"{_FLOATS} f64 i8 i16 i32 i64 u8 u16 u32 u64"
_FP8 = "f8e4m3 f8e5m2"
# Kernels that only move elements take either a list of types, or all those of 1, 2, 4 or 8 bytes.
_COMMON = f"f32 {_INTEGERS}"
_WHOLE_BYTES = f"{_NUMBERS} {_FP8} bool c64"
_FIXED_SIZE = f"{_WHOLE_BYTES} i2 i4 u4 c128"
_ANY = f"{_FIXED_SIZE} string resource variant"
_CASTABLE = _FIXED_SIZE.replace(" ", "|")


def _convolution(operands: str) -> tuple[str, ...]:
    """The rows that the 2D convolutions share, with their {x}, {w} and {bias} in the given order."""
    return tuple(
        operands.format(x=x, w=w, bias=bias) + f" -> {x}"
        for x, w, bias in (
            ("f32", "f32|ci8|ci4|cu8", "f32?"),
            ("qi8", "ci8|ci4", "i32?"),
            ("qu8", "qu8", "i32?"),
            ("qi16", "ci8|ci4", "i32|i64?"),
        )
    )


def _lstm_cell(weight: str, peephole: str, bias: str) -> str:
    """The slots of a cell's weights, peepholes, biases and projection. Those of the input gate are optional."""
    gates = f"{weight}? {weight} {weight} {weight}"
    return f"{gates} {gates} {peephole}? {peephole}? {peephole}? {bias}? {bias} {bias} {bias} {weight}? {bias}?"


_HYBRID = "f32|ci8|cu8"
_FLOAT_CELL = _lstm_cell(f"{_HYBRID}~", _HYBRID, "f32")
_INTEGER_CELL = _lstm_cell("qi8", "qi16", "i32")
_LSTM = (
    f"f32 {_FLOAT_CELL} f32! f32! f32? f32? f32? f32? -> f32",
    f"T {_INTEGER_CELL} qi8|qi16! qi16! qi16? qi16? qi16? qi16? -> T : qi8 qi16",
    f"qi16 {_lstm_cell('qi8', 'qi16', 'i64')} qi16! qi16! qi16? qi16? qi16? qi16? -> qi16",
)
_RNN_CELL = f"{_HYBRID} {_HYBRID} f32 f32!"

_ROWS: dict[str, str | tuple[str, ...]] = {
    # Convolutions, products and pools
    "CONV_2D DEPTHWISE_CONV_2D": _convolution("{x} {w} {bias}"),
    "TRANSPOSE_CONV": _convolution("i32 {w} {x} {bias}"),
    "CONV_3D": "f32 f32 f32? -> f32",
    "CONV_3D_TRANSPOSE": "i32 f32 f32 f32? -> f32",
    "FULLY_CONNECTED": (
        "T f32|f16|bi8|bi4|bi2|cu8~ f32|f16? -> T : f32 f16",
        "qi8|qu8|qi16 ci8|ci4|ci2|qu8|ci16~ i32|i64? -> qi8|qu8|qi16",
        "qu8 qu8 i32? -> qi16 u8",
    ),
    "BATCH_MATMUL": (
        "T T|ci8|ci4 -> T : f32 f16",
        "qi8 ci8 -> qi8",
        "i8 i8 -> i32",
        "qi16 qi16|ci8 -> qi16",
    ),
    "AVERAGE_POOL_2D MAX_POOL_2D": "T -> T : f32 i8 u8 i16",
    "L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION FAKE_QUANT": "f32 -> f32",
    # Arithmetic
    "ADD": "T T -> T : f32 f16 i16 i32 i64 qi8 qu8",
    "SUB": f"T T -> T : f32 f16 i32 i64 {_QUANTIZED}",
    "MUL": ("T T -> T : f32 f16 i16 i32 i64 u32 c64 qi8 qu8", "qi16 qi16 -> qi8|qu8"),
    "DIV": f"T T -> T : f32 f16 i32 {_QUANTIZED}",
    "ADD_N": "T* -> T : f32 i32 qi8",
    "FLOOR_DIV": "T T -> T : f32 i8 i16 i32",
    "FLOOR_MOD": "T T -> T : f32 i8 i16 i32 i64",
    "POW": "T T -> T : f32 i32",
    "ATAN2": f"T T -> T : {_FLOATS} f64",
    "SQUARED_DIFFERENCE": "T T -> T : f32 i32 qi8 qi16",
    "MAXIMUM MINIMUM": f"T T -> T : {_FLOATS} {_INTEGERS}",
    "PRELU": (f"T T -> T : f32 {_QUANTIZED}", "qi16 qi8 -> qi16"),
    "BITWISE_XOR RIGHT_SHIFT": "T T -> T : i8 i16 i32 u8 u16 u32",
    "ABS": "T -> T : f32 f16 i16 i32 qi8",
    "NEG": f"T -> T : {_FLOATS} i8 i16 i32 i64",
    "SIGN": "T -> T : f32 f64 i32",
    "CEIL FLOOR ROUND": f"T -> T : {_FLOATS}",
    "SIN COS SQUARE": "T -> T : f32 f16",
    "EXP LOG SQRT RSQRT": "T -> T : f32 f16 qi8 qi16",
    # Activations
    "RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 LEAKY_RELU HARD_SWISH": f"T -> T : f32 f16 {_QUANTIZED}",
    "LOGISTIC TANH GELU": f"T -> T : {_FLOATS} {_QUANTIZED}",
    "ELU": "T -> T : f32 qi8",
    "SOFTMAX": (f"T -> T : f32 f16 {_QUANTIZED}", "qi8|qu8 -> qi16"),
    "LOG_SOFTMAX": "T -> T : f32 qi8 qu8",
    "L2_NORMALIZATION": f"T -> T : f32 {_QUANTIZED}",
    # Comparisons and logic
    "EQUAL NOT_EQUAL": f"T T -> bool : {_FLOATS} {_INTEGERS} bool string",
    "LESS LESS_EQUAL GREATER GREATER_EQUAL": f"T T -> bool : {_FLOATS} {_INTEGERS}",
    "LOGICAL_AND LOGICAL_OR": "bool bool -> bool",
    "LOGICAL_NOT": "bool -> bool",
    "SELECT SELECT_V2": f"bool T T -> T : {_WHOLE_BYTES}",
    # Reductions and searches
    "MEAN": f"T i32 -> T : f32 f16 i32 i64 {_QUANTIZED}",
    "SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD": f"T i32 -> T : f16 {_COMMON} bool",
    "REDUCE_ALL REDUCE_ANY": "bool i32 -> bool",
    "ARG_MAX ARG_MIN": f"f32|i8|u8|i32|bool {_INDEX} -> {_INDEX}",
    "CUMSUM": "T i32 -> T : f32 i32 i64 qi8",
    "TOPK_V2": f"T i32|i16 -> T i32|i16 : {_COMMON}",
    "BUCKETIZE": "f32|f64|i32|i64 -> i32",
    "SEGMENT_SUM": "T i32 -> T : f32 i32",
    "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM": "T i32 i32 -> T : f32 i32",
    # Conversions
    "CAST BITCAST": f"{_CASTABLE} -> {_CASTABLE}",
    "QUANTIZE": (
        "f32|f16 -> ci8|cu8|ci16|ci4|cu4",
        "qi8|qu8|qi16|qi32 -> qi8|qu8|qi16|qi32",
    ),
    "DEQUANTIZE": "f16|f8e4m3|f8e5m2|bi8|bu8|bi16|bi4|bu4|bi2 -> f32|f16",
    "DENSIFY": "T~ -> T : f32 f16 i8",
    "REAL IMAG COMPLEX_ABS": ("c64 -> f32", "c128 -> f64"),
    "RFFT2D": "f32 i32 -> c64",
    # Shapes and movement
    "SHAPE": f"T -> {_INDEX} : {_ANY}",
    "RANK": f"T -> i32 : {_ANY}",
    "RANGE": "T T T -> T : f32 i32 i64",
    "BROADCAST_ARGS": "T T -> T : i32 i64",
    "FILL": f"{_INDEX} T -> T : {_WHOLE_BYTES} string",
    "ZEROS_LIKE": "T -> T : f32 i8 i32 i64",
    "RESHAPE": f"T {_CASTABLE}? -> T : {_ANY}",
    "SQUEEZE": f"T -> T : {_ANY}",
    "EXPAND_DIMS": f"T {_INDEX} -> T : {_ANY}",
    "BROADCAST_TO": f"T {_INDEX} -> T : {_FIXED_SIZE}",
    "TILE": f"T {_INDEX} -> T : {_WHOLE_BYTES} string",
    "TRANSPOSE": f"T i32 -> T : {_WHOLE_BYTES} i4 u4",
    "REVERSE_V2": f"T i32 -> T : {_FLOATS} {_FP8} {_INTEGERS} bool",
    "REVERSE_SEQUENCE": f"T {_INDEX} -> T : f32 i16 i32 i64 u8",
    "MATRIX_DIAG": f"T -> T : {_FIXED_SIZE}",
    "MATRIX_SET_DIAG": f"T T -> T : {_FIXED_SIZE}",
    "PAD PADV2": f"T {_INDEX}|i8|i16 T? -> T : {_FLOATS} {_FP8} {_INTEGERS} bool",
    "MIRROR_PAD": f"T {_INDEX} -> T : {_WHOLE_BYTES}",
    "CONCATENATION": f"T* -> T : {_FLOATS} {_FP8} {_INTEGERS} u32 i4 bool",
    "PACK": f"T* -> T : {_COMMON} {_FP8} u32",
    "UNPACK": f"T -> T* : {_FLOATS} {_FP8} i8 i16 i32 u8 bool",
    "SPLIT": f"i32 T -> T* : {_COMMON} {_FP8}",
    "SPLIT_V": f"T {_INDEX} i32 -> T* : {_COMMON} {_FP8}",
    "SLICE": f"T {_INDEX} {_INDEX} -> T : {_WHOLE_BYTES} i4 string",
    "STRIDED_SLICE": f"T i32 i32 i32 -> T : {_WHOLE_BYTES} string",
    "SPACE_TO_DEPTH DEPTH_TO_SPACE": "T -> T : f32 i8 i32 i64 u8",
    "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND": f"T i32 i32 -> T : {_WHOLE_BYTES}",
    "DYNAMIC_UPDATE_SLICE": f"T T {_INDEX} -> T : {_WHOLE_BYTES} i4 c128",
    "DILATE": f"T i32 T -> T : {_FIXED_SIZE}",
    "RESIZE_BILINEAR": "T i32 -> T : f32 i8 u8 i16",
    "RESIZE_NEAREST_NEIGHBOR": f"T i32 -> T : {_FLOATS} {_FP8} i8 i16 i32 u8 u16 u32 bool",
    "GATHER": f"T i16|{_INDEX} -> T : {_FLOATS} {_FP8} {_INTEGERS} i4 bool string",
    "GATHER_ND": f"T i16|{_INDEX} -> T : {_FLOATS} {_FP8} {_INTEGERS} bool string",
    "SCATTER_ND": "i32 T i32 -> T : f32 i8 i32 i64 u8 bool",
    "SPARSE_TO_DENSE": f"{_INDEX} {_INDEX} T T -> T : f32 i8 i32 i64 u8",
    "ONE_HOT": f"{_INDEX} i32 T T -> T : {_COMMON} bool",
    "EMBEDDING_LOOKUP": (f"i32 T -> T : {_FIXED_SIZE}", "i32 f16|bi8|bu8|bi4|bi2 -> f32|f16"),
    # State
    "VAR_HANDLE": "-> resource|i32",
    "READ_VARIABLE": f"resource|i32 -> T : {_ANY}",
    "ASSIGN_VARIABLE": f"resource|i32 T -> : {_ANY}",
    "CALL_ONCE": "->",
    "RNN UNIDIRECTIONAL_SEQUENCE_RNN": f"f32 {_RNN_CELL} -> f32",
    "BIDIRECTIONAL_SEQUENCE_RNN": f"f32 {_RNN_CELL} {_RNN_CELL} f32? {_HYBRID}? {_HYBRID}? -> f32*",
    "SVDF": (f"f32 {_HYBRID} {_HYBRID} f32? f32! -> f32", "qi8 qi8 T i32? T! -> qi8 : qi16 qi8"),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": _LSTM,
    "LSTM": (*_LSTM, "f32 f32 f32 f32 f32 -> f32 f32 f32 f32", "qu8 qu8 qu8 i32 qi16 -> qu8 qi16 u8 i16"),
    "BIDIRECTIONAL_SEQUENCE_LSTM": f"f32 {_FLOAT_CELL} {_FLOAT_CELL} {'f32! ' * 4} f32? {f'{_HYBRID}? ' * 8} -> f32*",
    # StableHLO, most of which no runtime has a kernel for: these are the types that its own definitions allow
    "STABLEHLO_ABS STABLEHLO_NEGATE": f"T -> T : {_NUMBERS}",
    "STABLEHLO_CBRT STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_LOGISTIC "
    "STABLEHLO_RSQRT STABLEHLO_TANH": f"T -> T : {_FLOATS} f64 {_QUANTIZED}",
    "STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY STABLEHLO_POWER "
    "STABLEHLO_REMAINDER STABLEHLO_SUBTRACT": f"T T -> T : {_NUMBERS} bool c64",
    "STABLEHLO_AND STABLEHLO_OR STABLEHLO_SHIFT_LEFT": f"T T -> T : {_INTEGERS} u16 u32 u64 bool",
    "STABLEHLO_CLAMP": f"T T T -> T : {_NUMBERS}",
    "STABLEHLO_COMPARE": f"T T -> bool : {_ANY}",
    "STABLEHLO_SELECT": f"bool T T -> T : {_ANY}",
    "STABLEHLO_CONVERT": f"{_CASTABLE} -> {_CASTABLE}",
    "STABLEHLO_CONVOLUTION STABLEHLO_DOT_GENERAL": f"{_CASTABLE} {_CASTABLE} -> {_CASTABLE}",
    "STABLEHLO_BROADCAST_IN_DIM STABLEHLO_RESHAPE STABLEHLO_SLICE STABLEHLO_TRANSPOSE": f"T -> T : {_ANY}",
    "STABLEHLO_CONCATENATE": f"T* -> T : {_ANY}",
    "STABLEHLO_IOTA": f"-> T : {_NUMBERS}",
    "STABLEHLO_PAD STABLEHLO_REDUCE_WINDOW": f"T T -> T : {_ANY}",
    "STABLEHLO_GATHER": f"T {_INDEX} -> T : {_ANY}",
    "STABLEHLO_SCATTER": f"T {_INDEX} T -> T : {_ANY}",
    "STABLEHLO_DYNAMIC_SLICE": f"T {_INDEX}* -> T : {_ANY}",
    "STABLEHLO_DYNAMIC_UPDATE_SLICE": f"T T {_INDEX}* -> T : {_ANY}",
    "REDUCE_WINDOW": f"T T i64 i64 i64 -> T : {_ANY}",
}


def by_builtin(table: dict[str, str | tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    return {
        builtin: (rows,) if isinstance(rows, str) else rows
        for builtins, rows in table.items()
        for builtin in builtins.split()
    }


ROWS = by_builtin(_ROWS)

_NOT_IN_FP8 = "CAST CONCATENATION DEQUANTIZE GATHER GATHER_ND PACK PAD PADV2 REVERSE_V2 SPLIT SPLIT_V UNPACK"
# For each type of a first input or a result, the builtins that have a row for it although LiteRT has no such kernel.
NOT_IN_LITERT = {
    "FLOAT16": "ABS BATCH_MATMUL CEIL DIV EXP FULLY_CONNECTED HARD_SWISH LEAKY_RELU LOG MEAN REDUCE_MAX REDUCE_MIN "
    "REDUCE_PROD REDUCE_WINDOW RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RSQRT SQRT SQUARE SUB SUM",
    "BFLOAT16": "CEIL EQUAL GELU GREATER_EQUAL LESS_EQUAL NOT_EQUAL REDUCE_WINDOW STABLEHLO_ADD STABLEHLO_MAXIMUM "
    "STABLEHLO_MINIMUM STABLEHLO_MULTIPLY",
    "FLOAT8_E4M3FN": _NOT_IN_FP8,
    "FLOAT8_E5M2": _NOT_IN_FP8,
    "INT8": "ADD_N CUMSUM ZEROS_LIKE",
    "INT16": "HARD_SWISH L2_NORMALIZATION ONE_HOT RELU_0_TO_1 RELU_N1_TO_1 SQUARED_DIFFERENCE",
    "INT64": "STABLEHLO_SHIFT_LEFT",
    "UINT8": "STABLEHLO_SHIFT_LEFT",
    "UINT64": "CAST",
}

TYPE_OF_WORD = {
    "f16": "FLOAT16", "f32": "FLOAT32", "f64": "FLOAT64", "bf16": "BFLOAT16",
    "f8e4m3": "FLOAT8_E4M3FN", "f8e5m2": "FLOAT8_E5M2", "c64": "COMPLEX64", "c128": "COMPLEX128",
    "i2": "INT2", "i4": "INT4", "i8": "INT8", "i16": "INT16", "i32": "INT32", "i64": "INT64",
    "u4": "UINT4", "u8": "UINT8", "u16": "UINT16", "u32": "UINT32", "u64": "UINT64",
    "bool": "BOOL", "string": "STRING", "resource": "RESOURCE", "variant": "VARIANT",
}  # fmt: skip
