"""How MLIR spells the specification's operators, types and enums."""

from collections.abc import Sequence

from tosa_validator.graph import element_types, packing

ELEMENT_TYPES = {name: each.mlir for name, each in element_types.ELEMENT_TYPES.items() if each.mlir}
DTYPES = {spelt: dtype for dtype, spelt in ELEMENT_TYPES.items()}
# What stands between the brackets of `!tosa.block_scaled<>`.
BLOCK_SCALED = {
    dtype: f"BLOCK_SHAPE_{element_types.BLOCK_SIZE}:{ELEMENT_TYPES[element_types.SCALE_TYPE]}:{ELEMENT_TYPES[element]}"
    for dtype, element in packing.BLOCK_SCALED.items()
}

# MLIR's names for the specification's enums. One whose values name types is written as a type instead.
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


def array_type(attribute: str) -> str:
    """The element type of an array attribute. The dialect widens all but `perms` to i64."""
    return "i32" if attribute == "perms" else "i64"


def enum_value(dtype: str) -> str:
    """A type's name as an enum's value, even if no enum has it, so that the engine can refuse it."""
    if dtype == "bool":
        return "BOOLEAN"
    return f"INT{dtype[1:]}" if dtype[1:].isdigit() and dtype[0] == "i" else dtype.upper()


def enum_type(value: str) -> str:
    """The type that an enum's value names."""
    return next((spelt for dtype, spelt in ELEMENT_TYPES.items() if enum_value(dtype) == value), value.lower())


def quote(text: str | bytes) -> str:
    """A string literal that holds any text, on one line and in ASCII."""
    raw = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in raw) + '"'
