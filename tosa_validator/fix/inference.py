"""What the mappings work out about a model's tensors: the shape of each, and the values of those that are constant."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

from tosa_rules import VERSIONS, widest_target
from tosa_validator.core import limits
from tosa_validator.fix.liveness import reachable_subgraphs
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor
from tosa_validator.graph import nodes
from tosa_validator.mapping.building.builder import Builder
from tosa_validator.mapping.carriers import CARRIERS, carried_shape
from tosa_validator.mapping.dispatch import map_operator
from tosa_validator.mapping.operands import Operand
from tosa_validator.mapping.refusals import Refusal
from tosa_validator.mapping.tflite_checks.whole_model import check_model
from tosa_validator.mapping.walk import ModelContext, Walk


def infer(
    model: Model, entries: Sequence[Subgraph], given: Mapping[Tensor, tuple[int, ...]]
) -> dict[Tensor, list[Operand]]:
    """What each tensor holds, once for each place that its subgraph is called from. Any in doubt is left out."""
    walks: dict[Walk, None] = {}
    # Another signature may call a subgraph with other shapes.
    doubtful = reachable_subgraphs(model, but_for=entries)

    def recording(walk: Walk, operator: Operator) -> None:
        walks[walk] = None
        before = len(walks)
        try:
            map_operator(walk, operator)
        except Refusal:
            # A loop that is refused may have shapes that hold only for its first turn.
            doubtful.update(inner.subgraph for inner in islice(reversed(walks), len(walks) - before))
            raise

    count = sum(len(subgraph.operators) for subgraph in model.subgraphs)
    g = Builder(widest_target(VERSIONS[0]), None, limits.MAX_EXTRA_NODES + limits.MAX_NODES_PER_OPERATOR * count)
    context = ModelContext(model, g, check_model(model)[1], recording)
    for subgraph in entries:
        walk = Walk(context, subgraph, [])
        walks[walk] = None
        for tensor in subgraph.inputs:
            _enter(walk, tensor, given.get(tensor))
        walk.run()
    held = defaultdict(list)
    for walk in walks:
        for tensor, operand in walk.operands.items():
            held[tensor].append(operand)
    unsure = set().union(*(walk.unsure for walk in walks), *(subgraph.tensors for subgraph in doubtful))
    return {tensor: operands for tensor, operands in held.items() if tensor not in unsure}


def _enter(walk: Walk, tensor: Tensor, given: tuple[int, ...] | None) -> None:
    """An open batch keeps its stored size, as in a check. Any other unknown dimension must be given."""
    if tensor.type not in CARRIERS or (given is None and -1 in (tensor.signature or ())[1:]):
        walk.unmapped.add(tensor)
        walk.unsure.add(tensor)
    else:
        walk.bind(tensor, nodes.Tensor(CARRIERS[tensor.type], carried_shape(tensor, given or tensor.shape)))
