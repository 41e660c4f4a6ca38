"""Resource variables. A resource is a constant: the number of its variable."""

from __future__ import annotations

from tosa_validator.formats.tflite.model import Subgraph
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Tensor
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import OPT_IN_TYPES
from tosa_validator.mapping.operands import Result
from tosa_validator.mapping.operator_call import Call
from tosa_validator.mapping.operators.control.regions import Attempt, choose
from tosa_validator.mapping.refusals import NotMapped
from tosa_validator.mapping.registry import maps
from tosa_validator.mapping.walk import Walk


@maps("VAR_HANDLE", also=("RESOURCE",))
def var_handle(op: Call, g: Builder) -> Tensor:
    """VARIABLE. An integer of more than 8 bits is stored as its bytes. See [State](#state)."""
    number = op.walk.context.variables.resource_numbers[op.options["container"], op.options["shared_name"]]
    return Tensor(op.output.dtype, (1,) * len(op.output.tensor.shape), Listed("i32", (number,)))


@maps("READ_VARIABLE", also=OPT_IN_TYPES)
def read_variable(op: Call, g: Builder) -> Tensor:
    """VARIABLE_READ."""
    return op.walk.context.variables.read(_number(op, op.output), op.output.tensor)


@maps("ASSIGN_VARIABLE", also=OPT_IN_TYPES)
def assign_variable(op: Call, g: Builder) -> tuple[()]:
    """VARIABLE_WRITE."""
    x = op.operand(1)
    op.walk.context.variables.write(_number(op, x), x.tensor, x.value)
    return ()


def _number(op: Call, content: Result) -> int:
    if content.type == "RESOURCE":
        raise NotMapped("a variable that holds a resource")
    return int(op.operand(0).scalar("the choice of a variable"))


@maps("CALL_ONCE")
def call_once(op: Call, g: Builder) -> tuple[()]:
    """The initial values of variables. What is not constant goes in a COND_IF that runs once."""
    walk, index = op.walk, op.options["init_subgraph_index"]
    if index not in walk.context.variables.folded_subgraphs and not (_runs_first(walk, index) and _fold(walk, index)):
        _run_once(walk, index)
    return ()


def _runs_first(walk: Walk, index: int) -> bool:
    """Whether a subgraph is called once before any variable is used, whichever entry point is invoked."""
    model = walk.context.model
    entries = {model.subgraphs[0], *(signature.subgraph for signature in model.signatures)}
    walk.g.spend(sum(len(entry.operators) for entry in entries))
    return len(walk.context.stack) == 1 and all(_begins_with(entry, index) for entry in entries)


def _begins_with(entry: Subgraph, index: int) -> bool:
    for operator in entry.operators:
        if operator.type == "CALL_ONCE":
            if operator.options["init_subgraph_index"] == index:
                return True
        elif operator.type.endswith("_VARIABLE") or any("subgraph_ind" in option for option in operator.options):
            return False
    return True


def _fold(walk: Walk, index: int) -> bool:
    """Make what a subgraph assigns the variables' initial values, if that is all that it does."""
    variables, attempt = walk.context.variables, Attempt(walk)
    values = variables.initial_values = {}
    try:
        walk.inline(index, ())
    finally:
        variables.initial_values = None
    if attempt.made_nodes and not attempt.failed_rules:
        attempt.undo()
        return False
    for key, value in values.items():
        variables.declare(key, value)
    variables.folded_subgraphs.add(index)
    return True


def _run_once(walk: Walk, index: int) -> None:
    g, variables, key = walk.g, walk.context.variables, f"subgraph_{index}_has_run"
    has_run = variables.declared.get(key) or variables.declare(key, g.scalar("i8", 0), key)

    def initialize(flag: list[Tensor]) -> list[Tensor]:
        walk.inline(index, ())
        return [g.scalar("i8", 1)]

    before = has_run.read(g)
    [after] = choose(walk, g.cast(before, "bool"), [before], lambda flag: flag, initialize)
    has_run.write(g, after)
