"""How MLIR spells the specification's operators, types and enums."""

from collections.abc import Sequence

from tosa_validator.graph import packing

ELEMENT_TYPES = {
    "bool": "i1", "i4": "i4", "i8": "i8", "i16": "i16", "i32": "i32", "i48": "i48", "i64": "i64",
    "fp16": "f16", "bf16": "bf16", "fp32": "f32", "fp8e4m3": "f8E4M3FN", "fp8e5m2": "f8E5M2", "fp8ue8m0": "f8E8M0FNU",
    "fp6e2m3": "f6E2M3FN", "fp6e3m2": "f6E3M2FN", "fp4e2m1": "f4E2M1FN", "mxint8": "mxi8",
}  # fmt: skip
DTYPES = {spelt: dtype for dtype, spelt in ELEMENT_TYPES.items()}
# What stands between the brackets of `!tosa.block_scaled<>`.
BLOCK_SCALED = {
    dtype: f"BLOCK_SHAPE_{packing.BLOCK_SIZE}:{ELEMENT_TYPES[packing.SCALE_TYPE]}:{ELEMENT_TYPES[element]}"
    for dtype, element in packing.BLOCK_SCALED.items()
}

# The specification's enums that MLIR writes as a type, and the names that it gives to the others.
TYPE_ENUMS = ("acc_type_t", "var_t")
ENUMS = {
    "resize_mode_t": "resize_mode",
    "nan_propagation_mode_t": "nan_mode",
    "rounding_mode_t": "rounding_mode",
    "block_size_t": "block_size",
}


def operator_name(op: str) -> str:
    return f"tosa.{op.lower()}"


def type_text(dtype: str, shape: Sequence[int], ranked: bool = True) -> str:
    if dtype == "shape":
        return f"!tosa.shape<{shape[0]}>"
    element = f"!tosa.block_scaled<{BLOCK_SCALED[dtype]}>" if dtype in BLOCK_SCALED else ELEMENT_TYPES.get(dtype, dtype)
    return shaped(shape, element) if ranked else f"tensor<*x{element}>"


def shaped(shape: Sequence[int], element: str) -> str:
    return "tensor<" + "".join("?x" if size < 0 else f"{size}x" for size in shape) + element + ">"


def enum_value(dtype: str) -> str:
    """A type's name as a value of one of TYPE_ENUMS."""
    if dtype == "bool":
        return "BOOLEAN"
    return f"INT{dtype[1:]}" if dtype[1:].isdigit() and dtype[0] == "i" else dtype.upper()


def enum_type(value: str) -> str:
    """The type that a value of one of TYPE_ENUMS names."""
    return next((spelt for dtype, spelt in ELEMENT_TYPES.items() if enum_value(dtype) == value), value.lower())


def quote(text: str | bytes) -> str:
    """A string literal that holds any text, on one line and in ASCII."""
    raw = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in raw) + '"'
