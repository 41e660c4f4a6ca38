"""Control flow, variables and CUSTOM."""

from collections.abc import Sequence

from tosa_rules import Target
from tosa_validator.graph.nodes import Node, Region, Tensor
from tosa_validator.suite.assembly import enum_of_type
from tosa_validator.suite.draft import Draft, Shape, constant

_VARIABLE_OPERATORS = ("VARIABLE", "VARIABLE_READ", "VARIABLE_WRITE")
# Every profile has tensors of these.
_COMMON_TYPES = ("i32", "i8")


def _fresh(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [Tensor(tensor.dtype, tensor.shape) for tensor in tensors]


def _members(draft: Draft, count: int, shape: Shape) -> list[Tensor]:
    return [Tensor(draft.one_of(_COMMON_TYPES), shape) for _ in range(count)]


def _matching(draft: Draft, tensors: Sequence[Tensor], rule: str) -> list[Tensor]:
    """New tensors like these, unless the rule that says so is probed."""
    copies = _fresh(tensors)
    if draft.breaks(rule, "by shape"):
        copies[-1].shape = (2, *copies[-1].shape)
    if draft.breaks(rule, "by type"):
        copies[-1].dtype = "i16"
    if draft.breaks(rule, "by length"):
        copies.append(Tensor("i8", ()))
    return copies


def passing_region(name: str, inputs: list[Tensor], outputs: list[Tensor]) -> Region:
    """Each output is a copy of an input that is like it, or else a constant."""
    nodes = []
    for place, output in enumerate(outputs):
        alike = [each for each in inputs if (each.dtype, each.shape) == (output.dtype, output.shape)]
        source = alike[place % len(alike)] if alike else constant(output.dtype, output.shape, [0])
        nodes.append(Node("IDENTITY", [source], [output]))
    return Region(name, inputs, nodes, outputs)


def _branch(draft: Draft) -> None:
    rank = draft.rank("shape")
    draft.shapes["shape"] = (2,) if draft.breaks("condition-size") else (1,) * rank
    inputs = draft.operands["input_list"] = _members(draft, draft.pick("length(input_list)", 1, 3), (2, 3))
    usual = 1 if draft.plain else len(inputs)
    count = draft.pick("length(output_list)", usual, usual)
    outputs = draft.operands["output_list"] = _fresh([inputs[place % len(inputs)] for place in range(count)])
    for branch in ("then", "else"):
        taken, given = _matching(draft, inputs, f"{branch}-inputs"), _matching(draft, outputs, f"{branch}-outputs")
        draft.attributes[f"{branch}_graph"] = passing_region(branch, taken, given)


def _loop(draft: Draft) -> None:
    """Its condition is false, so that it ends whatever the inputs are."""
    count = max(draft.pick("length(input_list)", 1, 3), draft.pins.get("length(output_list)", 0))
    carried = draft.operands["input_list"] = _members(draft, count, draft.shape("input_list"))
    draft.operands["output_list"] = _matching(draft, carried, "outputs")
    condition = [Tensor("i8" if draft.breaks("condition-type") else "bool", ())]
    if draft.breaks("condition-size"):
        condition[0].shape = (2,)
    if draft.breaks("condition-size", "two outputs"):
        condition.append(Tensor("bool", ()))
    draft.attributes["cond_graph"] = passing_region("cond", _matching(draft, carried, "cond-inputs"), condition)
    taken, given = _matching(draft, carried, "body-inputs"), _matching(draft, carried, "body-outputs")
    draft.attributes["body_graph"] = passing_region("body", taken, given)
    draft.entails["level-rank"] = ("IDENTITY.level-rank", "graph.level-rank")


def _custom(draft: Draft) -> None:
    for name in ("input_list", "output_list"):
        draft.operands[name] = _members(draft, draft.pick(f"length({name})", 1, 3), draft.shape(name))
    draft.attributes["implementation_attrs"] = b"\1"
    if draft.breaks("types", also=["graph.type"]):
        draft.operands["output_list"][0] = Tensor("shape", (2, 2))


def declaration(target: Target, initial: Tensor) -> Node:
    type_name = enum_of_type(target, "var_t", initial.dtype)
    attributes = {"name": "state", "var_shape": initial.shape, "type": type_name, "initial_value": initial}
    return Node("VARIABLE", [], [], attributes)


def _variable(draft: Draft) -> None:
    """A declaration and a read, and for VARIABLE_WRITE a write between them. They share a type and a shape."""
    (dtype,) = draft.types.values()
    shape = draft.shape("shape")
    declaring = declaration(draft.target, constant(dtype, shape, [1]))
    draft.attributes["name"] = "state"
    if draft.operator.name == "VARIABLE":
        draft.attributes.update(declaring.attributes)
        if draft.breaks("initial-value-shape"):
            draft.attributes["initial_value"] = constant(dtype, (2, *shape), [1])
        draft.require("level-rank", len(shape) <= draft.target.limits["MAX_RANK"])
        draft.entails["name-value"] = ("graph.variable-undeclared",)
    else:
        draft.before.append(declaring)
    if draft.operator.name != "VARIABLE_READ":
        draft.after.append(Node("VARIABLE_READ", [], [Tensor(dtype, shape, name="state_now")], {"name": "state"}))
    draft.entails["operands"] = ("graph.variable-mismatch",)
    draft.entails["types"] = [f"{name}.types" for name in _VARIABLE_OPERATORS]
    draft.entails["level-rank"] = [f"{name}.level-rank" for name in (*_VARIABLE_OPERATORS, "graph")]


RECIPES = {"COND_IF": _branch, "WHILE_LOOP": _loop, "CUSTOM": _custom, "variable": _variable}
