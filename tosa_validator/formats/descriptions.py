"""Arm's layout of a test: a desc.json that names a graph, and a .npy file for each input and output.

A float that numpy lacks is stored as its bits, packed along the last axis if it is narrower than a byte. A block-scaled
tensor has its scales in a second file, whose name ends in `_scale`.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.formats.array_files import load_arrays
from tosa_validator.formats.source import file_name, load
from tosa_validator.graph.element_types import BLOCK_SIZE, ELEMENT_TYPES, SCALE_TYPE
from tosa_validator.graph.packing import BITS, BLOCK_SCALED
from tosa_validator.interpreter.arrays import DTYPES, FLOAT_TYPES, Array, block_scaled, packed, unpacked

DESCRIPTION = "desc.json"
# The field that names the files of the expected outputs. Arm's own tests seldom have it.
EXPECTED = "expected_result_file"
# These are stored under their own numpy type, which a .npy names only as so many bytes. The rest are uint8.
_STORED_AS_VOID = ("bf16", "fp8e4m3", "fp8ue8m0")


@dataclass(frozen=True)
class Description:
    """What a desc.json says: the file of the `graph`, and that of each input, output and variable by its name.

    `fields` has all of its JSON, and `folder` is where it lies.
    """

    graph: Path
    inputs: list[tuple[str, Path]]
    outputs: list[tuple[str, Path]]
    variables: list[tuple[str, Path]]
    fields: dict[str, Any]
    folder: Path

    def expected_files(self) -> list[Path]:
        """Raises UnreadableError if their field is damaged, which matters only to whoever judges the test."""
        names = self.fields.get(EXPECTED, [])
        if not isinstance(names, list) or not all(map(_is_file_name, names)):
            raise UnreadableError(f'"{EXPECTED}" must hold the names of files')
        return [self.folder / name for name in names]


def read_description(path: Path) -> Description:
    """Raises UnreadableError if it is not a description, or would have a file written outside its own folder."""
    try:
        fields = json.loads(bytes(load(path)))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"not JSON: {error}") from None
    if not isinstance(fields, dict) or not _is_file_name(fields.get("tosa_file")):
        raise UnreadableError('not a description of a test, which names its graph in "tosa_file"')
    inputs, outputs, variables = (_files(fields, role, path.parent) for role in ("ifm", "ofm", "variable"))
    _require_own_places(path.parent, outputs + variables)
    return Description(path.parent / fields["tosa_file"], inputs, outputs, variables, fields, path.parent)


def _require_own_places(folder: Path, written: list[tuple[str, Path]]) -> None:
    """Holds each file that may be written to the folder, wherever links lead, and to one tensor."""
    owners: dict[str, str] = {}
    for name, named in written:
        for file in (named, scale_file(named)) if named.name else (named,):
            if Path(os.path.realpath(folder)) not in Path(os.path.realpath(file)).parents:
                raise UnreadableError(f"it asks for {file_name(file)} to be written, which is outside its folder")
        if (owner := owners.setdefault(os.path.realpath(named), name)) != name:
            raise UnreadableError(f"it asks for both {owner!r} and {name!r} to be written to {file_name(named)}")


def _files(fields: dict[str, object], role: str, folder: Path) -> list[tuple[str, Path]]:
    names, files = fields.get(f"{role}_name", []), fields.get(f"{role}_file", [])
    if not (isinstance(names, list) and isinstance(files, list) and len(names) == len(files)):
        raise UnreadableError(f'"{role}_name" and "{role}_file" must be lists of one length')
    if not all(isinstance(name, str) for name in names) or not all(map(_is_file_name, files)):
        raise UnreadableError(f'"{role}_name" must hold strings, and "{role}_file" the names of files')
    return [(name, folder / file) for name, file in zip(names, files, strict=True)]


def _is_file_name(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and bool(value)


def read_stored(path: Path, dtype: str) -> Array:
    """Reads the array of a tensor of this type. One that is not stored as the type's bits is returned as it is."""
    if element := BLOCK_SCALED.get(dtype):
        value, scale = read_stored(path, element), read_stored(scale_file(path), SCALE_TYPE)
        if not scale.ndim or value.shape != (*scale.shape[:-1], scale.shape[-1] * BLOCK_SIZE):
            raise UsageError(f"{file_name(scale_file(path))} does not hold a scale for every {BLOCK_SIZE} values")
        return block_scaled(value.astype(np.float32), scale)
    array = load_arrays(path).get(None)
    if array is None:
        raise UsageError(f"{file_name(path)}: a .npz, where one array in a .npy is needed")
    if not _is_stored_as_bits(dtype) or array.dtype.kind not in "uV" or array.itemsize != (BITS[dtype] + 7) // 8:
        return array
    shape = (*array.shape[:-1], array.shape[-1] * 8 * array.itemsize // BITS[dtype]) if array.ndim else ()
    return unpacked(dtype, array.tobytes(), int(np.prod(shape))).reshape(shape)


def stored_files(path: Path, dtype: str, array: Array) -> dict[Path, Array]:
    """Returns what `numpy.save` must write, and where, for a tensor of this type."""
    if element := BLOCK_SCALED.get(dtype):
        value, scale = array["value"], array["scale"][..., ::BLOCK_SIZE]
        return stored_files(path, element, value) | stored_files(scale_file(path), SCALE_TYPE, scale)
    array = np.asarray(array, DTYPES[dtype], order="C")
    if not _is_stored_as_bits(dtype) or dtype in _STORED_AS_VOID:
        return {path: array}
    codes = np.frombuffer(packed(dtype, array), np.uint8)
    rows_are_whole = array.ndim and array.shape[-1] * BITS[dtype] % 8 == 0
    return {path: codes.reshape((*array.shape[:-1], -1) if rows_are_whole else -1 if array.ndim else ())}


def _is_stored_as_bits(dtype: str) -> bool:
    return dtype in FLOAT_TYPES and not ELEMENT_TYPES[dtype].code


def scale_file(path: Path) -> Path:
    return path.with_name(f"{path.stem}_scale{path.suffix}")
