"""Maps a subgraph, operator by operator, and turns each refusal into a finding."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Finding, Location
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import CARRIERS, carried_shape, constant_of, refusal_of_type
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.refusals import Invalid, NotMapped, Refusal
from tosa_validator.mapping.variables import Variables

MapOperator = Callable[["Walk", tflite.Operator], None]
Plan = dict[tflite.Operator, MapOperator]


class ModelContext:
    """What the walks over one model's subgraphs share.

    `broken` operators break TFLite's rules and are passed over. `map_operator` maps one of the others, and may walk
    the subgraphs that it calls. `plan_sections` gives other ways to map those of a subgraph that belong together.
    """

    def __init__(
        self,
        model: tflite.Model,
        g: Builder,
        broken: Container[tflite.Operator],
        map_operator: MapOperator,
        plan_sections: Callable[[Walk], Plan] = lambda _: {},
    ) -> None:
        self.model = model
        self.g = g
        self.broken = broken
        self.map_operator = map_operator
        self.plan_sections = plan_sections
        self.shapes_are_stored = True
        # Results with open dimensions whose stored shape is only a placeholder, with the shape that they have.
        self.resized: dict[tflite.Tensor, tuple[int, ...]] = {}
        # Whether TFLite Micro has a kernel for every operator, once that has been asked.
        self.suits_micro: bool | None = None
        self.stack: list[int] = []
        self.mapped: list[tflite.Operator] = []
        # What operators with no mapping read. No node reads it for them, but it must still be computed.
        self.read_elsewhere: set[Tensor] = set()
        self._variables: Variables | None = None

    @property
    def variables(self) -> Variables:
        """The model's variables, which are looked for only when an operator needs them."""
        if self._variables is None:
            self._variables = Variables(self.model, self.g)
        return self._variables

    @property
    def has_state(self) -> bool:
        return bool(self._variables and self._variables.declared)


