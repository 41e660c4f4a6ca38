"""Where a model's int64 values are made, which may be well before the operator that fails on them."""

from collections.abc import Iterable, Iterator

from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.claims import Explanation, ModelCase, explains_models, locations
from tosa_validator.check.diagnosis.data_flow import reached
from tosa_validator.check.diagnosis.phrases import kinds_of
from tosa_validator.check.edges import FLOATS, LAYOUT_CHANGES, entry_subgraphs
from tosa_validator.core.findings import Finding, Location
from tosa_validator.formats.tflite.model import Operator, Tensor
from tosa_validator.report.cause_wording import listed
from tosa_validator.report.wording import shortened

_SEARCHES = {"ARG_MAX": "tf.argmax", "ARG_MIN": "tf.argmin"}
# These give the same values in int32 as in int64, if their operands fit. `fix` narrows through them.
_NARROWABLE = (
    LAYOUT_CHANGES
    | set(_SEARCHES)
    | {"SHAPE", "CAST", "SLICE", "STRIDED_SLICE", "GATHER", "GATHER_ND", "SELECT", "SELECT_V2"}
    | {"EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"}
)


@explains_models(kinds.INT64)
def int64(case: ModelCase) -> Iterator[Explanation]:
    def is_wide(finding: Finding) -> bool:
        op = case.operator_of(finding)
        return bool(op and _wide((*op.inputs, *op.outputs)) and case.lacks_int64(finding))

    if not (findings := case.claim(is_wide)):
        return
    failing = [op for op in map(case.operator_of, findings) if op]
    found = reached(failing, lambda op: filter(None, map(case.flow_of(op).writer.get, _wide(op.inputs))))
    involved = [op for op in case.operators if op in found]
    makers = [op for op in involved if not _wide(op.inputs)]
    read = {each for op in involved for each in _wide(op.inputs)}
    entries = entry_subgraphs(case.model)
    inputs = {each: graph.index for graph in entries for each in graph.inputs if each in read}
    facts, cures = [], []
    if inputs:
        names = listed(f'"{shortened(each.name)}"' for each in inputs)
        facts.append(f"The input {names} is int64" if len(inputs) == 1 else f"The inputs {names} are int64")
        cures.append(
            "give the export a sample input of type torch.int32"
            if case.is_from_torch
            else 'declare the input as in keras.Input(shape, dtype="int32")'
        )
    if makers or not inputs:
        makers = makers or failing
        facts.append(f"{kinds_of(makers)} {'gives an int64 result' if len(makers) == 1 else 'give int64 results'}")
        cures.append(_cure_at(makers, case.is_from_torch))
    summary = f"{', and '.join(facts)}. The target has no int64."
    advice = ", and ".join(cures)
    culprits = [*(Location(tensor=each.name, scope=scope) for each, scope in inputs.items()), *locations(makers)]
    flags = () if all(_can_narrow(op, case) and case.flow_of(op).subgraph in entries for op in involved) else None
    yield Explanation(kinds.INT64, summary, culprits, findings, f"{advice[0].upper()}{advice[1:]}.", fix_flags=flags)


def _wide(tensors: Iterable[Tensor | None]) -> list[Tensor]:
    return [each for each in tensors if each and each.type == "INT64" and each.data is None]


def _cure_at(makers: list[Operator], from_torch: bool) -> str:
    if from_torch:
        return "follow the operator that makes the result with .to(torch.int32)"
    if all(op.type in _SEARCHES for op in makers):
        return "give output_type=tf.int32 to " + listed(_SEARCHES[op.type] for op in makers)
    return "ask for tf.int32 where the result is made"


def _can_narrow(op: Operator, case: ModelCase) -> bool:
    on_floats = any(each and each.type in FLOATS for each in (*op.inputs, *op.outputs))
    if on_floats and (not case.target.has("PRO-FP") or (op.type == "CAST" and not _wide(op.inputs))):
        return False
    return op.type in _NARROWABLE
