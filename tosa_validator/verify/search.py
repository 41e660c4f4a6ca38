"""Searches for inputs that move an output which random ones leave nearly still.

It climbs in both directions. While the output is stuck at one end of its range, the tensors just before it show
which way is up. Only LiteRT runs, so the inputs that it finds suit any other form of the model too.
"""

from dataclasses import dataclass
from functools import cache
from math import prod

import numpy as np

from tosa_validator.check.diagnosis.macs import macs_of_operator
from tosa_validator.core.errors import RunError
from tosa_validator.core.worker import OutOfTime
from tosa_validator.formats.tflite.model import Subgraph, Tensor
from tosa_validator.verify.made_inputs import from_texture
from tosa_validator.verify.narrow_types import COMPARED_TYPES, value_type_of
from tosa_validator.verify.runner_types import Array, Calls, Results
from tosa_validator.verify.session import Session, Trial
from tosa_validator.verify.textures import changed, texture
from tosa_validator.verify.tolerances import Measure
from tosa_validator.verify.variation import Variation, variation_of

# Work is counted in multiply-accumulates and not in seconds, so that a seed gives the same inputs on any machine.
_WORK = 3e10
_WORK_PER_CALL = 1e5
_WORK_PER_VALUE = 10
_FEWEST_TRIES, _MOST_TRIES = 8, 1000
_FRESH_SHARE = 0.2
_WATCHED_TENSORS = 5
_TABLE_OPERAND = {"GATHER": 0, "EMBEDDING_LOOKUP": 1}


@dataclass(frozen=True)
class _Try:
    """`heights` say how far the output, and then each tensor before it, has moved up and down."""

    textures: list[Array]
    trial: Trial
    heights: dict[int, list[float]]


def affordable_tries(session: Session, calls: int) -> int:
    operators = [op for subgraph in session.model.subgraphs for op in subgraph.operators]
    values = sum(prod(x.shape) for op in operators for x in op.outputs)
    work = _WORK_PER_CALL + _WORK_PER_VALUE * values + sum(macs_of_operator(op, {}) for op in operators)
    return int(np.clip(_WORK / (work * calls), _FEWEST_TRIES, _MOST_TRIES))


def search(
    session: Session, start: Trial, position: int, measure: Measure, tries: int, rng: np.random.Generator
) -> list[Trial]:
    """The trials that take the output at `position` farthest up and down from `start`, if they move it at all."""
    subgraph = session.entry.subgraph
    watched, outputs = [x.index for x in _leading_to(subgraph.outputs[position], subgraph)], len(subgraph.outputs)
    shapes = [(len(start.calls), *np.shape(values)) for values in start.calls[0]]

    @cache
    def usual() -> list[Array]:
        return [np.median(x, axis=0) for x in _stacked(session.run_litert(start.calls, watched))]

    def variation(trial: Trial) -> Variation:
        return variation_of(position, measure, [start.expected, trial.expected])

    best: dict[int, _Try] = {}
    for count in range(tries):
        parent = best.get(1 if count % 2 else -1)
        if parent is None or count < _FEWEST_TRIES or rng.random() < _FRESH_SHARE:
            textures = [texture(shape, rng) for shape in shapes]
        else:
            textures = [changed(each, rng) for each in parent.textures]
        calls = calls_from(textures, subgraph, rng)
        try:
            results = session.run_litert(calls, [*(x.index for x in subgraph.outputs), *watched])
        except OutOfTime:
            raise
        except RunError:
            continue
        trial = Trial("searched", calls, [each[:outputs] for each in results])
        if variation(trial).is_lively:
            return [trial]
        moves = [x - middle for x, middle in zip(_stacked([each[outputs:] for each in results]), usual(), strict=True)]
        tried = _Try(textures, trial, {way: [(way * x).max(initial=0) for x in moves] for way in (1, -1)})
        best |= {way: tried for way in (1, -1) if way not in best or tried.heights[way] >= best[way].heights[way]}
    distinct = {id(each): each.trial for each in best.values()}.values()
    return [each for each in distinct if variation(each).size]


def _leading_to(output: Tensor, subgraph: Subgraph) -> list[Tensor]:
    """The output, and then the nearest tensors that it is computed from."""
    writers = {x: op for op in subgraph.operators for x in op.outputs}
    tensors = [output]
    for tensor in tensors:
        if tensor in writers and len(tensors) < _WATCHED_TENSORS:
            operands = (x for x in dict.fromkeys(writers[tensor].inputs) if x and x in writers and x not in tensors)
            tensors += [x for x in operands if x.type in COMPARED_TYPES and 0 not in x.shape]
    return tensors


def _stacked(results: Results) -> list[Array]:
    """Each tensor as finite floats, with the calls along its first axis."""
    return [np.nan_to_num(np.real(each).astype(np.float64), posinf=0, neginf=0) for each in zip(*results, strict=True)]


def calls_from(textures: list[Array], subgraph: Subgraph, rng: np.random.Generator) -> Calls:
    inputs, rows = zip(subgraph.inputs, textures, strict=True), _table_rows(subgraph)
    return list(
        zip(*(from_texture(value_type_of(x), each, bool(x.scales), rows, rng) for x, each in inputs), strict=True)
    )


def _table_rows(subgraph: Subgraph) -> int | None:
    """The length of the shortest constant table that the model looks rows up in, which its tokens must stay below."""
    tables = (op.inputs[_TABLE_OPERAND[op.type]] for op in subgraph.operators if op.type in _TABLE_OPERAND)
    return min((x.shape[0] for x in tables if x and x.data is not None and x.shape), default=None)