class Walk:
    """One pass over a subgraph, whose nodes go into the region that has the inputs `region_inputs`.

    A tensor is `unsure` if its shape rests on a stand-in or on an unknown dimension.
    """

    def __init__(self, context: ModelContext, subgraph: tflite.Subgraph, region_inputs: list[Tensor]) -> None:
        self.context = context
        self.g = context.g
        self.subgraph = subgraph
        self.region_inputs = region_inputs
        self.operands: dict[tflite.Tensor, Operand] = {}
        self.unmapped: set[tflite.Tensor] = set()
        self.unsure: set[tflite.Tensor] = set()
        self.mapping_unsure = False
        # The most steps by which a device's close forms can leave each tensor off.
        self.errors: dict[tflite.Tensor, int] = {}

    def bind(self, tensor: tflite.Tensor, value: Tensor) -> None:
        self.operands[tensor] = Operand(tensor, value)

    def run(self) -> None:
        stack = self.context.stack
        if self.subgraph.index in stack:
            raise Invalid(f"subgraph {self.subgraph.index} calls itself", "Convert the model again.")
        if len(stack) >= limits.MAX_CALL_DEPTH:
            raise UnreadableError(f"subgraphs call each other more than {limits.MAX_CALL_DEPTH} deep, the limit")
        stack.append(self.subgraph.index)
        caller = self.g.origin
        self.g.spend(1 + len(self.subgraph.operators))
        plan = self.context.plan_sections(self)
        for operator in self.subgraph.operators:
            self._visit(operator, plan.get(operator, self.context.map_operator))
        self.g.origin = caller
        stack.pop()

    def _visit(self, operator: tflite.Operator, map_operator: MapOperator) -> None:
        g = self.g
        g.origin = operator.location
        self.mapping_unsure = bool(self.unsure) and not self.unsure.isdisjoint(operator.inputs)
        nodes, before = g.nodes, len(g.nodes)
        try:
            if operator not in self.context.broken:
                map_operator(self, operator)
                self.context.mapped.append(operator)
                return
        except Refusal as refusal:
            g.nodes = nodes
            del nodes[before:]
            g.findings.append(finding_of(refusal, operator.location, self.mapping_unsure))
        self.context.read_elsewhere.update(self.operands[x].value for x in operator.inputs if x in self.operands)
        self.unmapped.update(operator.outputs)
        self.unsure.update(operator.outputs)

    def bind_result(self, tensor: tflite.Tensor, value: Tensor) -> None:
        if value.dtype != CARRIERS[tensor.type] and (tensor.type, value.dtype) != ("INT64", "i32"):
            raise Invalid(f"its result is {tensor.type.lower()}, but its operands give {value.dtype}")
        operand = Operand(tensor, value)
        if tensor.is_variable:
            self.update(tensor, value)
        else:
            self.operands[tensor] = operand
        if not value.name:
            value.name = tensor.name
        if tensor.signature and operand.shape != tensor.shape and not self.mapping_unsure:
            self.context.resized[tensor] = operand.shape
        if operand.shape != tensor.shape and self.states_shape(tensor):
            detail = (
                f"the file gives its result the shape {list(tensor.shape)}, "
                f"but its operands give {list(operand.shape)}, which is what was checked"
            )
            self.g.findings.append(rules.STORED_SHAPE.finding(self.g.origin, detail))

    def states_shape(self, tensor: tflite.Tensor) -> bool:
        """Whether the file fixes this result's shape, for the inputs that are being checked."""
        # An empty shape may also mean that the converter did not know the rank.
        stated = bool(tensor.shape) and tensor.signature is None
        return stated and self.context.shapes_are_stored and not self.mapping_unsure

    def operand(self, tensor: tflite.Tensor) -> Operand:
        """What a tensor holds at this point of the walk."""
        if tensor in self.operands:
            return self.operands[tensor]
        if tensor.type not in CARRIERS:
            raise refusal_of_type(tensor)
        if tensor in self.unmapped or tensor.external is not None:
            return self._stand_in(tensor)
        if tensor.type == "RESOURCE":
            raise NotMapped("a resource that does not come from VAR_HANDLE")
        if tensor.is_variable:
            return Operand(tensor, self.context.variables.read(tensor, tensor))
        if tensor.data is None and 0 not in tensor.shape:
            raise Invalid(f"tensor {tensor.index} is read, but nothing has written it", "Convert the model again.")
        return Operand(tensor, constant_of(tensor))

    def _stand_in(self, tensor: tflite.Tensor) -> Operand:
        """An input of the region, in the stored shape, so that the operators that follow can still be checked."""
        dtype = "i32" if tensor.type == "INT64" else CARRIERS[tensor.type]
        value = Tensor(dtype, carried_shape(tensor, tuple(max(size, 1) for size in tensor.shape)), name=tensor.name)
        if tensor.type != "RESOURCE":
            self.region_inputs.append(value)
        self.bind(tensor, value)
        return self.operands[tensor]

    def update(self, tensor: tflite.Tensor, value: Tensor) -> None:
        """Give a tensor a new value. That of a variable tensor outlasts the invocation, unless it is an input."""
        if tensor.is_variable and tensor not in self.operands and tensor.type != "RESOURCE":
            self.context.variables.write(tensor, tensor, value)
        else:
            self.bind(tensor, value)

    def inline(self, index: int, arguments: Sequence[Tensor]) -> list[Tensor]:
        """Map another subgraph into the current region, and give its results."""
        subgraphs = self.context.model.subgraphs
        if not 0 <= index < len(subgraphs):
            raise Invalid(f"it calls subgraph {index}, and the model has {len(subgraphs)}")
        callee = Walk(self.context, subgraphs[index], self.region_inputs)
        parameters = callee.subgraph.inputs
        if len(parameters) != len(arguments):
            raise Invalid(f"it gives {len(arguments)} operands to subgraph {index}, which takes {len(parameters)}")
        for tensor, argument in zip(parameters, arguments, strict=True):
            if argument.dtype != CARRIERS.get(tensor.type) and (tensor.type, argument.dtype) != ("INT64", "i32"):
                raise Invalid(f"it gives {argument.dtype} to subgraph {index}, which takes {tensor.type.lower()}")
            callee.bind(tensor, argument)
        if self.mapping_unsure:
            callee.unsure.update(parameters)
        callee.run()
        self.mapping_unsure |= not callee.unsure.isdisjoint(callee.subgraph.outputs)
        return [callee.operand(tensor).value for tensor in callee.subgraph.outputs]


def own_outputs(g: Builder, values: Sequence[Tensor]) -> list[Tensor]:
    """Make each output of the current region a tensor of its own, which one of its nodes produces."""
    unowned = set(values)
    for node in reversed(g.nodes):
        unowned.difference_update(node.outputs)
        if not unowned:
            break
    outputs = []
    for value in values:
        outputs.append(g.op("IDENTITY", (value,), value.dtype, value.shape) if value in unowned else value)
        unowned.add(value)
    return outputs


def finding_of(refusal: Refusal, location: Location, unsure: bool) -> Finding:
    if unsure and refusal.depends_on_shapes:
        return rules.NOT_CHECKED.finding(location, "it cannot be checked until the shapes of its operands are known")
    return refusal.fault.at(location)
