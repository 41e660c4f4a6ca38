"""Runs a graph, or one node. Either must be legal: `check` says whether it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np

from tosa_validator.core.errors import RunError
from tosa_validator.core.rules import FaultError
from tosa_validator.graph.constants import Splat
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor, signature_of
from tosa_validator.graph.traversal import location_of, regions_within
from tosa_validator.interpreter.arrays import DTYPES, Array, constant_array, converted
from tosa_validator.interpreter.binding import BoundNode
from tosa_validator.interpreter.errors import LimitError, UnpredictableError
from tosa_validator.interpreter.limits import Limits, check_time, timed
from tosa_validator.interpreter.variables import Variables

# It is called after each node with the node, its inputs and its outputs, which it must not change.
Observer: TypeAlias = Callable[[Node, Sequence[Array], Sequence[Array]], None]

# An operator's working space is reckoned at two 64-bit copies of each element that it takes or gives.
_WORKING_BYTES = 16


class _Step(NamedTuple):
    """A node in its region. `last_read` are the tensors that nothing needs after it."""

    bound: BoundNode
    working_bytes: int
    last_read: list[Tensor]


class Interpreter:
    """Runs a graph's entry points, and keeps its `variables` from one call to the next.

    Arrays have the types that `arrays.DTYPES` gives. If it is `precise`, every float is a float64 and is never rounded.
    """

    def __init__(self, graph: Graph, limits: Limits | None = None, *, precise: bool = False) -> None:
        self.graph = graph
        self.limits = limits or Limits()
        self.precise = precise
        self.variables = Variables()
        self._declarations = Region("", [], graph.variables, [])
        self._scopes = {region: scope for scope, region in enumerate(regions_within(graph.entries))}
        self._steps: dict[Region, list[_Step]] = {}
        self._constants: dict[Tensor, Array] = {}
        self._observe: Observer | None = None
        self._held_bytes = 0

    def run(self, inputs: Sequence[Array], entry: Region | None = None, observe: Observer | None = None) -> list[Array]:
        """Calls an entry point, by default the first, with an array of the right type and shape for each input.

        Raises UnpredictableError, LimitError, or RunError for what cannot be run. The variables are then as they were.
        """
        entry = entry or self.graph.entries[0]
        before = dict(self.variables.values)
        self.variables.declared.clear()
        self._observe, self._held_bytes = observe, 0
        try:
            with timed(self.limits.seconds), np.errstate(all="ignore"):
                self.run_region(self._declarations, [])
                pairs = zip(entry.inputs, inputs, strict=True)
                outputs = self.run_region(entry, [converted(array, x.dtype, self.precise) for x, array in pairs])
                self._reserve(sum(array.nbytes for array in outputs), "the graph's outputs")
                return [np.array(array, order="C") for array in outputs]
        except MemoryError:
            self.variables.values = before
            raise LimitError("it needs more memory than this process can have") from None
        except RunError:
            self.variables.values = before
            raise

    def hold(self, size: int) -> None:
        """Counts bytes that an observer keeps against the present call's limit."""
        self._held_bytes += size

    def constant(self, tensor: Tensor) -> Array:
        """Returns a constant's values, which are worked out once."""
        if tensor not in self._constants:
            if not isinstance(tensor.data, Splat) or self.precise:
                self._reserve(prod(tensor.shape) * DTYPES[tensor.dtype].itemsize, f"the constant {tensor.name!r}")
            array = constant_array(tensor)
            self._constants[tensor] = converted(array, tensor.dtype, True) if self.precise else array
        return self._constants[tensor]

    def run_region(self, region: Region, inputs: Sequence[Array]) -> list[Array]:
        """Runs a region within the present call, as a control-flow operator does."""
        check_time()
        values = dict(zip(region.inputs, inputs, strict=True))
        sizes: dict[Tensor, int] = {}
        for index, (bound, working_bytes, last_read) in enumerate(self._steps_of(region)):
            node = bound.node
            check_time()
            self._reserve(working_bytes, node)
            operands = [values[x] if x in values else self.constant(x) for x in node.inputs]
            try:
                results = bound.results(bound.function(*bound.arguments(operands)))
            except FaultError as error:
                location = node.origin or location_of(node, index, self._scopes.get(region, 0))
                raise UnpredictableError(error.fault.at(location, f"in {signature_of(node)},")) from None
            if self._observe:
                self._observe(node, operands, results)
            values.update(zip(node.outputs, results, strict=True))
            for tensor in node.outputs if working_bytes else ():
                sizes[tensor] = values[tensor].nbytes
                self._held_bytes += sizes[tensor]
            for tensor in last_read:
                values.pop(tensor, None)
                self._held_bytes -= sizes.pop(tensor, 0)
            del operands, results
        self._held_bytes -= sum(sizes.values())
        return [values[x] if x in values else self.constant(x) for x in region.outputs]

    def _reserve(self, size: int, needer: Node | str) -> None:
        if self._held_bytes + size > self.limits.memory:
            name = signature_of(needer) if isinstance(needer, Node) else needer
            needed, allowed = (f"{each / 2**20:,.1f} MiB" for each in (self._held_bytes + size, self.limits.memory))
            raise LimitError(f"it needs {needed} for {name}, which is past the memory limit of {allowed}")

    def _steps_of(self, region: Region) -> list[_Step]:
        if region not in self._steps:
            needed, steps = set(region.outputs), []
            for node in reversed(region.nodes):
                tensors = (*node.inputs, *node.outputs)
                last_read = [x for x in tensors if x not in needed]
                needed.update(tensors)
                working_bytes = _WORKING_BYTES * sum(abs(prod(x.shape)) for x in tensors) if node.inputs else 0
                steps.append(_Step(BoundNode(node, self), working_bytes, last_read))
            self._steps[region] = steps[::-1]
        return self._steps[region]


def evaluate(node: Node, inputs: Sequence[Array] | None = None, *, precise: bool = False) -> list[Array]:
    """Computes one node from an array for each of its inputs, or with none, from their constant values."""
    given = [] if inputs is None else list(node.inputs)
    graph = Graph([Region("main", given, [node], list(node.outputs))])
    return Interpreter(graph, precise=precise).run([] if inputs is None else inputs)
