"""Carries bf16 and fp8 values as float32, which holds them all, so that the rest of `verify` sees plain floats."""

import numpy as np
import numpy.typing as npt

from tosa_validator.formats.array_files import is_narrow_float
from tosa_validator.formats.tflite.model import Tensor
from tosa_validator.run.ports import ARRAY_TYPES, dtype_of
from tosa_validator.verify.runner_types import Array

NARROW_TYPES = ("BFLOAT16", "FLOAT8_E4M3FN", "FLOAT8_E5M2")
COMPARED_TYPES = (*ARRAY_TYPES, *NARROW_TYPES)


def value_type_of(tensor: Tensor) -> np.dtype[np.generic]:
    return np.dtype(np.float32) if tensor.type in NARROW_TYPES else dtype_of(tensor)


def to_litert(tensor: Tensor, values: npt.ArrayLike) -> npt.ArrayLike:
    """Rounds values to a narrow type. LiteRT takes and gives the bits of fp8 as int8."""
    if tensor.type not in NARROW_TYPES:
        return values
    rounded = np.asarray(values).astype(dtype_of(tensor))
    return rounded.view(np.int8) if rounded.itemsize == 1 else rounded


def from_litert(tensor: Tensor, array: Array) -> Array:
    return widened(array.view(dtype_of(tensor))) if tensor.type in NARROW_TYPES else array


def widened(array: Array) -> Array:
    return array.astype(np.float32) if is_narrow_float(array.dtype) else array
