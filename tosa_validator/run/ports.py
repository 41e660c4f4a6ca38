"""The inputs and outputs of a model or a graph, as the arrays that its user gives and gets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Region, Tensor
from tosa_validator.interpreter.arrays import DTYPES, Array
from tosa_validator.mapping.carriers import CARRIERS
from tosa_validator.mapping.input_shapes import spelled

# The types that numpy knows by TFLite's own names for them.
ARRAY_TYPES = (
    "BOOL", "FLOAT16", "FLOAT32", "COMPLEX64", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
)  # fmt: skip


@dataclass(frozen=True)
class Port:
    """An input or an output. `type` is the file's own name for its element type, and `dtype` is numpy's.

    `shape` has -1 for a size that the file leaves open, and is None if even the rank is. A quantized tensor of a
    model has a `scale` and a `zero_point`. `aliases` are the other names by which it may be given.
    """

    name: str
    type: str
    dtype: np.dtype[np.generic]
    shape: tuple[int, ...] | None
    scale: float | None = None
    zero_point: int = 0
    aliases: tuple[str, ...] = field(default=(), repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.aliases

    @property
    def is_open(self) -> bool:
        return self.shape is None or min(self.shape, default=0) < 0

    def __str__(self) -> str:
        return f"{self.name!r} ({self.type}, {'of any shape' if self.shape is None else spelled(self.shape)})"


@dataclass(frozen=True)
class Entry:
    """A signature of a model, or with none, its first subgraph. In a bundle, `part` names the model."""

    subgraph: tflite.Subgraph
    signature: tflite.Signature | None
    part: str | None = None

    @property
    def key(self) -> str | None:
        return self.signature.key if self.signature else None

    @property
    def title(self) -> str:
        if self.key is None:
            return "the model" if self.part is None else f"the part {self.part!r}"
        return f"the signature {self.key!r}" + ("" if self.part is None else f" of {self.part!r}")

    @property
    def inputs(self) -> list[Port]:
        return list(map(self._port, self.subgraph.inputs))

    @property
    def outputs(self) -> list[Port]:
        return list(map(self._port, self.subgraph.outputs))

    def names_of(self, tensor: tflite.Tensor) -> list[str]:
        """Returns a tensor's names in the signature, and then its own."""
        named = [*self.signature.inputs.items(), *self.signature.outputs.items()] if self.signature else []
        return [*(name for name, each in named if each is tensor), tensor.name]

    def _port(self, tensor: tflite.Tensor) -> Port:
        name, *aliases = self.names_of(tensor)
        scale, zero_point = next(iter(tensor.scales), None), next(iter(tensor.zero_points), 0)
        shape = tuple(tensor.signature or tensor.shape)
        return Port(name, tensor.type.lower(), dtype_of(tensor), shape, scale, zero_point, tuple(aliases))


def entries_of(model: tflite.Model, key: str | None, part: str | None = None) -> list[Entry]:
    """Returns the entry points that `check` covers, or with a `key`, that signature alone if there is one."""
    entries = [Entry(each.subgraph, each, part) for each in model.signatures if key in (None, each.key)]
    if key is None and all(entry.subgraph.index for entry in entries):
        entries.insert(0, Entry(model.subgraphs[0], None, part))
    return entries


def dtype_of(tensor: tflite.Tensor) -> np.dtype[np.generic]:
    return np.dtype(tensor.type.lower()) if tensor.type in ARRAY_TYPES else _held_as(CARRIERS.get(tensor.type, ""))


def port_of(tensor: Tensor, default_name: str) -> Port:
    """Describes a tensor of a graph. MLIR's `%arg0` may also be given as `arg0`."""
    aliases = (tensor.name[1:],) if tensor.name.startswith("%") else ()
    shape = tuple(tensor.shape) if tensor.ranked else None
    return Port(tensor.name or default_name, tensor.dtype, _held_as(tensor.dtype), shape, aliases=aliases)


def _held_as(dtype: str) -> np.dtype[np.generic]:
    """A type that TOSA lacks can be listed, although `check` will not let it run."""
    return DTYPES.get(dtype, np.dtype(object))


def carried(values: npt.ArrayLike) -> Array:
    """TOSA has no unsigned or complex types: the same bits stand for one, and a trailing pair for the other."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        return np.stack([array.real, array.imag], axis=-1)
    return array.view(f"i{array.itemsize}") if array.dtype.kind == "u" else array


def shapes_taken(inputs: Sequence[Port], entry: Region) -> list[tuple[int, ...]]:
    """Returns the shape of the array that each input takes, as the graph that was checked has settled it."""
    pairs = zip(inputs, entry.inputs, strict=False)
    return [carrier.shape[:-1] if port.dtype.kind == "c" else carrier.shape for port, carrier in pairs]


def uncarried(array: Array, port: Port) -> Array:
    """Gives a graph's output, which is contiguous, the type that the model has for it."""
    return array.view(port.dtype)[..., 0] if port.dtype.kind == "c" else array.view(port.dtype)
