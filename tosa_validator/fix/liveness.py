"""Which operators and subgraphs a model cannot do without."""

from collections.abc import Container, Iterable

from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor, callees
from tosa_validator.mapping.entries import selected_entries


def effects_in(model: Model, subgraph: Subgraph) -> set[Operator]:
    """The operators that may change state, which later runs or other operators see without reading a result."""
    called = (op for each in model.subgraphs if each is not subgraph for op in each.operators)
    callees_may = any(not op.outputs for op in called)
    return {op for op in subgraph.operators if not op.outputs or (callees_may and any(callees(op)))}


def needed_for(model: Model, subgraph: Subgraph, results: Iterable[Tensor]) -> set[Operator]:
    """The operators that compute these tensors or change state, and all that those read from."""
    wanted: set[Tensor | None] = set(results)
    needed = effects_in(model, subgraph)
    for op in reversed(subgraph.operators):
        if op in needed or not wanted.isdisjoint(op.outputs):
            needed.add(op)
            wanted.update(op.inputs)
    return needed


def reachable_subgraphs(model: Model, but_for: Container[Subgraph] = ()) -> set[Subgraph]:
    """Returns the subgraphs that run when the host calls any entry point other than those in `but_for`."""
    pending = [entry for entry in selected_entries(model, None) if entry not in but_for]
    reached = set()
    while pending:
        if (subgraph := pending.pop()) not in reached:
            reached.add(subgraph)
            called = (index for op in subgraph.operators for _, index in callees(op))
            pending += [model.subgraphs[index] for index in called if 0 <= index < len(model.subgraphs)]
    return reached
