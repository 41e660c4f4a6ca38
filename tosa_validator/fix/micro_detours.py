"""TFLite Micro has no TRANSPOSE or EXPAND_DIMS for some of the types that a fix gives them, so they take a detour."""

from tosa_validator.check.edges import Flow, largest_index
from tosa_validator.fix.editing import Editor, new_operator, retype
from tosa_validator.fix.result import Change
from tosa_validator.formats.tflite.model import Operator, Subgraph, Tensor
from tosa_validator.mapping.carriers import UINT8_OFFSET
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernel

_LARGEST_INT8 = 127


def suit_micro(editor: Editor) -> None:
    """Replace each retyped operator that TFLite Micro cannot run with some that it can, and that give the same."""
    for subgraph in editor.model.subgraphs:
        if lacking := _lacking(editor, subgraph):
            flow = Flow(subgraph)
            # The last comes first, so that the way back to an ARG_MAX is still as `flow` has it.
            detours = {op: _detour(editor, flow, op) for op in reversed(lacking)}
            editor.set_operators(subgraph, (each for op in subgraph.operators for each in detours.get(op) or [op]))


def still_unsuited(editor: Editor) -> list[Change]:
    """Notes the retyped operators that TFLite Micro still cannot run, if they are all that is in its way."""
    operators = (op for subgraph in editor.model.subgraphs for op in subgraph.operators) if editor.retyped else ()
    lacking = [op for op in operators if not micro_has_kernel(op)]
    kinds = dict.fromkeys(op.type for op in lacking) if editor.retyped.issuperset(lacking) else {}
    return [Change("runtime", None, f"TFLite Micro still has no kernel for this model's {kind}.") for kind in kinds]


def _lacking(editor: Editor, subgraph: Subgraph) -> list[Operator]:
    return [op for op in subgraph.operators if op in editor.retyped and not micro_has_kernel(op)]


def _detour(editor: Editor, flow: Flow, op: Operator) -> list[Operator] | None:
    operand = op.inputs[0] if op.inputs and op.outputs else None
    if operand is None:
        return None
    subgraph, result = flow.subgraph, op.outputs[0]
    if op.type == "EXPAND_DIMS":
        return [editor.reshaping(subgraph, operand, result)]
    if op.type != "TRANSPOSE":
        return None
    conversion, type = "CAST", "INT8"
    if operand.type == "UINT8" and len(operand.scales) == len(operand.zero_points) == 1:
        conversion = "QUANTIZE"
    elif operand.type == "INT32" and (largest := largest_index(flow, operand)) is not None:
        type = "INT8" if largest <= _LARGEST_INT8 else "INT16"
    elif operand.type != "BOOL":
        return None
    before, after = (editor.tensor(subgraph, each, f"/{type.lower()}", type) for each in (operand, result))
    for tensor in (before, after) if conversion == "QUANTIZE" else ():
        retype(tensor, type, operand.scales, [operand.zero_points[0] - UINT8_OFFSET])
    op.inputs, op.outputs = [before, *op.inputs[1:]], [after]
    editor.mark_retyped(op)
    return [_converting(conversion, operand, before), op, _converting(conversion, after, result)]


def _converting(builtin: str, operand: Tensor, result: Tensor) -> Operator:
    options = {"in_data_type": operand.type, "out_data_type": result.type} if builtin == "CAST" else {}
    return new_operator(builtin, [operand], result, options)
