"""The library's three verbs: validate, assert_conforms and export."""

import os
from collections.abc import Iterable
from typing import BinaryIO, TypeAlias, TypedDict, Unpack

from tosa_validator.check.exporting import export_source
from tosa_validator.check.options import GivenShapes, Options, Rounding
from tosa_validator.check.run import check
from tosa_validator.check.sources import Source, naming, read_source
from tosa_validator.core.errors import UnreadableError, UsageError, require_type
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import device_named
from tosa_validator.devices.user_constraints import Constraint
from tosa_validator.formats.parts import Part
from tosa_validator.formats.registry import writer_for
from tosa_validator.formats.source import Data, file_name, load
from tosa_validator.graph.nodes import Graph
from tosa_validator.graph.user_built import require_well_typed, with_plain_numbers
from tosa_validator.report.exported import ExportReport
from tosa_validator.report.report import Report

Given: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Graph


class _Arguments(TypedDict, total=False):
    input_shapes: GivenShapes | None
    rounding: Rounding | None
    exact: bool
    signature: str | None
    part: str | None
    accept: Iterable[str]
    accept_custom: Iterable[str]
    accept_io: bool
    accept_operator: Iterable[str | int] | int
    constraints: Iterable[Constraint]
    vela: bool


def validate(
    source: Given,
    target: str | None = None,
    *,
    input_shapes: GivenShapes | None = None,
    rounding: Rounding | None = None,
    exact: bool = False,
    signature: str | None = None,
    part: str | None = None,
    accept: Iterable[str] = (),
    accept_custom: Iterable[str] = (),
    accept_io: bool = False,
    accept_operator: Iterable[str | int] | int = (),
    constraints: Iterable[Constraint] = (),
    vela: bool = False,
) -> Report:
    """Check a TFLite model or a TOSA graph: a path, bytes, a binary file or a Graph.

    With no `target`, every profile and extension is allowed, and `requires` says which are needed. `accept` takes
    rule ids, and `accept_custom` the codes of custom operators, whose findings are not to count. `accept_operator`
    does the same for operators, by type or by position, and `accept_io` for the conversions at a model's inputs and
    outputs. `constraints` are the caller's own: see `constraint`. `part` picks one model or graph of a file that
    holds several. With `exact`, a device gets no quicker form that differs from TFLite. With `vela`, Arm's
    compiler is run on the model and on our export, and `report.vela` says how each fared.

    Raises UnreadableError if the source cannot be read, and UsageError if another argument is wrong.
    """
    options = Options(
        input_shapes=input_shapes,
        rounding=rounding,
        exact=exact,
        signature=signature,
        part=part,
        accept=accept,
        accept_custom=accept_custom,
        accept_io=accept_io,
        accept_operator=accept_operator,
        constraints=constraints,
        vela=vela,
    )
    device = device_of(target)
    if vela:
        from tosa_validator.check.vela.comparing import require_vela

        require_vela([device])
    with naming(name_of(source)):
        return check(open_source(source), device, options)[0]


def assert_conforms(source: Given, target: str | None = None, **options: Unpack[_Arguments]) -> Report:
    """`validate` for a test: raises AssertionError with the text report unless the source conforms."""
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = validate(source, target, **options)
    if not report.conforms:
        raise AssertionError(str(report))
    return report


def export(
    source: Given,
    output: str | os.PathLike[str],
    target: str | None = None,
    *,
    input_shapes: GivenShapes | None = None,
    rounding: Rounding | None = None,
    exact: bool = False,
    signature: str | None = None,
    part: str | None = None,
) -> ExportReport:
    """Write the graph that `validate` judges, as .tosa or .mlir by the suffix of `output`.

    The report's `interface` has what an application needs besides: scales and zero points, and any state to keep.

    No finding can be accepted here, since the graph would be illegal or have a hole. Raises ConformanceError if the
    source does not conform and OutputError if the write fails, and either way leaves `output` as it was.
    """
    writer_for(output)  # A wrong name is refused before anything is read.
    options = Options(input_shapes=input_shapes, rounding=rounding, exact=exact, signature=signature, part=part)
    device = device_of(target)
    with naming(name_of(source)):
        return export_source(open_source(source), output, device, options)


def device_of(target: str | None) -> Device | None:
    return None if target is None else device_named(target)


def name_of(source: Given) -> str:
    path = _path_of(source)
    return file_name(path) if path is not None else "<graph>" if isinstance(source, Graph) else "<bytes>"


def open_source(source: Given) -> Source:
    if isinstance(source, Graph):
        require_well_typed(source)
        return Source(name_of(source), [Part(with_plain_numbers(source))])
    return read_source(name_of(source), data_of(source), _path_of(source))


def data_of(source: str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO) -> Data:
    return load(source) if isinstance(source, str | os.PathLike) else _bytes_of(source)


def _path_of(source: Given) -> str | os.PathLike[str] | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return path if isinstance(path, str | os.PathLike) else None


def _bytes_of(source: bytes | bytearray | memoryview | BinaryIO) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not hasattr(source, "read"):
        raise UsageError(f"expected a path, bytes, a binary file or a Graph, not {type(source).__name__}")
    if hasattr(source, "encoding"):
        raise UsageError("the file is open as text: open it with mode 'rb'")
    try:
        data = source.read()
    except (OSError, ValueError) as error:
        raise UnreadableError(f"cannot be read: {error}") from None
    require_type(data, bytes | bytearray, "a binary file gives bytes")
    return bytes(data)
