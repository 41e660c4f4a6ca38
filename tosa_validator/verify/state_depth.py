"""How many calls it takes for a model's state to fill with what its inputs gave."""

from math import ceil, prod

from tosa_validator.formats.tflite.model import Model, Subgraph, Tensor

# Enough for what one call stores to be read by the next, and for that to be read in turn.
FEW_CALLS = 3
_MOST_CALLS = 512


def calls_to_fill(model: Model) -> int:
    """Streaming layers are taken to follow one another, so their delays add up."""
    return min(FEW_CALLS + sum(map(_delay, model.subgraphs)), _MOST_CALLS)


def _delay(subgraph: Subgraph) -> int:
    """A streaming layer joins a few new frames to the many that it has kept. An SVDF does so inside."""
    kept = {x for x in subgraph.tensors if x.is_variable}
    delay = 0
    for op in subgraph.operators:
        operands = [x for x in op.inputs if x and x.data is None]
        old, new = [x for x in operands if x in kept], [x for x in operands if x not in kept]
        if op.type == "READ_VARIABLE" or (old and not new):
            kept.update(op.outputs)
        elif op.type == "CONCATENATION" and old:
            delay += ceil(_size(old) / max(_size(new), 1))
        elif op.type == "SVDF" and (time_weights := op.inputs[2]):
            delay += time_weights.shape[-1]
    return delay


def _size(tensors: list[Tensor]) -> int:
    return sum(prod(x.shape) for x in tensors)
