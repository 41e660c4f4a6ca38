"""Control flow."""

from tosa_validator.interpreter.arrays import Array
from tosa_validator.interpreter.binding import RegionFunction
from tosa_validator.interpreter.registry import computes


@computes("COND_IF", widens=False)
def cond_if(
    condition: Array, input_list: list[Array], then_graph: RegionFunction, else_graph: RegionFunction
) -> list[Array]:
    return then_graph(input_list) if condition.item() else else_graph(input_list)


@computes("WHILE_LOOP", widens=False)
def while_loop(input_list: list[Array], cond_graph: RegionFunction, body_graph: RegionFunction) -> list[Array]:
    while cond_graph(input_list)[0].item():
        input_list = body_graph(input_list)
    return input_list
