"""The inputs of a graph, by the names and positions that users give them."""

from __future__ import annotations

from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Graph, Tensor, is_dynamic


def could_be(tensor: Tensor, shape: tuple[int, ...]) -> bool:
    if not tensor.ranked:
        return True
    pairs = zip(tensor.shape, shape, strict=False)
    return len(tensor.shape) == len(shape) and all(own in (size, UNKNOWN_DIMENSION) for own, size in pairs)


def inputs_by_key(graph: Graph) -> dict[str, list[Tensor]]:
    """The inputs by name (`%arg0` also as `arg0`) and by position in the first entry. A name wins a clash."""
    inputs = [tensor for entry in graph.entries for tensor in entry.inputs]
    keys: dict[str, list[Tensor]] = {}
    for tensor in inputs:
        if tensor.name:
            keys.setdefault(tensor.name, []).append(tensor)
    for name in list(keys):
        if name.startswith("%") and not name[1:].isdecimal():
            keys.setdefault(name[1:], keys[name])
    for position, tensor in enumerate(graph.entries[0].inputs if graph.entries else ()):
        keys.setdefault(str(position), [tensor])
    return keys


def open_keys(graph: Graph) -> set[str]:
    """The names and positions of the inputs that have unknown dimensions."""
    return {key for key, inputs in inputs_by_key(graph).items() if any(map(is_dynamic, inputs))}
