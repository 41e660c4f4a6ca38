"""Whether a compiled file can stand in for its model: firmware reads and writes its tensors by the model's terms."""

from collections.abc import Iterator, Mapping, Sequence

from tosa_validator.formats.tflite.model import BITS, Model, Tensor
from tosa_validator.npu.arena import size_of
from tosa_validator.run.ports import Entry, entries_of
from tosa_validator.verify.runner_types import Array

# What Vela calls a tensor that had no name.
_NO_NAME = "<unnamed>"


def counterpart(entry: Entry, compiled: Model) -> Entry | None:
    """Returns the compiled file's entry point for one of the model's, if it has one."""
    found = entries_of(compiled, entry.key) if entry.key is not None else []
    return found[0] if found else Entry(compiled.subgraphs[0], None) if entry.subgraph.index == 0 else None


def fits(entry: Entry, other: Entry) -> bool:
    """Whether the same bytes can go in and come out, whatever else is said of them."""

    def sizes(each: Entry) -> list[list[tuple[int, int]]]:
        return [
            [(size_of(x), BITS.get(x.type, 0)) for x in ends] for ends in (each.subgraph.inputs, each.subgraph.outputs)
        ]

    return sizes(entry) == sizes(other)


def as_firmware_reads(got: Array, want: Array) -> Array:
    """Takes an output's bytes to be of the model's type and shape."""
    return got.ravel().view(want.dtype).reshape(want.shape) if got.nbytes == want.nbytes else got


def interface_faults(entry: Entry, compiled: Model) -> Iterator[str]:
    """Yields a sentence for each way in which an entry point of the compiled file is not the model's."""
    other = counterpart(entry, compiled)
    if entry.signature and not (other and other.signature):
        yield f"It lacks the signature {entry.key!r}."
    if other is None:
        return
    for role in "inputs", "outputs":
        ours, theirs = getattr(entry.subgraph, role), getattr(other.subgraph, role)
        yield from _in_order(role, ours, theirs)
        if entry.signature and other.signature:
            names = _places(getattr(entry.signature, role), ours), _places(getattr(other.signature, role), theirs)
            if names[0] != names[1]:
                yield f"The signature gives its {role} the names {names[1]}, and the model's gives {names[0]}."


def _places(named: Mapping[str, Tensor], tensors: Sequence[Tensor]) -> dict[str, int | None]:
    return {name: tensors.index(tensor) if tensor in tensors else None for name, tensor in named.items()}


def _in_order(role: str, ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> Iterator[str]:
    if len(ours) != len(theirs):
        yield f"The number of its {role} is {len(theirs)}, and the model's is {len(ours)}."
        return
    for position, pair in enumerate(zip(ours, theirs, strict=True)):
        wanted, found = map(_described, pair)
        if changed := [aspect for aspect in wanted if wanted[aspect] != found[aspect]]:
            has, lacks = (", ".join(each[aspect] for aspect in changed) for each in (found, wanted))
            yield f"{role[:-1].capitalize()} {position} has {has}, and the model's has {lacks}."


def _described(tensor: Tensor) -> dict[str, str]:
    name = tensor.name.replace(_NO_NAME, "")
    scales, zero_points = (
        " ".join(f"{number:.9g}" for number in numbers) for numbers in (tensor.scales, tensor.zero_points)
    )
    return {
        "name": f'the name "{name}"' if name else "no name",
        "type": f"the type {tensor.type.lower()}",
        "shape": f"the shape {list(tensor.shape)}",
        "quantization": f"the scale {scales} with zero point {zero_points or 0}" if scales else "no scale",
    }
