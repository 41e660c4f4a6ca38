"""What an operator's table does not say: how its output's size follows, and which values it can take.

An operator with no recipe is made from its table alone. The recipes restate spec/constraints/ from the other side,
as a way to build a node rather than to judge one, so that each tests the other.
"""

from tosa_validator.suite.draft import Draft
from tosa_validator.suite.recipes import blocks, control, conversion, elementwise, layout, shapes, windows

_RECIPES = {
    name: recipe
    for module in (blocks, control, conversion, elementwise, layout, shapes, windows)
    for names, recipe in module.RECIPES.items()
    for name in names.split()
}


def follow_recipe(draft: Draft) -> None:
    if "block_size" in draft.arguments:
        blocks.choose_block_size(draft)
    if elementwise.broadcasts(draft.operator):
        elementwise.broadcast(draft)
    if recipe := _RECIPES.get(draft.operator.name) or _RECIPES.get(draft.operator.group):
        recipe(draft)
