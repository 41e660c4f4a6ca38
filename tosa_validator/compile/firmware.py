"""Works out what firmware must know of a compiled file."""

from collections.abc import Iterator, Sequence

from tosa_validator.compile.candidate import STATE_OPERATORS, Compiled
from tosa_validator.compile.labels import labelled
from tosa_validator.compile.linking import NPU_OPERATOR
from tosa_validator.compile.result import End, Firmware, Shortage
from tosa_validator.core.findings import counted
from tosa_validator.formats.tflite.model import Model, Operator, Tensor
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.mapping.tflite_checks.micro_kernels import micro_has_kernel
from tosa_validator.report.vela import Placement
from tosa_validator.run.ports import Entry, entries_of

# The methods of TFLite Micro's resolver that are not named after the operator in the usual way.
_METHODS = {
    NPU_OPERATOR: "EthosU",
    "TFLite_Detection_PostProcess": "DetectionPostprocess",
    "CIRCULAR_BUFFER": "CircularBuffer",
    "BATCH_MATMUL": "BatchMatMul",
    "CUMSUM": "CumSum",
    "PADV2": "PadV2",
    "UNIDIRECTIONAL_SEQUENCE_LSTM": "UnidirectionalSequenceLSTM",
}
_TENSORS_BLAMED = 5


def firmware_of(compiled: Compiled, model: Model) -> Firmware:
    summary, entries = compiled.runs[0].summary, entries_of(model, None)
    return Firmware(
        summary["system_config"],
        summary["memory_mode"],
        compiled.arena_memory,
        compiled.arena_bytes,
        compiled.cache_bytes,
        len(compiled.data),
        compiled.cycles,
        tuple(end for entry in entries for end in _ends(entry, entry.subgraph.inputs)),
        tuple(end for entry in entries for end in _ends(entry, entry.subgraph.outputs)),
        tuple(_resolver(_operators(compiled))),
        tuple(
            each
            for each in placements_of(compiled, model)
            if each.on == "cpu" and each.location.operator not in STATE_OPERATORS
        ),
    )


def placements_of(compiled: Compiled, model: Model) -> Iterator[Placement]:
    for op in (op for each in model.subgraphs for op in each.operators):
        yield Placement(op.location, "cpu" if op in compiled.left else "npu", compiled.left.get(op))


def _operators(compiled: Compiled) -> list[Operator]:
    return [op for each in read_model(compiled.data).subgraphs for op in each.operators]


def _ends(entry: Entry, tensors: Sequence[Tensor]) -> Iterator[End]:
    for position, x in enumerate(tensors):
        yield End(entry.key, position, x.name, x.type.lower(), x.shape, tuple(x.scales), tuple(x.zero_points))


def _resolver(operators: Sequence[Operator]) -> Iterator[str]:
    kinds = {op.custom_code or op.type: op for op in operators}
    yield f"tflite::MicroMutableOpResolver<{len(kinds)}> resolver;"
    for name, op in kinds.items():
        if op.custom_code and name not in _METHODS:
            literal = "".join(
                chr(x) if (chr(x).isalnum() and x < 128) or x in b"_-" else f"\\{x:03o}" for x in name.encode()
            )
            yield f'resolver.AddCustom("{literal}", /* your registration */);'
        else:
            yield f"resolver.Add{_METHODS.get(name) or name.title().replace('_', '')}();"


def notes_on(compiled: Compiled) -> Iterator[str]:
    """Says what else stands between the file and a board."""
    operators = _operators(compiled)
    if NPU_OPERATOR not in compiled.operator_names:
        yield "nothing runs on the NPU: `tosa-validate check` says why"
    if lacking := dict.fromkeys(op.custom_code or op.type for op in operators if not micro_has_kernel(op)):
        yield f"TFLite Micro has no kernel for {', '.join(lacking)} with the types that are left on the CPU"
    if variables := {op.options["shared_name"] for op in operators if op.type == "VAR_HANDLE"}:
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
