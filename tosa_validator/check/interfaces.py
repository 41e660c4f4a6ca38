"""Works out what an application must know of an exported graph."""

from collections.abc import Iterator, Sequence

from tosa_validator.check.parts import CheckedPart
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph import packing
from tosa_validator.mapping.entries import selected_entries
from tosa_validator.report.exported import Interface, Quantization, StateVariable


def interface_of(part: CheckedPart, signature: str | None, state_file: str) -> Interface:
    """The writers take a graph's first entry alone. `state_file` is where initial values go if they need a file."""
    if part.model is None:
        return Interface(other_functions=tuple(entry.name for entry in part.graph.entries[1:]))
    written, *others = selected_entries(part.model, signature)
    state = tuple(_state(part, written))
    return Interface(
        other_signatures=tuple(each.key for each in part.model.signatures if each.subgraph in others),
        quantized_inputs=_quantized(written.inputs),
        quantized_outputs=_quantized(written.outputs),
        state=state,
        state_file=state_file if any(variable.fill is None for variable in state) else None,
    )


def _quantized(tensors: Sequence[tflite.Tensor]) -> tuple[Quantization, ...]:
    return tuple(
        Quantization(x.name, position, x.type.lower(), tuple(x.scales), tuple(x.zero_points) or (0,))
        for position, x in enumerate(tensors)
        if x.scales and "INT" in x.type
    )


def _state(part: CheckedPart, subgraph: tflite.Subgraph) -> Iterator[StateVariable]:
    for at, x in enumerate(part.state):
        initial = bytes(x.data.raw()) if x.data else b""
        width = packing.byte_size(x.dtype, 1)
        is_uniform = initial[width:] == initial[:-width]
        fill = packing.unpack(x.dtype, initial, 1)[0] if is_uniform else None
        positions = len(subgraph.inputs) + at, len(subgraph.outputs) + at
        yield StateVariable(x.name, *positions, x.dtype, x.shape, initial, fill)
