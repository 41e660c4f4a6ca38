"""Cuts a model down to some of its operators. The host must then do what the others did."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tosa_validator.check.edges import edges_of
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import counted
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.fix.editing import Editor
from tosa_validator.fix.liveness import effects_in, needed_for, reachable_subgraphs
from tosa_validator.fix.result import Change, quantization_text
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor, callees
from tosa_validator.mapping.input_shapes import spelled
from tosa_validator.report.fitting_runs import fitting_runs, work_of
from tosa_validator.report.operators import OperatorReport
from tosa_validator.report.wording import number, place, some_operators

LARGEST = "largest"
_NEVER_STEADY = ("CUSTOM", "MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM")


def operator_named(subgraph: Subgraph, name: int | str) -> Operator:
    """Finds an operator by its number in a report, with or without the `#`, or by the name of one of its results."""
    word = str(name).removeprefix("#")
    numbered = (op for op in subgraph.operators if word in (number(op.location)[1:], str(op.location.index)))
    named = (op for op in subgraph.operators if any(tensor.name == name for tensor in op.outputs))
    if found := next(numbered, None) or next(named, None):
        return found
    advice = did_you_mean(word, [LARGEST, *(tensor.name for op in subgraph.operators for tensor in op.outputs)])
    count = counted(len(subgraph.operators), "operator")
    raise UsageError(f"none of the model's {count} has the number or the result {name!r}{advice}")


def run_named(subgraph: Subgraph, name: int | str, listed: Iterable[OperatorReport]) -> list[Operator]:
    """The largest run of operators that fit, which is empty if none does, or the run that holds an operator."""
    runs = [run for run in fitting_runs(listed) if run[0].location.scope == subgraph.index]
    if name != LARGEST:
        location = operator_named(subgraph, name).location
        runs = [run for run in runs if any(each.location.index == location.index for each in run)]
        if not runs:
            raise UsageError(f"{place(location)} is in no run of operators that fit the target")
    return [subgraph.operators[each.location.index or 0] for each in max(runs, key=work_of, default=[])]


def keep_only(editor: Editor, subgraph: Subgraph, run: Iterable[Operator]) -> list[Change]:
    """Keeps only a run of operators. Whatever crosses its border becomes an input or an output."""
    model, steady = editor.model, _on_constants(subgraph)
    own = set(run) - steady
    kept = own | _edges_beside(model, own)
    if effects_in(model, subgraph) - kept and any(map(_may_use_state, kept)):
        raise UsageError("that run uses variables that operators outside it write, so it cannot stand alone")
    made = {tensor for op in kept for tensor in op.outputs}
    read_outside = {tensor for op in subgraph.operators if op not in kept for tensor in op.inputs}
    border = [tensor for op in subgraph.operators if op in own for tensor in op.outputs if tensor in read_outside]
    outputs = [tensor for tensor in subgraph.outputs if tensor in made]
    outputs += [tensor for tensor in border if tensor not in subgraph.outputs]
    return _cut(editor, subgraph, _with_their_weights(subgraph, kept), outputs)


def cut_after(editor: Editor, subgraph: Subgraph, ends: Sequence[Operator]) -> list[Change]:
    """Ends the model at these operators. Their results become outputs, after the outputs that do not depend on them."""
    results = [tensor for op in ends for tensor in op.outputs]
    later: set[Tensor | None] = set(results)
    for op in subgraph.operators:
        if not later.isdisjoint(op.inputs):
            later.update(op.outputs)
    outputs = [tensor for tensor in subgraph.outputs if tensor not in later or tensor in results]
    outputs += [tensor for tensor in dict.fromkeys(results) if tensor not in outputs]
    needed = needed_for(editor.model, subgraph, outputs)
    return _cut(editor, subgraph, [op for op in subgraph.operators if op in needed], outputs)


def _on_constants(subgraph: Subgraph) -> set[Operator]:
    """The operators that give the same results every time."""
    steady, constants = set(), {None, *(tensor for tensor in subgraph.tensors if tensor.data is not None)}
    for op in subgraph.operators:
        is_pure = op.inputs and op.outputs and op.type not in _NEVER_STEADY and not _may_use_state(op)
        if is_pure and constants.issuperset(op.inputs):
            steady.add(op)
            constants.update(op.outputs)
    return steady


def _with_their_weights(subgraph: Subgraph, operators: Iterable[Operator]) -> list[Operator]:
    """Returns the operators in order, with those that compute the weights which they read."""
    chosen, steady = set(operators), _on_constants(subgraph)
    read = {tensor for op in chosen for tensor in op.inputs}
    for op in reversed(subgraph.operators):
        if op in steady and not read.isdisjoint(op.outputs):
            chosen.add(op)
            read.update(op.inputs)
    return [op for op in subgraph.operators if op in chosen]


def _edges_beside(model: Model, run: set[Operator]) -> set[Operator]:
    """The conversions between a run and the model's own inputs and outputs. These move later, and keep their names."""
    read, made = {each for op in run for each in op.inputs}, {each for op in run for each in op.outputs}
    beside: set[Operator] = set()
    for edge in (each for each in edges_of(model) if each.can_move):
        if any(op.outputs[0] in read if edge.is_input else op.inputs[0] in made for op in edge.conversions):
            beside.update(edge.conversions, edge.moves)
    return beside


