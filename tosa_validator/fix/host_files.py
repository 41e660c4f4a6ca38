"""Writes what a cut leaves to the host: its operators and their options as JSON, and their constants as arrays."""

import json
import os
import re
import struct
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from math import isfinite, prod
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np
from flatbuffers import flexbuffers
from numpy.lib import format as npy

from tosa_validator.fix.editing import Editor
from tosa_validator.formats.atomic import replacing
from tosa_validator.formats.pages import releasing_pages_of
from tosa_validator.formats.source import Data
from tosa_validator.formats.tflite.model import Operator, Tensor
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.formats.tflite.table_tree import Blob, Table
from tosa_validator.formats.tflite.writer import chunks
from tosa_validator.report.wording import number

_NUMPY_TYPES = frozenset({
    "BOOL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64", "FLOAT16", "FLOAT32", "FLOAT64",
    "COMPLEX64", "COMPLEX128",
})  # fmt: skip
# A constant as small as an axis or a shape is also spelt out.
_SPELT_ELEMENTS = 16
_LONGEST_KEY = 60
_MAX_NUMPY_RANK = 32
# Values may share their bytes, so the work can grow with the square of this.
_LARGEST = 4096


def write_host_files(
    files: ExitStack,
    editor: Editor,
    data: Data,
    output: str | os.PathLike[str],
    inputs: Sequence[str | os.PathLike[str]],
) -> list[str]:
    """Writes the files beside `output`, and returns their names. They appear only if `files` closes cleanly."""
    if not editor.cut_off:
        return []
    stem, subgraphs = os.path.splitext(output)[0], read_tables(data)[0]["subgraphs"]
    listing, archive = f"{stem}.host.json", f"{stem}.host.npz"
    arrays = _Arrays()
    operators = []
    for op in editor.cut_off:
        at = replace(op.location, index=editor.origins[op])
        table = subgraphs[at.scope]["operators"][at.index]
        operators.append({"number": number(at).removeprefix("#"), **_operator(op, table, arrays)})
    document = {"arrays": os.path.basename(archive) if arrays.by_key else None, "operators": operators}
    file = files.enter_context(replacing(listing, inputs))
    file.write(json.dumps(document, indent=1).encode() + b"\n")
    file.flush()
    if not arrays.by_key:
        return [listing]
    arrays.write(files.enter_context(replacing(archive, inputs)), data)
    return [listing, archive]


class _Arrays:
    """Views of the model's file, by keys that are safe as the names of files."""

    def __init__(self) -> None:
        self.by_key: dict[str, np.ndarray[Any, Any]] = {}
        self._keys: dict[object, str] = {}

    def add(self, owner: object, name: str, values: np.ndarray[Any, Any]) -> str:
        if owner not in self._keys:
            key = re.sub(r"\W+", "_", name, flags=re.ASCII)[-_LONGEST_KEY:] or "constant"
            self._keys[owner] = key = f"{key}-{len(self._keys)}" if key in self.by_key else key
            self.by_key[key] = values
        return self._keys[owner]

    def write(self, file: BinaryIO, data: Data) -> None:
        """As numpy.savez does, but streamed, so that memory does not grow with the weights."""
        with ZipFile(file, "w") as archive:
            for key, values in self.by_key.items():
                with archive.open(ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                    header = {"descr": values.dtype.str, "fortran_order": False, "shape": values.shape}
                    npy.write_array_header_1_0(member, header)  # type: ignore[no-untyped-call]
                    member.writelines(releasing_pages_of(chunks(values.reshape(-1).view(np.uint8).data), [data]))
        file.flush()


def _operator(op: Operator, table: Table, arrays: _Arrays) -> dict[str, Any]:
    entry: dict[str, Any] = {"type": op.custom_code or op.type, "options": op.options}
    custom = table.get("custom_options") or table.get("large_custom_options_offset")
    if isinstance(custom, Blob) and len(custom.data):
        if (options := decoded(custom.data)) is None:
            entry["options_array"] = arrays.add(op, f"{entry['type']}_options", np.frombuffer(custom.data, np.uint8))
        else:
            entry["options"] = options
    entry["options"] = {name: _for_json(value) for name, value in entry["options"].items()}
    return entry | {"inputs": _tensors(op.inputs, arrays), "outputs": _tensors(op.outputs, arrays)}


def _tensors(tensors: Iterable[Tensor | None], arrays: _Arrays) -> list[dict[str, Any] | None]:
    return [_tensor(tensor, arrays) if tensor else None for tensor in tensors]


def _tensor(tensor: Tensor, arrays: _Arrays) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "name": tensor.name,
        "type": tensor.type.lower(),
        "shape": tensor.signature or tensor.shape,
    }
    if tensor.scales:
        entry |= {"scales": _for_json(list(tensor.scales)), "zero_points": list(tensor.zero_points)}
    if tensor.is_per_channel:
        entry["channel_axis"] = tensor.channel_axis
    if tensor.data is not None:
        values = _typed_values(tensor, tensor.data)
        stored = np.frombuffer(tensor.data, np.uint8) if values is None else values
        entry["raw_array" if values is None else "array"] = arrays.add(tensor, tensor.name, stored)
        if values is not None and 0 < values.size <= _SPELT_ELEMENTS and values.dtype.kind != "c":
            entry["values"] = _for_json(values.tolist())
    return entry


def _typed_values(tensor: Tensor, data: memoryview) -> np.ndarray[Any, Any] | None:
    """Returns a constant as an array, or None for strings, 4-bit values and sparse tensors."""
    if tensor.type not in _NUMPY_TYPES or tensor.sparsity or len(tensor.shape) > _MAX_NUMPY_RANK:
        return None
    dtype, count = np.dtype(tensor.type.lower()).newbyteorder("<"), prod(tensor.shape)
    if min(tensor.shape, default=1) < 1 or count * dtype.itemsize > len(data):
        return None
    return np.frombuffer(data, dtype, count).reshape(tensor.shape)


def _for_json(value: object) -> object:
    """JSON has no number for an infinity or a NaN."""
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, bytes | memoryview):
        return list(value)
    return str(value) if isinstance(value, float) and not isfinite(value) else value


def decoded(options: bytes | memoryview) -> dict[str, object] | None:
    """Reads a custom operator's options if they are, as is usual, a FlexBuffer map of plain values. Otherwise None."""
    if len(options) > _LARGEST:
        return None
    try:
        entries = flexbuffers.GetRoot(bytes(options)).AsMap
        if len(entries) > len(options):
            return None
        values = entries.Values
        return {key.AsKey: _plain(values[at], len(options)) for at, key in enumerate(entries.Keys)}
    except (TypeError, ValueError, LookupError, OverflowError, struct.error):
        return None


def _plain(value: flexbuffers.Ref, most: int) -> object:
    if value.IsBool or value.IsNumeric or value.IsString:
        return value.Value
    if value.IsTypedVector or value.IsFixedTypedVector or (value.IsVector and not value.IsMap):
        items = (
            value.AsTypedVector
            if value.IsTypedVector
            else value.AsVector
            if value.IsVector
            else value.AsFixedTypedVector
        )
        if len(items) <= most:
            return [_plain(items[at], -1) for at in range(len(items))]
    raise ValueError("neither a plain value nor a list of them")
