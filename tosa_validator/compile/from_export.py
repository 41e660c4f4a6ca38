"""The route through TOSA: Vela compiles our export of each body, and the results are joined to the rest."""

from collections.abc import Iterator, Sequence

from tosa_validator.check.options import Options
from tosa_validator.compile.bodies import Body, Export, divide, export, input_name, output_name
from tosa_validator.compile.candidate import AT_FAULT, STATE_OPERATORS, Compiled, Recipe
from tosa_validator.compile.failures import Hopeless, NotCompiled
from tosa_validator.compile.labels import label, unlabelled
from tosa_validator.compile.linking import (
    OperatorEntry,
    SubgraphEntry,
    TensorEntry,
    arena_size,
    link,
    read_subgraphs,
)
from tosa_validator.compile.memory_plan import Layout, copying, plan_memory, twin
from tosa_validator.compile.vela import Run
from tosa_validator.core.errors import UnreadableError
from tosa_validator.devices.device import Device
from tosa_validator.formats.ethos_u import NPU_OPERATOR
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, callees
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.graph.evaluation_budget import budgeted

# Each round moves all the operators that are seen not to fit, so few are ever needed.
_MOST_ROUNDS = 32


class FromExport:
    """One candidate of this route. `files` has the export of each body, for Vela to compile.

    The operators that keep state stay as the model has them, so that the application need not pass it.
    """

    suffix = ".tosa"

    def __init__(self, data: bytes, model: Model, recipe: Recipe, device: Device, options: Options) -> None:
        self._data, self._model, self._device, self._options = data, model, device, options
        self._labelled = read_model(data)
        self._left: dict[Operator, str | None] = {}
        self._own: dict[Operator, Operator] = {}
        self._called = {index for each in model.subgraphs for op in each.operators for _, index in callees(op)}
        for subgraph, original in zip(self._labelled.subgraphs, model.subgraphs, strict=True):
            for tensor in subgraph.tensors:
                tensor.name = label(subgraph.index, tensor.index)
            for op, own in zip(subgraph.operators, original.operators, strict=True):
                self._own[op] = own
                if own in recipe.at_fault:
                    self._left[op] = AT_FAULT
                elif op.type in STATE_OPERATORS or any(callees(op)):
                    self._left[op] = None
        try:
            self._steps = [self._divided(each) for each in self._labelled.subgraphs]
        except UnreadableError as error:  # It is past a limit of the mappings, which the other route does not have.
            raise Hopeless(str(error)) from None
        self.files = [step.data for steps in self._steps for step in steps if isinstance(step, Export)]
        if not self.files:
            raise Hopeless("no operator of the model fits the NPU")

    def _divided(self, subgraph: Subgraph) -> list[Operator | Export]:
        """Moves operators to the CPU until every body conforms."""
        exports: dict[Body, Export] = {}
        for _ in range(_MOST_ROUNDS):
            steps = divide(subgraph, self._left)
            bodies = [step for step in steps if isinstance(step, Body)]
            for body in (each for each in bodies if each not in exports):
                with budgeted(len(self._data)):
                    outcome = export(body, self._labelled, self._device, self._options)
                if isinstance(outcome, Export):
                    exports[body] = outcome
                else:
                    self._left.update(outcome)
            if all(body in exports for body in bodies):
                return [exports[step] if isinstance(step, Body) else step for step in steps]
        raise NotCompiled("no division of the model between the NPU and the CPU was found")

    def finish(self, runs: Sequence[Run]) -> Compiled:
        subgraphs, remaining = read_subgraphs(self._data), iter(runs)
        layouts = [_join(each, steps, remaining) for each, steps in zip(subgraphs, self._steps, strict=True)]
        planned: list[SubgraphEntry] = []
        # Entry points share the arena. A subgraph that is called lies above its callers, whose tensors live on.
        for index in sorted(range(len(subgraphs)), key=self._called.__contains__):
            plan_memory(subgraphs[index], layouts[index], arena_size(planned) if index in self._called else 0)
            planned.append(subgraphs[index])
        left = {self._own[op]: reason and unlabelled(reason, self._model) for op, reason in self._left.items()}
        return Compiled(link(self._data, subgraphs), subgraphs, runs, left)


def _join(entry: SubgraphEntry, steps: Sequence[Operator | Export], runs: Iterator[Run]) -> dict[OperatorEntry, Layout]:
    """Puts Vela's operator in place of each body, and returns the layout that each needs in the arena."""
    own, entry.operators = entry.operators, []
    # The latest copy of each tensor that a body has handed on.
    current = {tensor: tensor for tensor in entry.tensors}
    layouts = {}
    for step in steps:
        if isinstance(step, Operator):
            op = own[step.location.index or 0]
            op.inputs = [x and current[x] for x in op.inputs]
            entry.operators.append(op)
            continue
        ends = {input_name(x): current[entry.tensors[x.index]] for x in step.body.inputs}
        for x in step.body.outputs:
            tensor = entry.tensors[x.index]
            ends[output_name(x)] = current[tensor] = twin(tensor) if x in step.body.inputs else tensor
        before, after = [], []
        for x in step.state:
            variable = entry.tensors[x.index]
            ends[input_name(x)], ends[output_name(x)] = twin(variable), twin(variable)
            before.append(copying(variable, ends[input_name(x)]))
            after.append(copying(ends[output_name(x)], variable))
        op, layout = _npu_operator(next(runs), ends, [output_name(x) for x in (*step.body.outputs, *step.state)])
        entry.operators += *before, op, *after
        layouts[op] = layout
    entry.outputs = [current[x] for x in entry.outputs]
    return layouts


def _npu_operator(run: Run, ends: dict[str, TensorEntry], results: Sequence[str]) -> tuple[OperatorEntry, Layout]:
    """Returns the operator that Vela made of a body, with the model's tensors, by Vela's names, at its `ends`."""
    operators = read_subgraphs(run.output)[0].operators
    if [op.name for op in operators] != [NPU_OPERATOR]:
        raise NotCompiled("Vela did not put all of the export on the NPU")
    [op] = operators
    if not {x.name for x in op.outputs if x}.issuperset(results):
        raise NotCompiled("Vela left out an output of the export")
    if any(x.name in ends and x.size != ends[x.name].size for x in op.tensors()):
        raise Hopeless("the shapes that the model stores are not those that it computes")
    layout = {ends.get(x.name, x): x.offset for x in op.tensors() if x.buffer is None}
    op.inputs, op.outputs = ([x and ends.get(x.name, x) for x in each] for each in (op.inputs, op.outputs))
    return op, layout
