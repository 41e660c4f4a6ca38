"""The user's own inputs: reading them, and matching them to those of a model or a graph."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, cast

import numpy as np
import numpy.typing as npt

from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.formats.array_files import load_arrays
from tosa_validator.interpreter.arrays import Array
from tosa_validator.mapping.input_shapes import spelled
from tosa_validator.run.input_types import converted_for, require_numbers
from tosa_validator.run.ports import Entry, Port

Values: TypeAlias = npt.ArrayLike | os.PathLike[str]
GivenInputs: TypeAlias = Values | Sequence[Values] | Mapping[str, Values]


@dataclass
class Arrays:
    """The arrays that the user gives, and their `files`. The `ordered` ones go to the inputs that are not `named`."""

    named: dict[str, Array] = field(default_factory=dict)
    ordered: list[Array] = field(default_factory=list)
    files: list[str | os.PathLike[str]] = field(default_factory=list)

    def add(self, values: Values, name: str | None = None) -> None:
        """Adds an array, or those in a .npy or a .npz."""
        arrays: Mapping[str | None, object] = {None: values}
        if isinstance(values, str | os.PathLike):
            arrays = load_arrays(values)
            self.files.append(values)
        if name is not None and len(arrays) != 1:
            raise UsageError(f"the input {name!r} takes one array, and was given {len(arrays)}")
        for stored, each in arrays.items():
            key, array = stored if name is None else name, _as_array(each)
            # These are the names that numpy gives to arrays that were saved with none.
            if key is None or (name is None and key.removeprefix("arr_").isdecimal() and key.startswith("arr_")):
                self.ordered.append(array)
            elif key in self.named:
                raise UsageError(f"the input {key!r} is given twice")
            else:
                self.named[key] = array

    def for_ports(self, ports: Sequence[Port]) -> list[Array]:
        """Returns an array for each input. Raises UsageError unless there is one for each, and no more."""
        arrays = self._matched(ports)
        if arrays is None and not (self.named or self.ordered):
            raise UsageError(f"no input was given, and it takes {_listed(ports)}")
        if arrays is None or not self._are_all_among(ports):
            raise self._mismatch(f"the inputs: it takes {_listed(ports)}")
        return arrays

    def for_entries(self, entries: Sequence[Entry]) -> dict[Entry, list[Array]]:
        """Returns an array for each input, of those entry points whose inputs are all given."""
        matched = {entry: arrays for entry in entries if (arrays := self._matched(entry.inputs)) is not None}
        if not matched or not self._are_all_among([port for entry in matched for port in entry.inputs]):
            raise self._mismatch(f"the model's inputs: {'; '.join(map(_wanted_by, entries))}")
        return matched

    def _matched(self, ports: Sequence[Port]) -> list[Array] | None:
        found = [next((self.named[name] for name in port.names if name in self.named), None) for port in ports]
        if sum(array is None for array in found) != len(self.ordered):
            return None
        unnamed = iter(self.ordered)
        return [next(unnamed) if array is None else array for array in found]

    def _are_all_among(self, ports: Sequence[Port]) -> bool:
        return {name for port in ports for name in port.names}.issuperset(self.named)

    def _mismatch(self, wanted: str) -> UsageError:
        given = [*map(repr, self.named), *([f"{len(self.ordered)} without a name"] if self.ordered else [])]
        return UsageError(f"the arrays given ({', '.join(given) or 'none'}) are not {wanted}")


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
    return f"{'it' if entry.key is None and entry.part is None else entry.title} takes {_listed(entry.inputs)}"


def _listed(ports: Sequence[Port]) -> str:
    return ", ".join(map(str, ports)) or "none"


def _as_array(values: object) -> Array:
    try:
        return np.asarray(values)
    except ValueError:
        raise UsageError("an input is an array of numbers, and these rows differ in length") from None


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


def open_shapes(ports: Sequence[Port], arrays: Sequence[Array]) -> dict[str, tuple[int, ...]]:
    """Returns the shapes that the arrays give to inputs with unknown dimensions."""
    return {
        port.name: array.shape if port.shape is None else array.shape[-len(port.shape) :]
        for port, array in zip(ports, arrays, strict=True)
        if port.is_open and array.ndim >= len(port.shape or ())
    }


def calls_of(ports: Sequence[Port], arrays: Sequence[Array], shapes: Sequence[tuple[int, ...]]) -> list[list[Array]]:
    """Splits the arrays into calls. One that holds several samples, along its first axis, gives a call for each."""
    samples = [
        _samples(replace(port, shape=shape), array, shape)
        for port, array, shape in zip(ports, arrays, shapes, strict=True)
    ]
    counts = {len(each) for each in samples}
    if len(counts) > 1:
        raise UsageError(f"the inputs hold different numbers of samples: {', '.join(map(str, sorted(counts)))}")
    return [[each[call, ...] for each in samples] for call in range(max(counts, default=1))]


def holds_samples(arrays: Sequence[Array], shapes: Sequence[tuple[int, ...]], calls: Sequence[object]) -> bool:
    """Whether the arrays have an axis of samples, which the outputs must then have too."""
    return len(calls) > 1 or any(array.ndim > len(shape) for array, shape in zip(arrays, shapes, strict=True))


def _samples(port: Port, array: Array, shape: tuple[int, ...]) -> Array:
    # A batch of one may be left out.
    forms = (shape, shape[1:]) if shape[:1] == (1,) else (shape,)
    require_numbers(port, array)
    if not array.size or (array.shape not in forms and array.shape[1:] not in forms):
        raise UsageError(f"the input {port} cannot take an array whose shape is {spelled(array.shape)}")
    return converted_for(port, array).reshape(-1, *shape)
