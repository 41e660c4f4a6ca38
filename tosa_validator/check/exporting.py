"""Writes the graph of a source that conforms, and works out what an application must know of it."""

import os
from collections.abc import Iterator, Sequence

from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.checking import check
from tosa_validator.check.options import Options
from tosa_validator.check.selection import listed
from tosa_validator.check.sources import Source, files_read
from tosa_validator.core.errors import OutputError, UsageError, ValidatorError
from tosa_validator.devices.device import Device
from tosa_validator.formats.atomic import replacing
from tosa_validator.formats.registry import writer_for
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph import packing
from tosa_validator.graph.evaluation_budget import budgeted
from tosa_validator.graph.nodes import Graph
from tosa_validator.graph.traversal import regions_within
from tosa_validator.report.exported import ExportReport, Interface, Quantization, StateVariable
from tosa_validator.report.report import Report


class ConformanceError(ValidatorError):
    """`export` or `fix_model` had nothing that conforms to write. `report` says why."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report)
        _ = report.operators  # Until they are listed, the report holds the file.
        self.report = report

    def __str__(self) -> str:
        return str(self.args[0])


def export_source(
    source: Source, output: str | os.PathLike[str], device: Device | None, options: Options, with_operators: bool = True
) -> ExportReport:
    """Checks the source and writes its graph. Raises ConformanceError or OutputError if nothing is written."""
    writer = writer_for(output)
    report, parts = check(source, device, options.accepting_nothing(), with_operators)
    if len(parts) > 1:
        names = listed([part.name for part in parts])
        raise UsageError(
            f"{source.name} has {len(parts):,} parts, and only one can be exported: pick it with --part from {names}"
        )
    if not report.conforms:
        raise ConformanceError(f"nothing was written, since {report.file} does not conform ({report.verdict})", report)
    if os.fspath(output).lower().endswith(".tosa") and _lacks_values(parts[0].graph):
        raise OutputError(f"{source.name} leaves out the values of constants, and a .tosa file must hold them")
    inputs = files_read(source, device, options)
    with budgeted(source.size), replacing(output, inputs) as file:
        interface = interface_of(parts[0], options.signature, f"{os.fspath(output)}.state.bin")
        writer(stated_graph(parts[0], target_given=device is not None), file)
        if interface.state_file is not None:
            file.flush()  # A full disk then leaves both files as they were.
            with replacing(interface.state_file, inputs) as state_file:
                state_file.writelines(variable.initial for variable in interface.state)
    return ExportReport(report, interface)


def _lacks_values(graph: Graph) -> bool:
    for region in regions_within(graph.entries):
        tensors = [*region.outputs, *(x for node in region.nodes for x in (*node.inputs, *node.outputs))]
        if any(x.data is not None and not x.data.known for x in tensors):
            return True
    return False


def stated_graph(part: CheckedPart, target_given: bool) -> Graph:
    """Returns the graph to write, which states the target that was given, or else the one that it requires."""
    stated = part.device.target if target_given else part.requires or part.device.target
    return Graph(part.graph.entries, part.graph.variables, stated.version, str(stated))


def interface_of(part: CheckedPart, signature: str | None, state_file: str) -> Interface:
    """Describes the first entry point, which is the one that is written. Initial state may go in `state_file`."""
    if part.model is None:
        return Interface(other_functions=tuple(entry.name for entry in part.graph.entries[1:]))
    from tosa_validator.mapping.entries import selected_entries  # A graph needs none of the mapping.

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
