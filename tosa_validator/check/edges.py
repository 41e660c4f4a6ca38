"""The conversions at a model's inputs and outputs, which a host could do instead.

The diagnosis, `--accept-io` and `fix` all take them from here, so that they agree on what an edge is.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor, callees
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernels

FLOATS = frozenset({"FLOAT16", "BFLOAT16", "FLOAT32", "FLOAT64"})
# These only rearrange their first operand, so a conversion gives the same values on either side of them.
LAYOUT_CHANGES = frozenset({"RESHAPE", "TRANSPOSE", "SQUEEZE", "EXPAND_DIMS"})

_OUTER_TYPES = FLOATS | {"INT64"}
_INNER_TYPES = frozenset({"BOOL", "INT8", "UINT8", "INT16", "INT32"})


class Edge(NamedTuple):
    """A float or int64 input or output, `outer`, that the model does nothing with but convert.

    `conversions` are QUANTIZE, DEQUANTIZE or CAST. An input may have several, and outputs may share one. `moves` lie
    between them and `outer`, and `shape_readers` are the SHAPE operators that read any tensor on the way. Of
    outputs that share a conversion, the first has all of those. It `needs_outer_type` if TFLite Micro runs the model
    only while the moves keep that type.
    """

    subgraph: Subgraph
    outer: Tensor
    is_input: bool
    conversions: tuple[Operator, ...]
    moves: tuple[Operator, ...]
    shape_readers: tuple[Operator, ...]
    needs_outer_type: bool = False

    @property
    def operators(self) -> tuple[Operator, ...]:
        return (*self.conversions, *self.moves, *self.shape_readers)

    @property
    def inner(self) -> Tensor | None:
        """A tensor with the type, scale and zero point that the host would use, or None if no single one would do."""
        sides = [each for op in self.conversions for each in (op.outputs if self.is_input else op.inputs) if each]
        forms = {(each.type, tuple(each.scales), tuple(each.zero_points)) for each in sides}
        kinds = {op.type for op in self.conversions}
        return sides[0] if len(forms) == len(kinds) == 1 and len(sides[0].scales) <= 1 else None

    @property
    def can_move(self) -> bool:
        """Whether a host could take it over. A host applies any scale that it finds, which a CAST would ignore."""
        if self.inner is None or self.needs_outer_type:
            return False
        return bool(self.inner.scales) == (self.conversions[0].type != "CAST")


class Flow:
    """Which operator writes each tensor of a subgraph, and which read it."""

    def __init__(self, subgraph: Subgraph) -> None:
        self.subgraph = subgraph
        self.outputs = frozenset(subgraph.outputs)
        self.writer = {tensor: op for op in subgraph.operators for tensor in op.outputs}
        self.readers: defaultdict[Tensor, list[Operator]] = defaultdict(list)
        for op in subgraph.operators:
            for tensor in dict.fromkeys(filter(None, op.inputs)):
                self.readers[tensor].append(op)

    def spread(self, tensor: Tensor) -> tuple[list[Tensor], list[Operator], list[Operator]]:
        """The tensor and all its rearrangements, the moves that make those, and every other operator that reads one."""
        tensors = [tensor]
        moves: dict[Operator, None] = {}
        others: dict[Operator, None] = {}
        for each in tensors:
            for op in self.readers[each]:
                if _moved_by(op) is not each:
                    others[op] = None
                elif op not in moves:
                    moves[op] = None
                    tensors += op.outputs
        return tensors, list(moves), list(others)


def entry_subgraphs(model: Model) -> list[Subgraph]:
    """Returns the subgraphs that the host runs, and that no operator calls."""
    called = {index for subgraph in model.subgraphs for op in subgraph.operators for _, index in callees(op)}
    entries = dict.fromkeys([model.subgraphs[0], *(signature.subgraph for signature in model.signatures)])
    return [subgraph for subgraph in entries if subgraph.index not in called]


def edges_of(model: Model) -> list[Edge]:
    flows = map(Flow, entry_subgraphs(model))
    edges = [(flow, edge) for flow in flows for edge in (*_at_inputs(flow), *_at_outputs(flow))]
    wide = {edge.conversions for flow, edge in edges if _transposes_any_int32(flow, edge)}
    if wide and micro_has_kernels(model):
        return [edge._replace(needs_outer_type=edge.conversions in wide) for _, edge in edges]
    return [edge for _, edge in edges]


def largest_index(flow: Flow, tensor: Tensor) -> int | None:
    """The most that a tensor can hold, if it has the results of ARG_MAX or ARG_MIN and they fit in 16 bits."""
    op = flow.writer.get(tensor)
    for _ in flow.subgraph.operators:  # A damaged model may have a cycle.
        if op is None or (moved := _moved_by(op)) is None:
            break
        op = flow.writer.get(moved)
    if op is None or op.type not in ("ARG_MAX", "ARG_MIN") or len(op.inputs) != 2:
        return None
    searched, axis = op.inputs
    if searched is None or axis is None or axis.data is None:
        return None
    shape, at = searched.signature or searched.shape, int.from_bytes(axis.data[:4], "little", signed=True)
    return shape[at] - 1 if -len(shape) <= at < len(shape) and 0 < shape[at] <= 1 << 15 else None


def _transposes_any_int32(flow: Flow, edge: Edge) -> bool:
    """TFLite Micro has no TRANSPOSE of int32, and only small indices can go through one of a narrower type."""
    if edge.inner is None or edge.inner.type != "INT32" or all(op.type != "TRANSPOSE" for op in edge.moves):
        return False
    return largest_index(flow, edge.inner) is None


def _at_inputs(flow: Flow) -> Iterator[Edge]:
    for outer in dict.fromkeys(flow.subgraph.inputs):
        if outer.type in _OUTER_TYPES:
            tensors, moves, others = flow.spread(outer)
            shape_readers = tuple(op for op in others if op.type == "SHAPE")
            conversions = tuple(op for op in others if op.type != "SHAPE")
            if conversions and all(map(_converts_inwards, conversions)) and flow.outputs.isdisjoint(tensors):
                yield Edge(flow.subgraph, outer, True, conversions, tuple(moves), shape_readers)


def _at_outputs(flow: Flow) -> Iterator[Edge]:
    for op in filter(_converts_outwards, flow.subgraph.operators):
        tensors, moves, others = flow.spread(op.outputs[0])
        if all(other.type == "SHAPE" for other in others):
            for at, outer in enumerate(filter(flow.outputs.__contains__, tensors)):
                yield Edge(flow.subgraph, outer, False, (op,), () if at else tuple(moves), () if at else tuple(others))


def _moved_by(op: Operator) -> Tensor | None:
    moved = op.inputs[0] if op.type in LAYOUT_CHANGES and op.inputs and len(op.outputs) == 1 else None
    return moved if moved and moved.type == op.outputs[0].type else None


def _converts_inwards(op: Operator) -> bool:
    return op.type in ("QUANTIZE", "CAST") and _converts(op, _OUTER_TYPES, _INNER_TYPES)


def _converts_outwards(op: Operator) -> bool:
    return op.type in ("DEQUANTIZE", "CAST") and _converts(op, _INNER_TYPES, _OUTER_TYPES)


def _converts(op: Operator, given: frozenset[str], made: frozenset[str]) -> bool:
    operand = op.inputs[0] if len(op.inputs) == len(op.outputs) == 1 else None
    return operand is not None and operand.data is None and operand.type in given and op.outputs[0].type in made
