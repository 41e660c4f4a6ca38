"""Whatever layouts Vela chooses, no tensor is overwritten while it is needed."""

import random

import pytest

from tosa_validator.compile.linking import OperatorEntry, SubgraphEntry, TensorEntry
from tosa_validator.compile.memory_plan import plan_memory
from tosa_validator.formats.tflite.table_tree import Table, operator_code


def tensor(size):
    return TensorEntry(Table("Tensor", type=9, shape=[size]))


def span(x):
    return range(x.offset, x.offset + x.size)


def random_subgraph(rng):
    """Operators of the NPU have their inputs and outputs at random places in a scratch tensor, and use inputs up."""
    live, layouts = [tensor(rng.randint(1, 40)) for _ in range(3)], {}
    subgraph = SubgraphEntry(Table("SubGraph"), [], list(live), [], [])
    for _ in range(8):
        inputs = rng.sample(live, min(len(live), rng.randint(1, 3)))
        outputs = [tensor(rng.randint(1, 40)) for _ in range(rng.randint(1, 3))]
        op = OperatorEntry(Table("Operator"), operator_code("ADD", None, 1), list(inputs), list(outputs))
        if rng.random() < 0.6:
            op.inputs.append(scratch := tensor(5 * 48))
            layouts[op] = {scratch: 0}
            for ends in inputs, outputs:
                layouts[op] |= zip(ends, rng.sample(range(0, 5 * 48, 48), len(ends)), strict=True)
            live = [x for x in live if x not in inputs]
        subgraph.operators.append(op)
        live += outputs
    subgraph.outputs = live
    return subgraph, layouts


@pytest.mark.parametrize("seed", range(100))
def test_every_value_survives_until_it_is_read(seed):
    subgraph, layouts = random_subgraph(random.Random(seed))
    scratches = {op: next(iter(layout)) for op, layout in layouts.items()}
    plan_memory(subgraph, layouts, 32)
    arena = {at: x for x in subgraph.inputs for at in span(x)}
    for op in subgraph.operators:
        inputs = [x for x in op.inputs if x.buffer is None and x is not scratches.get(op)]
        assert all(arena[at] is x for x in inputs for at in span(x))
        if op in layouts:
            assert all(x.offset == scratches[op].offset + at for x, at in layouts[op].items())
            arena |= dict.fromkeys(span(scratches[op]))
        else:
            assert not any(set(span(x)) & set(span(y)) for x in inputs for y in op.outputs)
        arena |= {at: x for x in op.outputs for at in span(x)}
    assert all(arena[at] is x for x in subgraph.outputs for at in span(x))
    assert all(x.offset >= 32 and x.offset % 16 == 0 for x in subgraph.used() if x.buffer is None)