def _may_use_state(op: Operator) -> bool:
    return op.type in ("VAR_HANDLE", "HASHTABLE", "READ_VARIABLE") or any(callees(op))


def _cut(editor: Editor, subgraph: Subgraph, kept: Sequence[Operator], outputs: list[Tensor]) -> list[Change]:
    staying = set(kept)
    dropped = [op for op in subgraph.operators if op not in staying]
    if not dropped and outputs == subgraph.outputs:
        return []
    if not kept or not outputs or any(tensor.data is not None for tensor in outputs):
        raise UsageError("that cut leaves only shape arithmetic, or nothing that gives a result")
    read = {tensor for op in kept for tensor in op.inputs}.union(outputs)
    sources = [*subgraph.inputs, *(tensor for op in dropped for tensor in op.outputs)]
    inputs = [tensor for tensor in sources if tensor in read]
    # The user knows the operators by their numbers in the original.
    places = [replace(op.location, index=editor.origins[op]) for op in dropped]
    lost = f"The cut leaves {counted(len(dropped), 'operator')} to the host: {some_operators(places)}."
    changes = [Change("cut", None, lost)] if dropped else []
    changes += _described("input", subgraph.inputs, inputs) + _described("output", subgraph.outputs, outputs)

    called = reachable_subgraphs(editor.model)
    subgraph.inputs, subgraph.outputs = inputs, outputs
    editor.cut_off += _with_their_weights(subgraph, dropped)
    editor.set_operators(subgraph, kept)
    for signature in editor.model.signatures:
        if signature.subgraph is subgraph:
            signature.inputs, signature.outputs = _named(signature.inputs, inputs), _named(signature.outputs, outputs)
    # These are emptied and not removed, since operators and signatures know subgraphs by their numbers.
    for uncalled in sorted(called - reachable_subgraphs(editor.model), key=lambda each: each.index):
        editor.cut_off += uncalled.operators
        uncalled.inputs, uncalled.outputs = [], []
        editor.set_operators(uncalled, [])
    return changes


def _named(old: dict[str, Tensor], tensors: Sequence[Tensor]) -> dict[str, Tensor]:
    """A signature keeps the names that it has, and calls a new tensor by its own."""
    names = {name: tensor for name, tensor in old.items() if tensor in tensors}
    for tensor in tensors:
        if tensor not in names.values():
            names[tensor.name if tensor.name and tensor.name not in names else f"{tensor.name}_{tensor.index}"] = tensor
    return names


def _described(role: str, old: Sequence[Tensor], new: Sequence[Tensor]) -> list[Change]:
    changes = [Change("cut", each.name, f'The {role} "{each.name}" is gone.') for each in old if each not in new]
    for position, tensor in enumerate(new):
        if tensor not in old:
            said = f'"{tensor.name}" is now {role} {position}: {tensor.type.lower()}, {spelled(tensor.shape)}'
            if len(tensor.scales) == len(tensor.zero_points) == 1:
                scale, zero_point = tensor.scales[0], tensor.zero_points[0]
                said += f", with {quantization_text(scale, zero_point)}."
                changes.append(Change("cut", tensor.name, said, scale, zero_point))
            else:
                changes.append(Change("cut", tensor.name, f"{said}."))
    return changes
