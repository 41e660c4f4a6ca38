"""The user's own inputs: reading them, and matching them to those of an entry point."""

import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from tokenize import TokenError
from typing import TypeAlias, cast

import numpy as np
import numpy.typing as npt

from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.formats.source import file_name
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.mapping.input_shapes import spelled
from tosa_validator.verify.entry_points import Entry, dtype_of
from tosa_validator.verify.runner_types import Array

Values: TypeAlias = npt.ArrayLike | os.PathLike[str]
GivenInputs: TypeAlias = Values | Sequence[Values] | Mapping[str, Values]

# What numpy raises for a file that is damaged, or that holds Python objects.
_DAMAGE = (ValueError, EOFError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error, NotImplementedError)


@dataclass
class Arrays:
    """The arrays that the user gives. The `ordered` ones go to the inputs that are not `named`."""

    named: dict[str, Array] = field(default_factory=dict)
    ordered: list[Array] = field(default_factory=list)

    def add(self, values: Values, name: str | None = None) -> None:
        """An array, or the path of a .npy or a .npz."""
        arrays = _load(values) if isinstance(values, str | os.PathLike) else {None: _numbers(values)}
        if name is not None and len(arrays) != 1:
            raise UsageError(f"the input {name!r} takes one array, and was given {len(arrays)}")
        for stored, array in arrays.items():
            key = stored if name is None else name
            # These are the names that numpy gives to arrays that were saved with none.
            if key is None or (name is None and key.removeprefix("arr_").isdecimal() and key.startswith("arr_")):
                self.ordered.append(array)
            elif self.named.setdefault(key, array) is not array:
                raise UsageError(f"the input {key!r} is given twice")

    def for_entries(self, entries: Sequence[Entry]) -> dict[Entry, list[Array]]:
        """An array for each input, of those entry points whose inputs are all given."""
        matched = {entry: arrays for entry in entries if (arrays := self._for_entry(entry)) is not None}
        known = {name for entry in matched for tensor in entry.subgraph.inputs for name in entry.names_of(tensor)}
        if not matched or not known.issuperset(self.named):
            given = [*map(repr, self.named), *([f"{len(self.ordered)} without a name"] if self.ordered else [])]
            wanted = "; ".join(map(_wanted_by, entries))
            raise UsageError(f"the arrays given ({', '.join(given) or 'none'}) are not the model's inputs: {wanted}")
        return matched

    def _for_entry(self, entry: Entry) -> list[Array] | None:
        found = [
            next((self.named[name] for name in entry.names_of(tensor) if name in self.named), None)
            for tensor in entry.subgraph.inputs
        ]
        if sum(array is None for array in found) != len(self.ordered):
            return None
        unnamed = iter(self.ordered)
        return [next(unnamed) if array is None else array for array in found]


def arrays_of(inputs: GivenInputs) -> Arrays:
    """A list holds something for each input, and a mapping does so by name."""
    arrays = Arrays()
    if isinstance(inputs, Mapping):
        for name, values in inputs.items():
            require_type(name, str, "the name of an input is a string")
            arrays.add(values, name)
    else:
        for each in inputs if isinstance(inputs, list | tuple) else [inputs]:
            arrays.add(cast(Values, each))
    return arrays


def _wanted_by(entry: Entry) -> str:
    inputs = ", ".join(repr(entry.names_of(tensor)[0]) for tensor in entry.subgraph.inputs) or "none"
    return f"{'it' if entry.key is None else f'the signature {entry.key!r}'} takes {inputs}"


def _load(path: str | os.PathLike[str]) -> dict[str | None, Array]:
    try:
        with open(path, "rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {None: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except OSError as error:
        raise UsageError(f"{file_name(path)}: cannot be read: {error.strerror or error}") from None
    except _DAMAGE:
        raise UsageError(f"{file_name(path)}: not a whole .npy or .npz file of numbers, as numpy.save writes") from None
    return {name: _numbers(array) for name, array in arrays.items()}


def _numbers(values: object) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise UsageError("an input is an array of numbers, and these rows differ in length") from None
    if array.dtype.kind not in "biufc":
        raise UsageError(f"an input is an array of numbers, not of {array.dtype}")
    return array


def arrays_in_files(words: Sequence[str]) -> Arrays | None:
    """Reads the files that --input names, each as `FILE` or `NAME=FILE`."""
    arrays = Arrays()
    for word in words:
        name, equals, path = word.partition("=")
        if equals and not os.path.exists(word):
            arrays.add(path, name)
        else:
            arrays.add(word)
    return arrays if words else None


def open_shapes(entry: Entry, arrays: Sequence[Array]) -> dict[str, tuple[int, ...]]:
    """The shapes that the arrays give to inputs with unknown dimensions."""
    shapes = {}
    for tensor, array in zip(entry.subgraph.inputs, arrays, strict=True):
        if tensor.signature and array.ndim >= len(tensor.signature):
            shapes[entry.names_of(tensor)[0]] = array.shape[-len(tensor.signature) :]
    return shapes


def calls_of(entry: Entry, arrays: Sequence[Array], shapes: Sequence[tuple[int, ...]]) -> list[list[Array]]:
    """An array that holds several samples, along its first axis, gives a call for each."""
    samples = [
        _samples(entry.names_of(tensor)[0], tensor, array, shape)
        for tensor, array, shape in zip(entry.subgraph.inputs, arrays, shapes, strict=True)
    ]
    counts = {len(each) for each in samples}
    if len(counts) > 1:
        raise UsageError(f"the inputs hold different numbers of samples: {', '.join(map(str, sorted(counts)))}")
    return [[each[call, ...] for each in samples] for call in range(max(counts, default=1))]


def _samples(name: str, tensor: tflite.Tensor, array: Array, shape: tuple[int, ...]) -> Array:
    # A batch of one may be left out.
    forms = (shape, shape[1:]) if shape[:1] == (1,) else (shape,)
    if not array.size or (array.shape not in forms and array.shape[1:] not in forms):
        raise UsageError(f"the input {name!r} is {spelled(shape)}, and its array is {spelled(array.shape)}")
    return _converted(name, tensor, array).reshape(-1, *shape)


def _converted(name: str, tensor: tflite.Tensor, array: Array) -> Array:
    dtype = dtype_of(tensor)
    refusal = f"the input {name!r} is {dtype}, and its array holds {array.dtype} values"
    if array.dtype.kind == "c" and dtype.kind != "c":
        raise UsageError(refusal)
    if array.dtype.kind == "f" and dtype.kind not in "fc" and tensor.scales:
        zero_point = tensor.zero_points[0] if tensor.zero_points else 0
        raise UsageError(f"{refusal}: quantize them with the scale {tensor.scales[0]:.9g} and zero point {zero_point}")
    with np.errstate(all="ignore"):
        converted = array.astype(dtype, order="C")
    if dtype.kind not in "fc" and not np.array_equal(converted, array):
        raise UsageError(f"{refusal} that do not fit it")
    return converted
