"""Decides whether a node can be replaced by a constant. Its values are computed later, if ever."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from tosa_validator.core import limits
from tosa_validator.graph.constants import Bounded, Constant, Counting, Splat
from tosa_validator.graph.evaluation_budget import UNPACKED_VALUE, charge
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.graph.packing import NUMPY_TYPES, integer_range

FOLDABLE_OPERATORS = frozenset({
    "ABS", "ADD", "BITWISE_AND", "BITWISE_NOT", "BITWISE_OR", "BITWISE_XOR", "CAST", "CEIL", "CLAMP", "CONCAT",
    "EQUAL", "FLOOR", "GATHER", "GREATER", "GREATER_EQUAL", "INTDIV", "LOGICAL_AND", "LOGICAL_NOT", "LOGICAL_OR",
    "LOGICAL_XOR", "MAXIMUM", "MINIMUM", "MUL", "NEGATE", "PAD", "RECIPROCAL", "REDUCE_ALL", "REDUCE_ANY",
    "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PRODUCT", "REDUCE_SUM", "REVERSE", "SELECT", "SLICE", "SUB", "TILE",
    "TRANSPOSE",
})  # fmt: skip
# Small results are kept. Weights are not, so that exporting holds one of them at a time.
_KEPT_ELEMENTS = 4096
# How many nodes one evaluation may take. It bounds both the recursion and the repeats of what is not kept.
_MAX_STEPS = 64


class Folded(Constant):
    __slots__ = ("op", "inputs", "shape", "attributes", "steps", "_kept")

    def __init__(
        self, op: str, inputs: Sequence[Tensor], dtype: str, shape: tuple[int, ...], attributes: dict[str, Any]
    ) -> None:
        self.dtype = dtype
        self.count = prod(shape)
        self.op = op
        self.inputs = inputs
        self.shape = shape
        self.attributes = attributes
        self.steps: int = 1 + sum(tensor.data.steps for tensor in inputs if isinstance(tensor.data, Folded))
        self._kept: Any = None

    def array(self) -> Any:
        """The values, as a flat numpy array."""
        if self._kept is not None:
            return self._kept
        from tosa_validator.mapping.building.constant_results import folded_values  # It imports numpy.

        charge(max(self.size, *(tensor.data.size for tensor in self.inputs if tensor.data)))
        result = folded_values(Node(self.op, self.inputs, [Tensor(self.dtype, self.shape)], self.attributes))
        if self.count <= _KEPT_ELEMENTS:
            self._kept, self.steps = result, 0
        return result

    def values(self) -> Sequence[Any]:
        charge(UNPACKED_VALUE * self.count)
        values: list[Any] = self.array().tolist()
        return values

    def raw(self) -> memoryview:
        return memoryview(self.array().view("u1"))

    def bounds(self) -> tuple[Any, Any]:
        array = self.array()
        return array.min().item(), array.max().item()


def fold(
    op: str, inputs: Sequence[Tensor], dtype: str, shape: tuple[int, ...], attributes: dict[str, Any]
) -> Constant | None:
    if op not in FOLDABLE_OPERATORS or dtype not in NUMPY_TYPES or attributes.get("nan_mode") == "IGNORE":
        return None
    constants = [tensor.data for tensor in inputs if tensor.data is not None and tensor.data.known]
    if len(constants) < len(inputs) or any(constant.dtype not in NUMPY_TYPES for constant in constants):
        return None
    # Weights of any size may be rearranged, but nothing may grow large.
    weights = [constant.count for constant in constants if not isinstance(constant, Bounded | Counting | Splat)]
    if prod(shape) > max([limits.MAX_FOLDED_ELEMENTS, *weights]):
        return None
    if not _is_defined(op, inputs, constants):
        return None
    folded = Folded(op, inputs, dtype, shape, attributes)
    if folded.steps > _MAX_STEPS:
        if folded.count > _KEPT_ELEMENTS:
            return None
        folded.array()
    return folded


def holds_least_integer(data: Constant) -> bool:
    """Whether a constant has the one value of its type that cannot be negated."""
    return data.known and data.count > 0 and data.bounds()[0] == integer_range(data.dtype)[0]


def _is_defined(op: str, inputs: Sequence[Tensor], constants: list[Constant]) -> bool:
    """Whether folding is certain to hide no broken rule, such as a division by zero."""
    if op == "INTDIV":
        if constants[1].count > limits.MAX_FOLDED_ELEMENTS:
            return False
        divisors = constants[1].values()
        return 0 not in divisors and not (-1 in divisors and holds_least_integer(constants[0]))
    if op == "NEGATE" and constants[0].dtype in ("i32", "i64"):
        return not holds_least_integer(constants[0])
    if op == "GATHER" and constants[1].count:
        low, high = constants[1].bounds()
        return bool(low >= 0 and high < inputs[0].shape[1])
    if op == "MUL":
        return constants[2].bounds() == (0, 0)
    return not op.startswith("REDUCE") or constants[0].count > 0
