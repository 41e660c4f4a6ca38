"""The base of the builder: it adds nodes, makes constants, and folds nodes whose operands are all constant."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from math import copysign, inf, prod
from typing import Any

from tosa_rules import Target
from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Rule
from tosa_validator.graph.constants import Computed, Listed, Splat
from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.graph.packing import integer_range
from tosa_validator.mapping.building.abilities import Abilities
from tosa_validator.mapping.building.folding import fold
from tosa_validator.mapping.refusals import Invalid

_LARGEST_FLOAT32 = 2.0**128 - 2.0**104
# The least magnitude that rounds to infinity.
_FLOAT_OVERFLOW = {"fp32": 2.0**128 - 2.0**103, "fp16": 65520.0}
# Checking these reads every value of their constants, and a small model could name a long constant many times.
_SCANNED = frozenset(("INTDIV", "POW"))
# Other work counts against the budget of nodes too. One node costs about as much as so many of each of these.
VALUES_PER_NODE = 32  # Values worked on in Python.
OPERATORS_PER_NODE = 256  # TFLite operators looked at in a search.
_SCANNED_PER_NODE = 64  # Values or nodes that are only compared or copied.


def as_float32(value: float) -> float:
    """Round as a kernel that computes in `float` does."""
    rounded: float = struct.unpack("<f", struct.pack("<f", _saturated("fp32", value)))[0]
    return rounded


def finite_range(dtype: str) -> tuple[float, float]:
    """The least and greatest finite values, from which a kernel starts its search for a maximum or a minimum."""
    return integer_range(dtype) if dtype[0] == "i" else (-_LARGEST_FLOAT32, _LARGEST_FLOAT32)


def _saturated(dtype: str, value: float) -> float:
    return copysign(inf, value) if abs(value) >= _FLOAT_OVERFLOW.get(dtype, inf) else value


class Emitter:
    """Adds nodes to `nodes`, the region being built, on behalf of the TFLite operator at `origin`.

    `limits` are those of the strictest level whatever the target, so that a graph fits it if it can.
    """

    def __init__(self, target: Target, rounding: str | None, node_budget: int) -> None:
        self.target = target
        self.limits = target.tightest_limits
        self.max_rank = self.limits["MAX_RANK"]
        self.rounding = rounding
        self.rounds_twice = rounding == "double" or (rounding is None and target.has("EXT-DOUBLEROUND"))
        self.device = Abilities()
        self.nodes: list[Node] = []
        self.origin: Location | None = None
        self.findings: list[Finding] = []
        self.assumptions: list[str] = []
        self._node_budget = self.nodes_left = node_budget
        self._warned: set[tuple[Rule, str]] = set()
        self._scalars: dict[tuple[str, float, int, float], Tensor] = {}
        self._shape_values: dict[tuple[int, ...], Tensor] = {}
        # Tensors above the rank limit that exist only as a way of seeing another tensor.
        self._views: dict[Tensor, Tensor] = {}

    def op(self, name: str, inputs: Sequence[Tensor], dtype: str, shape: tuple[int, ...], **attributes: Any) -> Tensor:
        """Add a node with one result, or fold it."""
        if name in _SCANNED:
            scanned = sum(x.data.count for x in inputs if x.data is not None and not isinstance(x.data, Splat))
            self.spend(scanned // _SCANNED_PER_NODE)
        if inputs and inputs[0].data is not None:
            folded = fold(name, inputs, dtype, shape, attributes)
            if folded is not None:
                return Tensor(dtype, shape, folded)
        result = Tensor(dtype, shape)
        self.emit(name, inputs, (result,), attributes)
        return result

    def emit(self, name: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor], attributes: dict[str, Any]) -> None:
        """Add a node as it is."""
        self.spend(1)
        if self._views:
            inputs = [self._materialized(tensor) for tensor in inputs]
        self.nodes.append(Node(name, inputs, outputs, attributes, self.origin))

    def attempt(self, form: Callable[[], Tensor | None]) -> Tensor | None:
        """Build a form, and keep it if the device takes its nodes. A form that does not apply gives None."""
        before = len(self.nodes)
        result = form()
        if result is None or not self.device.takes(self.nodes[before:]):
            del self.nodes[before:]
            return None
        return result

    def first_taken(self, forms: Iterable[Callable[[], Tensor | None]]) -> Tensor | None:
        return next(filter(None, map(self.attempt, forms)), None)

    def either(self, usual: Callable[[], Tensor], other: Callable[[], Tensor | None], cheaper: bool = False) -> Tensor:
        """The usual form, unless the device takes only the other, or is fast and the other is `cheaper`."""
        if self.device.is_plain:
            return usual()
        return self.first_taken((other, usual) if cheaper and self.device.fast else (usual, other)) or usual()

    def withdraw(self, nodes: set[Node]) -> None:
        """Remove recently added nodes whose results nothing will read."""
        first, left = len(self.nodes), len(nodes)
        while left:
            first -= 1
            left -= self.nodes[first] in nodes
        self.spend((len(self.nodes) - first) // _SCANNED_PER_NODE)
        self.nodes[first:] = [node for node in self.nodes[first:] if node not in nodes]

    def spend(self, nodes: int) -> None:
        """Count work against the budget, so that a small model cannot ask for a vast graph."""
        self.nodes_left -= nodes
        if self.nodes_left < 0:
            raise UnreadableError(f"the model expands to more than {self._node_budget:,} TOSA operators, its limit")

    def _materialized(self, tensor: Tensor) -> Tensor:
        base = self._views.get(tensor)
        if base is None:
            return tensor
        result = Tensor(tensor.dtype, tensor.shape)
        self.nodes.append(Node("RESHAPE", (base, self.shape_value(tensor.shape)), (result,), {}, self.origin))
        return result

    def warn(self, rule: Rule, detail: str, hint: str | None = None) -> None:
        """Give a warning once for the whole model, at the first operator that earns it."""
        if (rule, detail) not in self._warned:
            self._warned.add((rule, detail))
            self.findings.append(rule.finding(self.origin, detail, hint))

    def const(self, dtype: str, shape: tuple[int, ...], values: Sequence[Any]) -> Tensor:
        return Tensor(dtype, shape, Listed(dtype, values))

    def computed(self, dtype: str, shape: tuple[int, ...], compute: Callable[[], bytes | list[Any]]) -> Tensor:
        """A constant, such as a table, that is worked out only if it is exported or a rule needs it."""
        return Tensor(dtype, shape, Computed(dtype, prod(shape), compute))

    def full(self, dtype: str, shape: tuple[int, ...], value: float) -> Tensor:
        check_shape(shape)
        return Tensor(dtype, shape, Splat(dtype, prod(shape), _saturated(dtype, value)))

    def scalar(self, dtype: str, value: float, rank: int = 1) -> Tensor:
        """One value, in the shape `[1] * rank`."""
        key = dtype, value, rank, type(value) is float and copysign(1, value)  # -0.0 equals 0.0.
        tensor = self._scalars.get(key)
        if tensor is None:
            tensor = self._scalars[key] = Tensor(dtype, (1,) * rank, Listed(dtype, (_saturated(dtype, value),)))
        return tensor

    def shape_value(self, values: Sequence[int]) -> Tensor:
        key = tuple(values)
        tensor = self._shape_values.get(key)
        if tensor is None:
            tensor = self._shape_values[key] = Tensor("shape", (len(key),), Listed("shape", key))
        return tensor


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse a shape that no TFLite tensor can have."""
    if len(shape) > limits.MAX_RANK:
        raise Invalid(f"a result would have rank {len(shape)}, and the limit is {limits.MAX_RANK}")
    if shape and not 0 <= min(shape) <= max(shape) < 1 << 31:
        raise Invalid(f"a result would have the shape {list(shape)}")
