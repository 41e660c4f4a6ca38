"""The rules about operators that run other subgraphs."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import counted
from tosa_validator.core.limits import MAX_CALL_DEPTH, MAX_REPEATED_OPERATORS
from tosa_validator.core.rules import Fault
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, callees
from tosa_validator.mapping.tflite_checks import rules

_CONDITION_TYPE = {"IF": "BOOL", "STABLEHLO_CASE": "INT32"}
_LOOPS = ("WHILE", "STABLEHLO_WHILE")
_PASS_OPERANDS_ON = (*_LOOPS, *_CONDITION_TYPE, "STABLEHLO_COMPOSITE")


def call_faults(model: Model, callers: Sequence[Operator]) -> dict[Operator, Fault]:
    """Raises UnreadableError if the calls nest or multiply past our limits."""
    faults = {}
    calls: list[list[tuple[Operator, int]]] = [[] for _ in model.subgraphs]
    for op in callers:
        if fault := _call_fault(op, model.subgraphs):
            faults[op] = fault
        else:
            calls[op.location.scope] += [(op, index) for _, index in callees(op)]
    for op, index in _recursive_calls(model, calls):
        faults[op] = Fault(rules.RECURSION, f"it calls subgraph {index}, which leads back to it")
    return faults


def _call_fault(op: Operator, subgraphs: Sequence[Subgraph]) -> Fault | None:
    if None in op.inputs:
        return Fault(rules.OPERAND_MISSING, f"input {op.inputs.index(None)} is left out, but is required")
    selector = op.inputs[0].type if op.inputs and op.inputs[0] else "missing"
    if _CONDITION_TYPE.get(op.type, selector) != selector:
        return Fault(rules.OPERAND_TYPES, f"input 0 is {selector.lower()}, not {_CONDITION_TYPE[op.type].lower()}")
    if op.type in _LOOPS and len(op.inputs) != len(op.outputs):
        detail = f"it has {counted(len(op.inputs), 'input')} but {counted(len(op.outputs), 'output')}"
        return Fault(rules.OPERAND_COUNT, detail)
    if op.options.get("branch_subgraph_indices") == ():
        return Fault(rules.SUBGRAPH, "it has no branch")
    for option, index in callees(op):
        if not 0 <= index < len(subgraphs):
            return Fault(rules.SUBGRAPH, f"its {option} is {index}, but there are only {len(subgraphs)} subgraphs")
        if problem := _interface_problem(op, option, subgraphs[index]):
            return Fault(rules.SUBGRAPH, f"its {option} names subgraph {index}, which {problem}")
    return None


def _interface_problem(op: Operator, option: str, callee: Subgraph) -> str | None:
    inputs, outputs = len(op.inputs), len(op.outputs)
    if op.type in _CONDITION_TYPE:
        inputs -= 1
    elif option == "cond_subgraph_index":
        outputs = 1
        if callee.outputs and callee.outputs[0].type != "BOOL":
            return f"gives {callee.outputs[0].type.lower()}, not bool"
    elif op.type in ("STABLEHLO_REDUCE", "STABLEHLO_REDUCE_WINDOW", "STABLEHLO_SCATTER"):
        inputs = 2 * outputs
    elif op.type == "STABLEHLO_SORT":
        inputs, outputs = 2 * inputs, 1
    elif op.type == "STABLEHLO_CUSTOM_CALL":
        return None
    if (len(callee.inputs), len(callee.outputs)) == (inputs, outputs):
        return _type_problem(op, option, callee) if op.type in _PASS_OPERANDS_ON else None
    has = f"{counted(len(callee.inputs), 'input')} and {counted(len(callee.outputs), 'output')}"
    return f"has {has}, not {inputs} and {outputs}"


def _type_problem(op: Operator, option: str, callee: Subgraph) -> str | None:
    arguments = op.inputs[len(op.inputs) - len(callee.inputs) :]
    results = callee.outputs if option == "cond_subgraph_index" else op.outputs
    for verb, own, given in ("takes", callee.inputs, arguments), ("gives", callee.outputs, results):
        for tensor, other in zip(own, given, strict=True):
            if other and tensor.type != other.type:
                return f"{verb} {tensor.type.lower()} where the operator has {other.type.lower()}"
    return None


def _recursive_calls(model: Model, calls: Sequence[Sequence[tuple[Operator, int]]]) -> list[tuple[Operator, int]]:
    """The calls that close a cycle. The same walk measures each subgraph as if all its other calls were inlined."""
    depths: dict[int, int] = {}
    sizes: dict[int, int] = {}
    open_calls: set[int] = set()
    cycles = []

    def visit(index: int) -> None:
        open_calls.add(index)
        depth, size = 0, 1 + len(model.subgraphs[index].operators)
        for op, callee in calls[index]:
            if callee in open_calls:
                cycles.append((op, callee))
                continue
            if callee not in depths and len(open_calls) <= MAX_CALL_DEPTH:
                visit(callee)
            depth = max(depth, 1 + depths.get(callee, MAX_CALL_DEPTH))
            if depth > MAX_CALL_DEPTH:
                raise UnreadableError(f"past a limit: subgraphs call each other more than {MAX_CALL_DEPTH} deep")
            size += sizes[callee]
        open_calls.remove(index)
        depths[index], sizes[index] = depth, size

    for subgraph in model.subgraphs:
        if subgraph.index not in depths:
            visit(subgraph.index)
    entries = {0, *(signature.subgraph.index for signature in model.signatures)}
    stored = sum(1 + len(subgraph.operators) for subgraph in model.subgraphs)
    if sum(sizes[entry] for entry in entries) - stored > MAX_REPEATED_OPERATORS:
        raise UnreadableError(
            f"past a limit: subgraphs are called so often that they add more than {MAX_REPEATED_OPERATORS:,} operators"
        )
    return cycles
