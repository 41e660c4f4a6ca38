"""The report of an export, which adds what an application must know and the written graph does not say."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tosa_validator.core.findings import counted
from tosa_validator.report.data import ReportData
from tosa_validator.report.page import Page, Piece
from tosa_validator.report.renderers.text import write_report
from tosa_validator.report.report import Report


@dataclass(frozen=True)
class Quantization:
    """One of the model's quantized inputs or outputs. It has one scale and zero point, or one for each channel."""

    name: str
    position: int
    type: str
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]


@dataclass(frozen=True)
class StateVariable:
    """A variable that the graph takes at the position `input` and gives at `output`.

    `initial` has its first values, in row-major order and little-endian. `fill` is their value if they are all alike.
    """

    name: str
    input: int
    output: int
    type: str
    shape: tuple[int, ...]
    initial: bytes
    fill: float | None


@dataclass(frozen=True)
class Interface:
    """What an application must know of an export. The `other_` entry points were not written.

    `state_file` was written if some variable has no `fill`. It holds the `initial` of each, one after another.
    """

    other_signatures: tuple[str, ...] = ()
    other_functions: tuple[str, ...] = ()
    quantized_inputs: tuple[Quantization, ...] = ()
    quantized_outputs: tuple[Quantization, ...] = ()
    state: tuple[StateVariable, ...] = ()
    state_file: str | None = None


class ExportReport(Report):
    """The report of the check, with the `interface` of the graph that was written. Its JSON is that of the check."""

    __slots__ = ("interface",)

    def __init__(self, report: Report, interface: Interface) -> None:
        for name in ReportData.__slots__:
            setattr(self, name, getattr(report, name))
        self.interface = interface

    def __reduce__(self) -> tuple[Any, ...]:
        _, arguments, state = super().__reduce__()
        return ExportReport, (Report(*arguments), self.interface), state

    def __str__(self) -> str:
        page = Page()
        write_export(page, self)
        return page.text()


def write_export(page: Page, report: ExportReport) -> None:
    write_report(page, report)
    interface = report.interface
    if interface.quantized_inputs or interface.quantized_outputs:
        _write_quantization(page, interface)
    if interface.state:
        _write_state(page, interface)
    if others := interface.other_signatures:
        page.gap()
        _warn(page, f"the graph has one entry point, and leaves out the model's {_named('signature', others)}.")
        page.line("  Export each to a file of its own with --signature.")
    if others := interface.other_functions:
        page.gap()
        _warn(page, f"the graph has one entry point, and leaves out the file's {_named('function', others)}.")


def _warn(page: Page, text: str) -> None:
    page.line("  ", ("warning", "warning"), f": {text}")


def _named(kind: str, names: tuple[str, ...]) -> str:
    return f"{kind}{'s' * (len(names) > 1)} " + ", ".join(f'"{name}"' for name in names)


def _write_quantization(page: Page, interface: Interface) -> None:
    page.gap()
    page.line("  A TOSA graph has no scales or zero points, and nor has the .tflite that Vela makes from one.")
    page.line("  For firmware, `tosa-validate compile` keeps them. Otherwise the application needs these:")
    rows: list[list[Piece]] = [
        [
            f'{side} {each.position} "{each.name}"',
            each.type,
            "scale " + ", ".join(f"{scale:.9g}" for scale in each.scales),
            "zero point " + ", ".join(map(str, each.zero_points)),
        ]
        for side, tensors in (("input", interface.quantized_inputs), ("output", interface.quantized_outputs))
        for each in tensors
    ]
    page.table(rows, "      ")


def _write_state(page: Page, interface: Interface) -> None:
    page.gap()
    page.line(
        f"  The device has no variables, so the graph takes and gives {counted(len(interface.state), 'variable')}."
    )
    page.line(
        "  Give each its initial values in the first call, and after that a copy of its output from the call before:"
    )
    rows: list[list[Piece]] = []
    offset = 0
    for each in interface.state:
        stored = f"{len(each.initial)} bytes at offset {offset} of {interface.state_file}"
        rows.append(
            [
                f'input {each.input} "{each.name}"',
                f"output {each.output}",
                "x".join((*map(str, each.shape), each.type)),
                stored if each.fill is None else f"all {each.fill}",
            ]
        )
        offset += len(each.initial)
    page.table(rows, "      ")
