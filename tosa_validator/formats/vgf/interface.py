"""A graph's inputs and outputs, held against its type and against the resources that a .vgf binds to them."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_rules.language import show
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Rule
from tosa_validator.formats.vgf import rules
from tosa_validator.formats.vgf.definitions import Array, Definitions, GraphType, TensorType
from tosa_validator.formats.vgf.read_constants import tensor_of
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Tensor

# The index of an input or an output, and if that is an array of tensors, the index within it.
_Place = tuple[int, ...]


class Interface:
    def __init__(self, kind: GraphType, ids: Definitions, findings: list[Finding], scope: int) -> None:
        ids.spend(16 * (len(kind.inputs) + len(kind.outputs)))
        self._type = kind
        self._findings = findings
        self._scope = scope
        self._inputs: dict[_Place, Tensor] = {}
        self._outputs: dict[_Place, Tensor] = {}

    def read(self, place: _Place, tensor: Tensor) -> Tensor:
        self._add("input", self._type.inputs, self._inputs, place, tensor)
        return tensor

    def set(self, place: _Place, tensor: Tensor) -> None:
        self._add("output", self._type.outputs, self._outputs, place, tensor)

    def finish(self) -> tuple[list[Tensor], list[Tensor]]:
        """The inputs, with those that the graph never reads, and the outputs."""
        for index, kind in enumerate(self._type.inputs):
            if isinstance(kind, TensorType):
                self._inputs.setdefault((index,), tensor_of(kind, f"input {index}"))
        are_set = {place[0] for place in self._outputs}
        if unset := [index for index in range(len(self._type.outputs)) if index not in are_set]:
            self._report(rules.INTERFACE, None, f"the graph never sets output {unset[0]}")
        inputs, outputs = ([each[place] for place in sorted(each)] for each in (self._inputs, self._outputs))
        return inputs, outputs

    def connect(self, connections: Sequence[tuple[str, tuple[int, ...] | None]]) -> None:
        """Takes the name and the resource's shape, where there are such, of each input and then each output.

        A type has all of its dimensions or none, so the resource is what says which of them are open.
        """
        count = len(self._type.inputs)
        if len(connections) != count + len(self._type.outputs):
            wanted = count + len(self._type.outputs)
            detail = f"the entry point has {len(connections)} variables for {wanted} inputs and outputs"
            self._report(rules.INTERFACE, None, detail)
            return
        for index, (name, shape) in enumerate(connections):
            is_input = index < count
            tensor = self._inputs.get((index,)) if is_input else self._outputs.get((index - count,))
            if tensor is None:
                continue
            if is_input and name:
                tensor.name = name
            if shape is None:
                continue
            if tensor.ranked and not _agree(tensor.shape, shape):
                detail = f'"{name or tensor.name}" is {show(tensor.shape)}, and its resource is {show(shape)}'
                self._report(rules.RESOURCE, tensor, detail)
            else:
                own = tensor.shape if tensor.ranked else shape
                tensor.shape, tensor.ranked = tuple(map(max, own, shape)), True

    def _add(
        self, role: str, types: Sequence[TensorType | Array], known: dict[_Place, Tensor], place: _Place, tensor: Tensor
    ) -> None:
        label = f"{role} {', '.join(map(str, place[:3]))}"
        declared = _declared(types, place)
        if declared is None:
            self._report(rules.INTERFACE, tensor, f"the type of the graph has no tensor as {label}")
        elif place in known:
            self._report(rules.INTERFACE, tensor, f"the graph names {label} twice")
        elif (declared.element.dtype, declared.shape) != (tensor.dtype, tensor.shape if tensor.ranked else None):
            self._report(rules.INTERFACE, tensor, f"{label} has another type than the graph declares for it")
        # One that is at fault is kept too, so that its users are not said to read what nothing defines.
        known[(*place, len(known)) if place in known else place] = tensor

    def _report(self, rule: Rule, tensor: Tensor | None, detail: str) -> None:
        self._findings.append(rule.finding(Location(tensor=tensor.name if tensor else None, scope=self._scope), detail))


def _declared(types: Sequence[TensorType | Array], place: _Place) -> TensorType | None:
    kind: object = types[place[0]] if place[0] < len(types) else None
    if isinstance(kind, Array) and len(place) == 2 and (kind.length is None or place[1] < kind.length):
        kind, place = kind.element, place[1:]
    return kind if isinstance(kind, TensorType) and len(place) == 1 else None


def _agree(shape: tuple[int, ...], resource: tuple[int, ...]) -> bool:
    pairs = zip(shape, resource, strict=False)
    return len(shape) == len(resource) and all(
        one == other or UNKNOWN_DIMENSION in (one, other) for one, other in pairs
    )
