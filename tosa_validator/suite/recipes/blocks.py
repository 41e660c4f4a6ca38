"""The operators that take block-scaled values and their scales as separate tensors."""

from math import prod

from tosa_rules import specification
from tosa_rules.tables import NO_TYPE
from tosa_validator.graph.nodes import Tensor
from tosa_validator.suite import expressions
from tosa_validator.suite.choices import Unbuildable
from tosa_validator.suite.draft import Draft, Shape
from tosa_validator.suite.recipes.layout import gather_rows, regrouped


def choose_block_size(draft: Draft) -> None:
    """Also settles each dimension that the table divides by it."""
    argument = draft.arguments["block_size"]
    members = specification(draft.target.version).enums[argument.type]
    names = sorted(members, key=lambda name: members[name].number)
    is_scaled = draft.types["scale_t"] != NO_TYPE
    draft.attributes["block_size"] = names[-1 if is_scaled != draft.breaks("block-size") else 0]
    size = draft.symbols["block_size"] = members[draft.attributes["block_size"]].number
    given = dict(draft.symbols)
    for each in draft.operator.inputs:
        for dimension in expressions.dimensions(each.shape):
            name, _, divisor = dimension.partition("/")
            if divisor == "block_size" and given.get(name, 0) % size:
                raise Unbuildable
            if divisor == "block_size" and name not in draft.symbols:
                draft.symbols[name] = size * draft.between(1, 2) + draft.breaks("whole-blocks")


def _in_blocks(draft: Draft, shape: Shape, rule: str) -> Shape:
    size = draft.symbols["block_size"]
    return (*shape[:-1], shape[-1] * size + draft.breaks(rule)) if size > 1 else shape


def _scale_shape(draft: Draft, shape: Shape, rule: str) -> Shape:
    return draft.exact_shape(rule, (*shape[:-1], max(1, prod(shape[-1:]) // draft.symbols["block_size"])), rule)


def _cast(draft: Draft) -> None:
    shape = draft.shapes["shape"] = _in_blocks(draft, draft.shape("shape"), "whole-blocks")
    draft.shapes["in_scale_shape"] = draft.shapes["out_scale_shape"] = _scale_shape(draft, shape, "scale-shape")


def _with_scales(draft: Draft, name: str, shape: Shape) -> None:
    members = draft.operands[name] = [Tensor(draft.dtype(name), shape)]
    if draft.types["scale_t"] != NO_TYPE:
        members.append(Tensor(draft.types["scale_t"], _scale_shape(draft, shape, f"{name}-scale-shape")))


def _probe_lengths(draft: Draft) -> None:
    inputs, outputs = draft.operands[draft.operator.inputs[0].name], draft.operands["output"]
    for how, lists in (("outputs", [outputs]), ("both", [inputs, outputs])):
        if len(outputs) == 2 and draft.breaks("list-lengths", f"three {how}"):
            for members in lists:
                members.append(Tensor(members[1].dtype, members[1].shape))
    if draft.breaks("list-lengths", "none"):
        inputs.clear()
        outputs.clear()


def _reshape(draft: Draft) -> None:
    size = draft.symbols["block_size"]
    least = int(draft.types["scale_t"] != NO_TYPE or size > 1)
    shape = draft.shape("value_shape1", least)
    shape = (*shape[:-1], shape[-1] * size) if shape else ()
    result = regrouped(draft, shape, draft.rank("value_shape2", max(least, prod(shape) > 1)), size)
    if size > 1 and draft.breaks("input-blocks"):
        shape = (*shape, 1)
    if size > 1 and draft.breaks("output-blocks"):
        result = (*result, 1)
    if size > 1 and draft.breaks("input-blocks", "scalars", also=["output-blocks"]):
        shape = result = ()
    if draft.breaks("element-count"):
        result = (2, *result)
    draft.shapes["new_value_shape"] = result
    draft.values["new_value_shape"] = draft.exact_shape("stated", result, "output-shape")
    _with_scales(draft, "input", shape)
    _with_scales(draft, "output", result)
    _probe_lengths(draft)


def _gather(draft: Draft) -> None:
    gather_rows(draft)
    batches, rows, channels = _in_blocks(draft, (draft.between(1, 3), draft.symbol("K"), 2), "values-blocks")
    draft.exactly("N", batches, "indices-shape")
    sizes = (draft.symbols["N"], draft.symbol("W") * draft.symbols["row_count"], channels)
    _with_scales(draft, "values", (batches, rows, channels))
    _with_scales(draft, "output", draft.exact_shape("output", sizes, "output-shape"))
    _probe_lengths(draft)


RECIPES = {
    "CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED": _cast,
    "RESHAPE_BLOCK_SCALED": _reshape,
    "ROW_GATHER_BLOCK_SCALED": _gather,
}
