"""Works out what firmware must know of a compiled file."""

from collections.abc import Iterator, Sequence

from tosa_validator.compile.candidate import STATE_OPERATORS, Compiled
from tosa_validator.compile.labels import labelled
from tosa_validator.compile.resolver import resolver_lines
from tosa_validator.compile.result import End, Firmware, Shortage
from tosa_validator.core.findings import counted
from tosa_validator.formats.ethos_u import NPU_OPERATOR
from tosa_validator.formats.tflite.model import Model, Tensor
from tosa_validator.report.vela import Placement
from tosa_validator.run.ports import Entry, entries_of

_TENSORS_BLAMED = 5


def firmware_of(compiled: Compiled, model: Model) -> Firmware:
    summary, entries = compiled.runs[0].summary, entries_of(model, None)
    return Firmware(
        summary["system_config"],
        summary["memory_mode"],
        compiled.arena_memory,
        compiled.arena_bytes,
        compiled.cache_bytes,
        summary["weights_storage_area"],
        len(compiled.data),
        compiled.cycles,
        tuple(end for entry in entries for end in _ends(entry, entry.subgraph.inputs)),
        tuple(end for entry in entries for end in _ends(entry, entry.subgraph.outputs)),
        resolver_lines(compiled.operators),
        tuple(
            each
            for each in placements_of(compiled, model)
            if each.on == "cpu" and each.location.operator not in STATE_OPERATORS
        ),
    )


def placements_of(compiled: Compiled, model: Model) -> Iterator[Placement]:
    for op in (op for each in model.subgraphs for op in each.operators):
        yield Placement(op.location, "cpu" if op in compiled.left else "npu", compiled.left.get(op))


def _ends(entry: Entry, tensors: Sequence[Tensor]) -> Iterator[End]:
    for position, x in enumerate(tensors):
        yield End(entry.key, position, x.name, x.type.lower(), x.shape, tuple(x.scales), tuple(x.zero_points))


def notes_on(compiled: Compiled) -> Iterator[str]:
    """Says what else stands between the file and a board."""
    if not any(op.custom_code == NPU_OPERATOR for op in compiled.operators):
        yield "nothing runs on the NPU: `tosa-validate check` says why"
    if lacking := compiled.lacking_kernels:
        yield f"TFLite Micro cannot run the file: it has no kernel for {', '.join(lacking)} with the types on the CPU"
    if variables := {op.options["shared_name"] for op in compiled.operators if op.type == "VAR_HANDLE"}:
        yield f"MicroResourceVariables must hold {counted(len(variables), 'variable')}, as for the model"


def shortage_of(compiled: Compiled, model: Model, allowed: int) -> Shortage:
    """Blames the tensors at Vela's own peak, and any larger ones that only the CPU uses."""
    fullest = max(compiled.runs, key=lambda run: run.sram_bytes)
    sizes = {}
    for name, size in fullest.peak:
        tensor = labelled(name, model)
        sizes[name if tensor is None else tensor.name or tensor.label] = size
    if compiled.sram_bytes > fullest.sram_bytes:
        on_cpu = (op for each in compiled.subgraphs for op in each.operators if op.name != NPU_OPERATOR)
        sizes |= {x.name: x.size for op in on_cpu for x in op.tensors() if x.buffer is None}
    largest = sorted(sizes.items(), key=lambda each: each[1], reverse=True)
    return Shortage(allowed, compiled.sram_bytes, tuple(largest[:_TENSORS_BLAMED]))
