"""Trials with fewer operators. What a missing operator gave becomes an input, with the values that it had."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from tosa_validator.graph.nodes import Node, Tensor
from tosa_validator.interpreter.arrays import Array
from tosa_validator.suite.data.values import constant_like
from tosa_validator.testing.shrinking.trials import Trial


def fewer_operators(trial: Trial) -> Iterator[tuple[Hashable, Trial]]:
    """Yields smaller trials, boldest first, each with a key that names the change."""
    nodes, values = trial.nodes, trial.values()
    length = len(nodes) // 2
    while length:
        for start in reversed(range(0, len(nodes), length)):
            kept = [*nodes[:start], *nodes[start + length :]]
            yield ("cut", *map(_key, nodes[start : start + length])), _part(trial, kept, values, trial.outputs)
        length //= 2
    for node in nodes if len(nodes) > 1 else ():
        yield from _bypassed(trial, node, values)
    read = {x for node in nodes for x in node.inputs}
    for output in (x for x in trial.outputs if x in read):
        yield ("hide", output.name), _part(trial, nodes, values, [x for x in trial.outputs if x is not output])


def _key(node: Node) -> Hashable:
    return node.op, *(x.name for x in node.outputs or node.inputs)


def _bypassed(trial: Trial, node: Node, values: Mapping[Tensor, Array]) -> Iterator[tuple[Hashable, Trial]]:
    """Joins a node's readers to an operand like its result, which keeps the nodes on either side together."""
    for result in node.outputs[:1]:
        for operand in node.inputs:
            if (operand.dtype, operand.shape) == (result.dtype, result.shape) and operand not in trial.inputs:
                kept = [
                    Node(each.op, [operand if x is result else x for x in each.inputs], each.outputs, each.attributes)
                    for each in trial.nodes
                    if each is not node
                ]
                yield ("bypass", _key(node), operand.name), _part(trial, kept, values, trial.outputs)


def _part(trial: Trial, nodes: Sequence[Node], values: Mapping[Tensor, Array], shown: Sequence[Tensor]) -> Trial:
    """Makes a trial of some nodes. Its outputs are the results that nothing reads, and any that are `shown`."""
    made = dict.fromkeys(x for node in nodes for x in node.outputs)
    read = dict.fromkeys(x for node in nodes for x in node.inputs)
    needed = [x for x in read if x not in made and x.data is None]
    shapes = {x: constant_like(x, values[x]) for x in needed if x.dtype == "shape"}
    return Trial(
        trial.original,
        [Node(each.op, [shapes.get(x, x) for x in each.inputs], each.outputs, each.attributes) for each in nodes],
        {x: values[x] for x in needed if x not in shapes},
        [x for x in made if x.dtype != "shape" and (x not in read or x in shown)],
    )
