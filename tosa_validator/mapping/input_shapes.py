"""Settles the shape of each of a model's inputs, since TOSA has no unknown dimension."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Finding, Location
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.mapping import rules


def spelled(shape: Sequence[int]) -> str:
    return "x".join("?" if size < 0 else str(size) for size in shape) or "a scalar"


def open_inputs(model: tflite.Model, signature: str | None) -> set[str]:
    """The names and positions of the inputs that have unknown dimensions."""
    signatures = [each for each in model.signatures if signature in (None, each.key)]
    entries = ([model.subgraphs[0]] if signature is None else []) + [each.subgraph for each in signatures]
    names = {tensor.name for subgraph in entries for tensor in subgraph.inputs if tensor.signature}
    names.update(position for position, tensor in _by_position(entries) if tensor.signature)
    return names.union(name for each in signatures for name, tensor in each.inputs.items() if tensor.signature)


def _by_position(entries: Sequence[tflite.Subgraph]) -> list[tuple[str, tflite.Tensor]]:
    return [(str(position), tensor) for subgraph in entries[:1] for position, tensor in enumerate(subgraph.inputs)]


def given_shapes(
    model: tflite.Model, entries: Sequence[tflite.Subgraph], shapes: Mapping[str, Sequence[int]]
) -> dict[tflite.Tensor, tuple[int, ...]]:
    """Match the user's shapes to inputs, by the tensor's name, its name in a signature, or else its position."""
    named = [(tensor.name, tensor) for subgraph in entries for tensor in subgraph.inputs]
    named += [pair for each in model.signatures if each.subgraph in entries for pair in each.inputs.items()]
    given = {}
    for name, shape in shapes.items():
        tensors = [tensor for known, tensor in named if known == name]
        tensors = tensors or [tensor for position, tensor in _by_position(entries) if position == name]
        if not tensors:
            known_names = ", ".join(dict.fromkeys(repr(known) for known, _ in named)) or "none"
            raise UsageError(f"the model has no input named {name!r}; its inputs are {known_names}")
        for tensor in tensors:
            _check_fit(name, tuple(shape), tensor.signature or tensor.shape)
            given[tensor] = tuple(shape)
    return given


def _check_fit(name: str, shape: tuple[int, ...], pattern: tuple[int, ...]) -> None:
    if not all(isinstance(size, int) and 0 < size < 1 << 31 for size in shape):
        raise UsageError(f"the shape given for {name!r} must have whole sizes from 1 to {(1 << 31) - 1}")
    if len(shape) != len(pattern) or any(fixed not in (-1, size) for size, fixed in zip(shape, pattern, strict=True)):
        raise UsageError(f"the input {name!r} is {spelled(pattern)}, so it cannot be {spelled(shape)}")


def batch_assumption(tensor: tflite.Tensor) -> str | None:
    """What is assumed of an input whose first dimension alone is unknown."""
    signature = tensor.signature
    if signature and signature[0] < 0 and min(signature[1:], default=0) >= 0:
        return f'input "{tensor.name}" is {spelled(signature)}, and was checked as {spelled(tensor.shape)}'
    return None


def unknown_dimensions(tensor: tflite.Tensor, location: Location) -> Finding | None:
    signature = tensor.signature
    if not signature or min(signature[1:], default=0) >= 0:
        return None
    return rules.UNKNOWN_DIMENSION.finding(
        location,
        f'input "{tensor.name}" is {spelled(signature)}, and TOSA has no unknown dimension',
        f"Pass --input-shape {tensor.name}={spelled(signature)}, with a size for each '?'.",
    )
