"""The values of one node's operands while they are being chosen."""

from collections.abc import Mapping

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from tosa_rules.language import is_integer
from tosa_validator.graph.constants import Packed
from tosa_validator.graph.element_types import SCALE_TYPE
from tosa_validator.graph.nodes import Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.interpreter.arrays import FLOAT_TYPES, Array, constant_array, packed, real_values
from tosa_validator.suite.data import values
from tosa_validator.suite.draft import Draft, Shape

# With this pin, the data has the ends of each range, ties and special values.
SPECIAL = {"special": 1}
# The pin for the value of every zero point of i8.
ZERO_POINT = "zero point"
_GRAPH_REACH = 1 << 15


def graph_values(random: RandomState, dtype: str, shape: Shape) -> Array:
    """Usual values that leave later operators room. Sums and products of a few quarters are exact in any float."""
    if is_integer(dtype) and BITS[dtype] > 16:
        return values.whole(random, -_GRAPH_REACH, _GRAPH_REACH, shape)
    array = values.usual(random, dtype, shape)
    return np.asarray(np.rint(4 * array) / 4) if dtype in FLOAT_TYPES and dtype != SCALE_TYPE else array


class Operands:
    """An int64 or float64 array for each input by its name. Setting one that is `given` changes nothing."""

    def __init__(self, draft: Draft, given: Mapping[Tensor, Array] | None) -> None:
        self.draft = draft
        self.special = SPECIAL.keys() <= draft.pins.keys()
        self.in_graph = given is not None
        self.given = given or {}
        # Unlike numpy's newer generator, this one is promised to give the same numbers in every version.
        self.random = RandomState(draft.data_seed)
        self._arrays: dict[Tensor, Array] = {}
        for argument in (*draft.operator.inputs, *draft.operator.outputs):
            for tensor in draft.operands[argument.name]:
                if tensor.dtype != "shape" and (argument.category == "input" or tensor.data):
                    self._arrays[tensor] = self._first_choice(argument.name, tensor)
        for attributes in (draft.attributes, *(node.attributes for node in draft.before)):
            if initial := attributes.get("initial_value"):
                self._arrays[initial] = values.usual(self.random, initial.dtype, initial.shape)

    def _first_choice(self, name: str, tensor: Tensor) -> Array:
        if tensor in self.given:
            return _working(self.given[tensor], tensor.dtype)
        if name.endswith("_zp"):
            return self._zero_point(tensor)
        if self.special:
            return values.special(self.random, tensor.dtype, tensor.shape)
        return (graph_values if self.in_graph else values.usual)(self.random, tensor.dtype, tensor.shape)

    def _zero_point(self, tensor: Tensor) -> Array:
        """Only an i8 has a free choice. A compiler fuses more where it is 0, so a graph often has that."""
        if tensor.dtype != "i8":
            return _working(constant_array(tensor), tensor.dtype)
        if self.in_graph and self.random.random_sample() < 0.5:
            return np.zeros(1, np.int64)
        if (end := self.draft.pins.get(ZERO_POINT)) is not None:
            return np.array([end])
        return values.signs(self.random, (1,)) * values.whole(self.random, 1, 40 if self.in_graph else 70, (1,))

    def tensor(self, name: str) -> Tensor:
        return self.draft.operands[name][0]

    def is_integer(self, name: str) -> bool:
        return is_integer(self.tensor(name).dtype)

    def __getitem__(self, name: str) -> Array:
        return self._arrays[self.tensor(name)]

    def __setitem__(self, name: str, array: ArrayLike) -> None:
        tensor = self.tensor(name)
        if tensor not in self.given:
            self._arrays[tensor] = np.array(np.broadcast_to(np.asarray(array), tensor.shape))

    def clip(self, name: str, least: ArrayLike, greatest: ArrayLike) -> None:
        """Keeps each element within the bounds of every place to which it is broadcast."""
        array, low, high = np.broadcast_arrays(self[name], least, greatest)
        axes = tuple(axis for axis, size in enumerate(self[name].shape) if size < array.shape[axis])
        self[name] = np.clip(self[name], low.max(axes, keepdims=True), high.min(axes, keepdims=True))

    def finished(self) -> dict[Tensor, Array]:
        arrays = {}
        for tensor, array in self._arrays.items():
            arrays[tensor] = (
                self.given[tensor] if tensor in self.given else values.held(self.random, tensor.dtype, array)
            )
            if tensor.data and tensor not in self.given:
                tensor.data = Packed(tensor.dtype, array.size, packed(tensor.dtype, arrays[tensor]))
        return arrays


def _working(array: Array, dtype: str) -> Array:
    return array.astype(np.int64) if dtype == "bool" or is_integer(dtype) else np.array(real_values(array))
