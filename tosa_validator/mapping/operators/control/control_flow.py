"""Operators that run other subgraphs: calls, branches and loops."""

from __future__ import annotations

from collections.abc import Sequence

from tosa_validator.core import limits
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import OPT_IN_TYPES
from tosa_validator.mapping.int64_narrowing import widened
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.control.regions import (
    Attempt,
    Branch,
    Nested,
    check_condition,
    choose,
    common_type,
    crossing,
    crossing_like,
    is_fixed,
    known_value,
    spare_unless,
)
from tosa_validator.mapping.refusals import ChangingShape, NotConstant, NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.tflite_checks.conditions import LITERT
from tosa_validator.mapping.tflite_checks.setup import blame


def _arguments(op: Call, first: int = 0) -> list[Tensor]:
    return [operand.value for operand in op.operands()[first:]]


def _subgraph(op: Call, index: int) -> Branch:
    return lambda arguments: op.walk.inline(index, arguments)


@maps("STABLEHLO_COMPOSITE", narrow=True, also=OPT_IN_TYPES)
def composite(op: Call, g: Builder) -> list[Tensor]:
    """Its decomposition, in line."""
    return op.walk.inline(op.options["decomposition_subgraph_index"], _arguments(op))


@maps("IF", narrow=True, also=OPT_IN_TYPES)
def if_(op: Call, g: Builder) -> list[Tensor]:
    """COND_IF, or with a constant condition, the branch that runs."""
    then, otherwise = (_subgraph(op, op.options[f"{name}_subgraph_index"]) for name in ("then", "else"))
    return choose(op.walk, op.operand(0).value, _arguments(op, 1), then, otherwise)


@maps("STABLEHLO_CASE", narrow=True, also=OPT_IN_TYPES)
def case(op: Call, g: Builder) -> list[Tensor]:
    """A balanced tree of COND_IF."""
    branches = op.options["branch_subgraph_indices"]
    index = op.operand(0).value
    check_condition(index)
    # An index that is out of range takes the last branch.
    index = g.select(g.binary("GREATER_EQUAL", index, 0), index, len(branches))

    def among(first: int, end: int) -> Branch:
        """The branch that picks among those from `first` to `end`, by the index that is its first argument."""
        if end - first == 1:
            return lambda arguments: op.walk.inline(branches[first], arguments[1:])
        middle = (first + end) // 2
        return lambda arguments: choose(
            op.walk,
            g.binary("GREATER_EQUAL", arguments[0], middle),
            arguments,
            among(middle, end),
            among(first, middle),
        )

    return list(among(0, len(branches))([index, *_arguments(op, 1)]))


@maps("WHILE", "STABLEHLO_WHILE", narrow=True, also=OPT_IN_TYPES)
def while_(op: Call, g: Builder) -> list[Tensor]:
    """WHILE_LOOP. A loop with a constant number of turns is unrolled if its shapes or the target need that."""
    arguments = _arguments(op)
    counters = {result.dtype for result in op.outputs} & {"i32", "i64"}
    if g.target.has("EXT-CONTROLFLOW") and all(g.target.offers("GREATER", dtype) for dtype in counters):
        attempt = Attempt(op.walk)
        try:
            results = _loop(op, g, arguments)
            if NotConstant.rule.id not in attempt.failed_rules:
                return results
        except (ChangingShape, NotConstant):
            pass
        attempt.undo()
    unrolled = _unrolled(op, g, arguments)
    return _loop(op, g, arguments) if unrolled is None else unrolled


def _check_loop_condition(op: Call, condition: Tensor) -> None:
    check_condition(condition)
    if op.type == "WHILE" and len(condition.shape) > 1:
        blame(op, {LITERT: f"its condition has the shape {list(condition.shape)}, not rank 0 or 1"}, None)


def _unrolled(op: Call, g: Builder, values: list[Tensor]) -> list[Tensor] | None:
    """The loop's results, if its condition is a constant at every turn, and the turns are not too many."""
    attempt, reserve = Attempt(op.walk), g.nodes_left // 2
    for _ in range(limits.MAX_UNROLLED_STEPS + 1):
        [condition] = op.walk.inline(op.options["cond_subgraph_index"], values)
        _check_loop_condition(op, condition)
        goes_on = known_value(condition)
        if goes_on is None or g.nodes_left < reserve:
            break
        if not goes_on:
            return values
        values = op.walk.inline(op.options["body_subgraph_index"], values)
    attempt.undo()
    return None


def _loop(op: Call, g: Builder, given: list[Tensor]) -> list[Tensor]:
    walk, attempt, count = op.walk, Attempt(op.walk), len(given)
    carried = _carried(op, given)
    arguments = given + spare_unless(g, carried)
    carried = carried or [count]
    body, cond = Nested(walk, "body", arguments, carried), Nested(walk, "cond", arguments, carried)
    results = body.run(lambda values: walk.inline(op.options["body_subgraph_index"], values[:count]) + values[count:])
    dtypes = [_invariant_type(at, x, results[at], at in body.inputs) for at, x in enumerate(given)]
    if dtypes != [x.dtype for x in given]:
        # An int64 that fits 32 bits on the way in outgrows them.
        attempt.undo()
        typed = zip(given, dtypes, op.outputs, strict=True)
        return _loop(op, g, [widened(g, x) if dtype == "i64" or out.type == "INT64" else x for x, dtype, out in typed])
    [condition] = cond.run(lambda values: walk.inline(op.options["cond_subgraph_index"], values[:count]))
    _check_loop_condition(op, condition)
    outputs = {at: crossing_like(g, arguments[at]) for at in carried}
    leaving = list(outputs.values())
    attributes = {
        "cond_graph": cond.finish([condition], [crossing_like(g, condition)]),
        "body_graph": body.finish([results[at] for at in carried], leaving),
    }
    g.emit("WHILE_LOOP", [crossing(g, arguments[at]) for at in carried], leaving, attributes)
    return [g.reshape(outputs[at], x.shape) if at in outputs else x for at, x in enumerate(given)]


def _invariant_type(position: int, before: Tensor, after: Tensor, is_carried: bool) -> str:
    dtype = common_type(f"loop variable {position}", before, after, "Allocate it at its full size before the loop.")
    if not (is_carried or before is after or is_fixed(before, after)):
        raise NotMapped("a loop whose body overwrites one of its inputs")
    return dtype


def _carried(op: Call, arguments: Sequence[Tensor]) -> list[int]:
    """The positions of what goes round the loop. A constant that the body only hands on stays a constant."""
    body = op.walk.context.model.subgraphs[op.options["body_subgraph_index"]]
    return [
        at
        for at, (x, entering, leaving) in enumerate(zip(arguments, body.inputs, body.outputs, strict=True))
        if x.dtype != "resource" and 0 not in x.shape and (x.data is None or entering is not leaving)
    ]
