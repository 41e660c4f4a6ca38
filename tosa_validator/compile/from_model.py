"""The route from the .tflite: Vela compiles the model itself, and its output is mended into a drop-in."""

from collections.abc import Collection, Sequence

from tosa_validator.compile.candidate import AT_FAULT, STATE_OPERATORS, Compiled, Recipe
from tosa_validator.compile.failures import NotCompiled
from tosa_validator.compile.labels import label, unlabelled
from tosa_validator.compile.linking import (
    OperatorEntry,
    SubgraphEntry,
    TensorEntry,
    changed,
    link,
    read_subgraphs,
)
from tosa_validator.compile.vela import Run
from tosa_validator.formats.ethos_u import NPU_OPERATOR
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph
from tosa_validator.formats.tflite.table_tree import Table, operator_code
from tosa_validator.npu.arena import UNPLANNED


class FromModel:
    """One candidate of this route. `files` has the one file that Vela is to compile.

    An operator is kept on the CPU by showing it to Vela as a custom one, so that Vela still plans all the memory.
    """

    suffix = ".tflite"

    def __init__(self, data: bytes, model: Model, recipe: Recipe) -> None:
        self._data, self._model, self._recipe = data, model, recipe
        shown = read_subgraphs(data)
        for subgraph, entry in zip(model.subgraphs, shown, strict=True):
            for index, tensor in enumerate(entry.tensors):
                tensor.table = changed(tensor.table, name=label(subgraph.index, index))
            for index, op in enumerate(subgraph.operators):
                if self._is_kept(op):
                    entry.operators[index] = _disguised(entry.operators[index], _stand_in(index))
        self.files = [link(data, shown, planned=False)]

    def _is_kept(self, op: Operator) -> bool:
        # Vela must see a CALL_ONCE to know the subgraph that it calls, and never takes one for the NPU.
        keeps_state = op.type in STATE_OPERATORS and op.type != "CALL_ONCE"
        return op in self._recipe.at_fault or (keeps_state and not self._recipe.state_on_npu)

    def finish(self, runs: Sequence[Run]) -> Compiled:
        [run] = runs
        compiled, originals = read_subgraphs(run.output), read_subgraphs(self._data)
        if len(compiled) != len(originals):
            raise NotCompiled(f"Vela wrote {len(compiled)} of the model's {len(originals)} subgraphs")
        left: dict[Operator, str | None] = {}
        for subgraph, original, entry in zip(self._model.subgraphs, originals, compiled, strict=True):
            _undisguise(entry, original)
            left |= {op: self._reason(op, run) for op in _left_on_cpu(subgraph, entry)}
            # Vela may read a variable before it is initialized.
            entry.operators.sort(key=lambda op: op.name != "CALL_ONCE")
            self._restore_interface(subgraph, entry, original)
        return Compiled(link(self._data, compiled), compiled, runs, left)

    def _reason(self, op: Operator, run: Run) -> str | None:
        return AT_FAULT if op in self._recipe.at_fault else reason_for(op, self._model, run.reasons)

    def _restore_interface(self, subgraph: Subgraph, entry: SubgraphEntry, original: SubgraphEntry) -> None:
        """Gives the tensors their own names, and the subgraph its own ends."""
        inputs = _ends([label(subgraph.index, x.index) for x in subgraph.inputs], entry.inputs)
        outputs = _ends([label(subgraph.index, x.index) for x in subgraph.outputs], entry.outputs)
        if None in outputs:
            raise NotCompiled("Vela left out an output of the model")
        for tensor in entry.tensors:
            tensor.table = changed(tensor.table, name=unlabelled(tensor.name, self._model).encode(errors="replace"))
        # Vela leaves out an input that nothing reads, which the application still writes.
        entry.inputs = [x or TensorEntry(own.table) for x, own in zip(inputs, original.inputs, strict=True)]
        entry.outputs = list(filter(None, outputs))
        for tensor, own in zip([*entry.outputs, *entry.inputs], [*original.outputs, *original.inputs], strict=True):
            if tensor.size != own.size:
                raise NotCompiled(f'Vela gave "{own.name}" {tensor.size:,} bytes, and the model gives it {own.size:,}')
            tensor.table = own.table
            if own.buffer is not None:  # Vela drops the values of an output that is constant.
                tensor.buffer, tensor.offset = own.buffer, UNPLANNED


def reason_for(op: Operator, model: Model, reasons: dict[str, str]) -> str | None:
    """Returns the reason that Vela gave for leaving an operator on the CPU."""
    names = (label(op.location.scope, x.index) for x in op.outputs)
    return next((unlabelled(reasons[name], model) for name in names if name in reasons), None)


def _stand_in(index: int) -> str:
    return f"kept on the CPU {index}"


def _disguised(op: OperatorEntry, code: str) -> OperatorEntry:
    computed: list[TensorEntry | None] = [x for x in op.inputs if x and x.buffer is None]
    return OperatorEntry(Table("Operator"), operator_code("CUSTOM", code.encode(), 1), computed, op.outputs)


def _undisguise(entry: SubgraphEntry, original: SubgraphEntry) -> None:
    hidden = {_stand_in(index): op for index, op in enumerate(original.operators)}
    for op in entry.operators:
        if own := hidden.get(op.name):
            computed = iter(op.inputs)
            op.inputs = [next(computed) if x and x.buffer is None else x for x in own.inputs]
            op.table, op.code, op.intermediates = own.table, own.code, own.intermediates


def _left_on_cpu(subgraph: Subgraph, entry: SubgraphEntry) -> list[Operator]:
    """Finds an operator by the labels of its results, or if it has none, by its type."""
    on_cpu = [op for op in entry.operators if op.name != NPU_OPERATOR]
    results, types = {x.name for op in on_cpu for x in op.outputs if x}, {op.name for op in on_cpu}
    return [
        op
        for op in subgraph.operators
        if any(label(subgraph.index, x.index) in results for x in op.outputs)
        or (not op.outputs and (op.custom_code or op.type) in types)
    ]


def _ends(labels: Collection[str], found: Sequence[TensorEntry]) -> list[TensorEntry | None]:
    """Matches inputs or outputs by their labels, and those that Vela renamed by their order."""
    by_label = {x.name: x for x in found}
    renamed = (x for x in found if x.name not in labels)
    return [by_label.get(name) or next(renamed, None) for name in labels]
