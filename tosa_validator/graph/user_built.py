"""Graphs that a caller builds in memory: their constants, and the Python types that the engine takes for granted."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from numbers import Integral, Real

from tosa_rules.language import fits, is_integer
from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.core.findings import Finding, Location
from tosa_validator.graph.constants import Constant, Listed
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Graph, Node, Region, Tensor
from tosa_validator.graph.packing import BITS
from tosa_validator.graph.traversal import regions_within


def literal(dtype: str, shape: Sequence[int], values: Iterable[float]) -> Tensor:
    """A constant operand that needs no CONST node. `values` is flat; for a shape value, `dtype` is `shape`."""
    require_type(dtype, str, "a type is named by a string")
    require_type(shape, Iterable, "a shape is a tuple of integers")
    shape = tuple(int(size) if isinstance(size, Integral) else size for size in shape)
    _require_shape(shape)
    require_type(values, Iterable, "the values are a list of numbers")
    if dtype not in BITS:
        raise unknown_type(dtype)
    listed = [_converted(value, dtype) for value in values]
    if len(listed) != prod(shape):
        raise UsageError(f"the shape {tuple(shape)} holds {prod(shape)} values, not {len(listed)}")
    return Tensor(dtype, tuple(shape), Listed(dtype, listed))


def unknown_type(dtype: str) -> UsageError:
    return UsageError(f"{dtype!r} is not a type of TOSA's; they are {', '.join(BITS)}")


def require_well_typed(graph: Graph) -> None:
    """Raises UsageError if a part of the graph is not the Python object that belongs there."""
    _require_list(graph.entries, Region, "a Graph's entries")
    _require_list(graph.findings, Finding, "a Graph's findings")
    _require_list(graph.variables, Node, "a Graph's variables")
    require_type(graph.version, str | None, "a Graph's version is a string")
    require_type(graph.target, str | None, "a Graph's target is a string")
    for region in regions_within([Region("", [], graph.variables, []), *graph.entries]):
        _require_list(region.nodes, Node, "a Region's nodes")
        _require_tensors(region)
        for node in region.nodes:
            require_type(node.op, str, "a Node's op is a string")
            require_type(node.attributes, Mapping, "a Node's attributes are a dict")
            require_type(node.origin, Location | None, "a Node's origin is a Location")
            _require_tensors(node)


def with_plain_numbers(graph: Graph) -> Graph:
    """The graph, or a copy in which the attributes that were numpy's numbers and arrays are Python's."""
    regions = {each: Region(each.name, each.inputs, [], each.outputs) for each in regions_within(graph.entries)}
    nodes = [*graph.variables, *(node for region in regions for node in region.nodes)]
    if all(plain(value) is value for node in nodes for value in node.attributes.values()):
        return graph

    def copied(node: Node) -> Node:
        attributes = {
            name: regions.get(value, value) if isinstance(value, Region) else plain(value)
            for name, value in node.attributes.items()
        }
        return Node(node.op, node.inputs, node.outputs, attributes, node.origin)

    for original, region in regions.items():
        region.nodes = list(map(copied, original.nodes))
    entries, variables = [regions[each] for each in graph.entries], list(map(copied, graph.variables))
    return Graph(entries, variables, graph.version, graph.target, graph.findings)


def plain(value: object) -> object:
    """Python's number or tuple for one of numpy's numbers or arrays, or a list of those. Anything else stays."""
    if isinstance(value, list | tuple) and any(hasattr(each, "tolist") for each in value):
        return tuple(map(plain, value))
    if not hasattr(value, "tolist") or isinstance(value, type):
        return value
    listed = value.tolist()
    return tuple(listed) if isinstance(listed, list) else listed


def _require_list(given: object, kind: type, what: str) -> None:
    if not isinstance(given, list | tuple) or not all(isinstance(each, kind) for each in given):
        raise UsageError(f"{what} must be a list of {kind.__name__} objects")


def _require_tensors(owner: Region | Node) -> None:
    for tensors in (owner.inputs, owner.outputs):
        _require_list(tensors, Tensor, f"the inputs and outputs of a {type(owner).__name__}")
        for tensor in tensors:
            _require_tensor(tensor)


def _require_tensor(tensor: Tensor) -> None:
    require_type(tensor.dtype, str, "a Tensor's dtype is a string")
    require_type(tensor.name, str, "a Tensor's name is a string")
    _require_shape(tensor.shape)
    if not isinstance(tensor.data, Constant | None):
        raise UsageError(f"make a constant with literal(dtype, shape, values), not with data=: {tensor!r}")


def _require_shape(shape: object) -> None:
    if not isinstance(shape, list | tuple) or not all(type(size) is int for size in shape):
        raise UsageError(f"a shape is a tuple of Python's int, with {UNKNOWN_DIMENSION} for an unknown size: {shape!r}")


def _converted(value: object, dtype: str) -> float:
    if dtype == "bool":
        return bool(value)
    whole = "i64" if dtype == "shape" else dtype
    if is_integer(whole) and isinstance(value, Integral) and fits(int(value), whole):
        return int(value)
    if not is_integer(whole) and isinstance(value, Real):
        return float(value)
    raise UsageError(f"{value!r} is not a value of type {dtype}")
