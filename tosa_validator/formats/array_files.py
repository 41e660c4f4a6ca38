"""Arrays in numpy's .npy and .npz files."""

import os
import zipfile
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from tosa_validator.core.errors import UsageError
from tosa_validator.formats.source import file_name
from tosa_validator.interpreter.arrays import Array


def load_arrays(path: str | os.PathLike[str]) -> dict[str | None, Array]:
    """Reads a .npz's arrays by name, or the one array of a .npy, which has none."""
    try:
        with open(path, "rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return {None: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except OSError as error:
        raise UsageError(f"{file_name(path)}: cannot be read: {error.strerror or error}") from None
    except MemoryError:
        raise UsageError(f"{file_name(path)}: it states an array that is too large for memory") from None
    except Exception:  # For a damaged file, numpy passes on whatever its parsers and decompressors raise.
        raise UsageError(f"{file_name(path)}: not a whole .npy or .npz file of numbers, as numpy.save writes") from None


def write_npz(file: BinaryIO, arrays: Mapping[str, Array]) -> None:
    """Writes arrays under any names, which `numpy.savez` cannot. A float type that numpy lacks becomes float32."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array.astype(np.float32) if is_narrow_float(array.dtype) else array)


def is_narrow_float(dtype: np.dtype[np.generic]) -> bool:
    """Whether it is one of the types of ml_dtypes, which a .npy file cannot name."""
    return dtype.isbuiltin == 2
