"""Maps a model's entry points, and converts values as they enter and leave the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tosa_rules import Target
from tosa_validator.core import limits
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Location
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor
from tosa_validator.graph.traversal import regions_within
from tosa_validator.mapping.building.abilities import Abilities
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import CARRIERS, SUB_BYTE_BITS, carried_shape, refusal_of_type
from tosa_validator.mapping.device_forms.chains import tabulate_chains
from tosa_validator.mapping.device_forms.padding_fusion import absorb_edges
from tosa_validator.mapping.device_forms.separating import separate
from tosa_validator.mapping.dispatch import map_operator
from tosa_validator.mapping.input_shapes import batch_assumption, given_shapes, unknown_dimensions
from tosa_validator.mapping.passed_state import pass_state
from tosa_validator.mapping.refusals import Refusal
from tosa_validator.mapping.sections.dilations import plan_dilations
from tosa_validator.mapping.sections.float_mapping import plan_float_sections
from tosa_validator.mapping.shared_steps.rescaling import flip_uint8
from tosa_validator.mapping.tflite_checks.whole_model import check_model
from tosa_validator.mapping.walk import ModelContext, Plan, Walk, finding_of, own_outputs


class MappedModel:
    """A model's graph, whose findings are TFLite's own faults and what could not be mapped.

    `operators` are those that were mapped. `resized` has the true shape of each result whose stored one is a
    placeholder. Unless `shapes_are_stored`, that may be only because the user gave other shapes for the inputs.
    `state` has the initial value of each variable that the first entry takes and gives, after the model's own tensors.
    """

    def __init__(self, graph: Graph, assumptions: list[str], context: ModelContext, state: list[Tensor]) -> None:
        self.graph = graph
        self.state = state
        self.assumptions = assumptions
        self.operators = context.mapped
        self.resized = context.resized
        self.shapes_are_stored = context.shapes_are_stored


def map_model(
    model: tflite.Model,
    target: Target,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    rounding: str | None = None,
    signature: str | None = None,
    device: Abilities | None = None,
) -> MappedModel:
    subgraphs = selected_entries(model, signature)
    findings, broken = check_model(model)
    operator_count = sum(len(subgraph.operators) for subgraph in model.subgraphs)
    g = Builder(target, rounding, limits.MAX_EXTRA_NODES + limits.MAX_NODES_PER_OPERATOR * operator_count)
    g.device = device or g.device
    context = ModelContext(model, g, broken, map_operator, plan_sections)
    given = {}
    if input_shapes:
        given = given_shapes(model, subgraphs, input_shapes)
        context.shapes_are_stored = all(tensor.shape == shape for tensor, shape in given.items())
    entries = [_Entry(context, subgraph, given).map() for subgraph in subgraphs]
    entries[0].name = "main"
    variables, state = [], []
    if context.has_state and context.variables.are_passed:
        state, *_ = [pass_state(context, entry) for entry in entries]
    elif context.has_state:
        variables = context.variables.declarations()
    if not g.device.is_plain:
        for region in regions_within(entries):
            tabulate_chains(g, region, context.read_elsewhere)
            if g.device.fast:
                absorb_edges(g, region, context.read_elsewhere)
            separate(g, region)
    # A subgraph that is called twice would say everything twice.
    findings = list(dict.fromkeys(findings + g.findings))
    assumptions = list(dict.fromkeys(g.assumptions))
    return MappedModel(Graph(entries, variables, target.version, findings=findings), assumptions, context, state)


def selected_entries(model: tflite.Model, key: str | None) -> list[tflite.Subgraph]:
    if key is None:
        return list(dict.fromkeys([model.subgraphs[0], *(signature.subgraph for signature in model.signatures)]))
    for signature in model.signatures:
        if signature.key == key:
            return [signature.subgraph]
    known = ", ".join(repr(signature.key) for signature in model.signatures) or "none"
    raise UsageError(f"the model has no signature {key!r}; it has {known}")


class _Entry:
    """Maps one entry point. A conversion of an input or output is attributed to the operator that uses the tensor."""

    def __init__(
        self, context: ModelContext, subgraph: tflite.Subgraph, given: Mapping[tflite.Tensor, tuple[int, ...]]
    ) -> None:
        self.g = context.g
        self.subgraph = subgraph
        self.given = given
        self.region = Region(f"subgraph_{subgraph.index}", [], [], [])
        self.walk = Walk(context, subgraph, self.region.inputs)

    def map(self) -> Region:
        g, subgraph = self.g, self.subgraph
        g.nodes = self.region.nodes
        readers = self._users(subgraph.inputs, writing=False)
        for tensor in subgraph.inputs:
            g.origin = readers.get(tensor) or Location(tensor=tensor.name, scope=subgraph.index)
            try:
                self._enter(tensor)
            except Refusal as refusal:
                self.walk.unmapped.add(tensor)
                self.walk.unsure.add(tensor)
                g.findings.append(finding_of(refusal, g.origin, unsure=False))
        self.walk.run()
        writers = self._users(subgraph.outputs, writing=True)
        leaving = {}
        for position, tensor in enumerate(subgraph.outputs):
            g.origin = writers.get(tensor) or Location(tensor=tensor.name, scope=subgraph.index)
            try:
                if tensor not in self.walk.unmapped:
                    leaving[position] = self._leave(tensor)
            except Refusal as refusal:
                g.findings.append(finding_of(refusal, g.origin, tensor in self.walk.unsure))
        self.region.outputs = own_outputs(g, list(leaving.values()))
        for position, output in zip(leaving, self.region.outputs, strict=True):
            output.name = subgraph.outputs[position].name
        return self.region

    def _users(self, tensors: Sequence[tflite.Tensor], writing: bool) -> dict[tflite.Tensor | None, Location]:
        """The last operator that writes each tensor, or the first that reads it."""
        waiting: set[tflite.Tensor | None] = set(tensors)
        users = {}
        for operator in reversed(self.subgraph.operators) if writing else self.subgraph.operators:
            if not waiting:
                break
            for tensor in waiting.intersection(operator.outputs if writing else operator.inputs):
                users[tensor] = operator.location
                waiting.remove(tensor)
        return users

    def _enter(self, tensor: tflite.Tensor) -> None:
        _check_crosses(tensor)
        shape = carried_shape(tensor, self._shape_of_input(tensor))
        value = Tensor(CARRIERS[tensor.type], shape, name=tensor.name)
        self.region.inputs.append(value)
        self.walk.bind(tensor, flip_uint8(self.g, value, entering=True) if tensor.type == "UINT8" else value)

    def _shape_of_input(self, tensor: tflite.Tensor) -> tuple[int, ...]:
        if tensor in self.given or tensor.signature is None:
            return self.given.get(tensor, tensor.shape)
        if assumption := batch_assumption(tensor):
            self.g.assumptions.append(assumption)
        if unknown := unknown_dimensions(tensor, Location(tensor=tensor.name, scope=self.subgraph.index)):
            self.g.findings.append(unknown)
            self.walk.unsure.add(tensor)
            return tuple(max(size, 1) for size in tensor.shape)
        return tensor.shape

    def _leave(self, tensor: tflite.Tensor) -> Tensor:
        _check_crosses(tensor)
        value = self.walk.operand(tensor).value
        if tensor.type == "UINT8":
            return flip_uint8(self.g, value, entering=False)
        return self.g.cast(value, CARRIERS[tensor.type])


def _check_crosses(tensor: tflite.Tensor) -> None:
    """Refuse a type that cannot be an input or an output of the graph."""
    if tensor.type not in CARRIERS or tensor.type == "RESOURCE" or tensor.type in SUB_BYTE_BITS:
        raise refusal_of_type(tensor)


def plan_sections(walk: Walk) -> Plan:
    """The operators of a subgraph that are mapped together, each with the function that replaces its mapping."""
    plan: Plan = {}
    types = [operator.type for operator in walk.subgraph.operators]
    if _in_order(types, "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND"):
        plan |= plan_dilations(walk)
    if _in_order(types, "DEQUANTIZE", "QUANTIZE") and _has_tables(walk.g):
        plan |= plan_float_sections(walk)
    return plan


def _has_tables(g: Builder) -> bool:
    trial = Node("TABLE", (Tensor("i8", (1,)), g.full("i8", (256,), 0)), (Tensor("i8", (1,)),))
    return g.target.offers("TABLE", "i8") and g.device.takes([trial])


def _in_order(types: list[str], first: str, later: str) -> bool:
    return first in types and later in types[types.index(first) :]
