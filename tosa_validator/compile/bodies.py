"""Divides a subgraph into bodies, which are exported for the NPU, and the operators that stay on the CPU."""

from collections.abc import Container, Hashable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace

from tosa_validator.check.checked_part import check_part
from tosa_validator.check.exporting import stated_graph
from tosa_validator.check.options import Options
from tosa_validator.compile.failures import NotCompiled
from tosa_validator.core.errors import OutputError
from tosa_validator.devices.device import Device
from tosa_validator.formats.registry import graph_bytes
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor, callees


@dataclass(frozen=True)
class Body:
    """Operators that run on the NPU in one go.

    Vela may overwrite an input, so one that is needed afterwards is among the `outputs` too, as a copy.
    """

    operators: tuple[Operator, ...]
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]


@dataclass(frozen=True)
class Export:
    """A body as a .tosa file, which takes and gives the variable tensors in `state` after the body's own."""

    data: bytes
    body: Body
    state: Sequence[Tensor]


def input_name(tensor: Tensor) -> str:
    return f"{tensor.name}in"


def output_name(tensor: Tensor) -> str:
    return f"{tensor.name}out"


def divide(subgraph: Subgraph, on_cpu: Container[Operator]) -> list[Operator | Body]:
    """Orders the operators so that those for the NPU form as few bodies as can be."""
    needs, done = _dependencies(subgraph), set[Operator]()
    stages: list[tuple[bool, list[Operator]]] = []
    pending, is_cpu = list(subgraph.operators), True
    while pending:
        stages.append((is_cpu, []))
        for op in pending:
            if (op in on_cpu) == is_cpu and done.issuperset(needs[op]):
                done.add(op)
                stages[-1][1].append(op)
        pending, is_cpu = [op for op in pending if op not in done], not is_cpu
    steps: list[Operator | Body] = []
    needed_later: set[Tensor] = set(subgraph.outputs)
    for is_cpu, operators in reversed(stages):
        if is_cpu:
            steps += reversed(operators)
        elif body := _body(operators, needed_later):
            steps.append(body)
        needed_later.update(x for op in operators for x in op.inputs if x)
    return steps[::-1]


def _body(operators: Sequence[Operator], needed_later: Container[Tensor]) -> Body | None:
    """Returns None for operators whose results nothing needs."""
    results = dict.fromkeys(x for op in operators for x in op.outputs)
    read = dict.fromkeys(x for op in operators for x in op.inputs if x and x.data is None and not x.is_variable)
    inputs = tuple(x for x in read if x not in results)
    if not any(x in needed_later for x in results):
        return None
    return Body(tuple(operators), inputs, tuple(x for x in (*results, *inputs) if x in needed_later))


def _dependencies(subgraph: Subgraph) -> dict[Operator, list[Operator]]:
    """Returns what must run before each operator: the writers of its operands, and the last to touch its state."""
    handles = {op.outputs[0]: op.options["shared_name"] for op in subgraph.operators if op.type == "VAR_HANDLE"}
    everything = {*handles.values(), None}

    def state_of(op: Operator) -> Iterator[Hashable]:
        if any(callees(op)):
            yield from everything
        for x in filter(None, op.inputs):
            if x.type == "RESOURCE" or x.is_variable:
                yield x if x.is_variable else handles.get(x)

    last: dict[Hashable, Operator] = {}
    needs = {}
    for op in subgraph.operators:
        state = list(state_of(op))
        needs[op] = [last[each] for each in (*filter(None, op.inputs), *state) if each in last]
        last.update(dict.fromkeys((*op.outputs, *state), op))
    return needs


def export(body: Body, model: Model, device: Device, options: Options) -> Export | dict[Operator, str]:
    """Exports a body of a model whose tensors are labelled, or says why some of its operators do not fit."""
    shapes = {x.name: x.shape for x in body.inputs if x.signature}
    part = check_part(_model_of(body, model), device, replace(options, input_shapes=shapes))
    errors = [each for each in part.findings if each.severity == "error"]
    # What follows an operator that does not fit may be undecided only for that reason.
    errors = [each for each in errors if each.kind != "undecided"] or errors
    places = ((each.location.index, each.detail) for each in reversed(errors) if each.location)
    if unfit := {body.operators[at]: _reason(body.operators[at], detail) for at, detail in places if at is not None}:
        return unfit
    if errors:
        raise NotCompiled(errors[0].detail)
    variables = {x.name: x for op in body.operators for x in op.inputs if x and x.is_variable}
    state, region = [variables[each.name] for each in part.state], part.graph.entries[0]
    for value, tensor in zip(region.inputs, [*body.inputs, *state], strict=True):
        value.name = input_name(tensor)
    for value, tensor in zip(region.outputs, [*body.outputs, *state], strict=True):
        value.name = output_name(tensor)
    try:
        return Export(graph_bytes(stated_graph(part, target_given=True)), body, state)
    except OutputError as error:
        raise NotCompiled(f"it cannot be written for Vela: {error}") from None


def _reason(op: Operator, detail: str) -> str:
    """A finding about floats speaks of TOSA's operators and profiles, where the cause is simpler."""
    is_float = any(x.type.startswith(("FLOAT", "COMPLEX")) for x in (*op.inputs, *op.outputs) if x)
    return "the NPU has no floating point" if is_float and op.custom_code is None else detail


def _model_of(body: Body, model: Model) -> Model:
    """Returns a model of the body alone, whose tensors and operators are copies with numbers of their own."""
    operands = (x for op in body.operators for x in (*op.inputs, *op.outputs, *op.intermediates) if x)
    tensors = {x: copy(x) for x in operands}
    for index, tensor in enumerate(tensors.values()):
        tensor.index = index
    subgraph, operators = Subgraph(), [copy(op) for op in body.operators]
    for index, op in enumerate(operators):
        op.location = replace(op.location, index=index, scope=0)
        op.inputs = [x and tensors[x] for x in op.inputs]
        op.outputs, op.intermediates = ([tensors[x] for x in each] for each in (op.outputs, op.intermediates))
    subgraph.index, subgraph.name, subgraph.operators, subgraph.tensors = 0, "main", operators, list(tensors.values())
    subgraph.inputs, subgraph.outputs = ([tensors[x] for x in each] for each in (body.inputs, body.outputs))
    alone = copy(model)
    alone.subgraphs, alone.signatures, alone.metadata, alone.quirks = [subgraph], (), (), ()
    alone.operator_codes = list(dict.fromkeys((op.type, op.version) for op in operators))
    return alone
