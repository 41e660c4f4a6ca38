"""The numbers of a case. They are chosen to tell implementations apart, and break no requirement.

`values` has numbers of each type, and `operands` gives them to a node. An operator that needs more than that, because
some values are unpredictable or would hide others, has a function in `elementwise`, `rescale` or `tensor`.
"""

from collections.abc import Mapping

from tosa_validator.graph.nodes import Tensor
from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite.data import elementwise, rescale, tensor
from tosa_validator.suite.data.operands import Operands
from tosa_validator.suite.draft import Draft

_CHOOSERS = {
    name: choose
    for module in (elementwise, rescale, tensor)
    for names, choose in module.DATA.items()
    for name in names.split()
}


def fill(draft: Draft, given: Mapping[Tensor, Array] | None = None) -> dict[Tensor, Array]:
    """Gives each constant of a finished draft its data, and returns an array for every tensor operand.

    In a graph of several operators, `given` has the values of the tensors that are there already.
    """
    operands = Operands(draft, given)
    if operands.special:
        elementwise.pair_landmarks(operands)
    if choose := _CHOOSERS.get(draft.operator.name):
        choose(operands)
    return operands.finished()
