"""The library's functions for exporting and for queries, and how it opens whatever a caller gives as a source."""

import os
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, TypeAlias, Unpack

from tosa_rules import VERSIONS, operator_names
from tosa_validator.check.exporting import export_source
from tosa_validator.check.options import (
    ExportKeywords,
    Options,
    spelling_out_keywords,
)
from tosa_validator.check.sources import Source, naming, read_source
from tosa_validator.core.errors import UnreadableError, UsageError, require_type
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import device_named
from tosa_validator.devices.user_constraints import Constraint, Restricted
from tosa_validator.engine.query import Support, support
from tosa_validator.formats.parts import Part
from tosa_validator.formats.registry import writer_for
from tosa_validator.formats.source import Data, file_name, load
from tosa_validator.formats.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.graph.nodes import Graph, Node
from tosa_validator.graph.user_built import require_well_typed, with_plain_numbers
from tosa_validator.report.exported import ExportReport

Given: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Graph


@spelling_out_keywords
def export(
    source: Given, output: str | os.PathLike[str], target: str | None = None, **options: Unpack[ExportKeywords]
) -> ExportReport:
    """Write the graph that `validate` judges, as .tosa or .mlir by the suffix of `output`.

    The report's `interface` has what an application needs besides: scales and zero points, and any state to keep.

    No finding can be accepted here, since the graph would be illegal or have a hole. Raises ConformanceError if the
    source does not conform and OutputError if the write fails, and either way leaves `output` as it was.
    """
    writer_for(output)  # A wrong name is refused before anything is read.
    valid, device = Options.validated(options), device_of(target)
    with naming(name_of(source)):
        return export_source(open_source(source), output, device, valid)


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


def constraint(*operators: str, origin: str | Iterable[str] = ()) -> Callable[[Constraint], Constraint]:
    """Restrict a constraint to these TOSA operators, or to the nodes that come from these TFLite operators.

    A constraint is a function that takes a NodeView and returns whether the node is allowed. The first paragraph of
    its docstring is the message, any others are the hint, and its rule id is `user.` and its name with hyphens.
    Without this decorator it applies to every node.
    """
    origins = tuple(origin) if isinstance(origin, Iterable) and not isinstance(origin, str) else (origin,)
    tosa_names = {name for version in VERSIONS for name in operator_names(version)}
    _require_among(operators, tosa_names, "TOSA")
    _require_among(origins, set(BUILTIN_OPERATORS), "TFLite")
    return lambda function: Restricted(function, frozenset(operators), frozenset(origins))


def _require_among(names: Iterable[object], valid: set[str], kind: str) -> None:
    """Raises UsageError for an unknown operator, since a constraint on one would pass everything in silence."""
    for name in names:
        if not isinstance(name, str):
            raise UsageError('@constraint takes the names of operators, as in @constraint("CONV2D")')
        if name not in valid:
            raise UsageError(f"{name!r} is not a {kind} operator{did_you_mean(name, valid)}")


def supports(operator: str | Node, /, target: str | os.PathLike[str], **arguments: Any) -> Support:
    """Whether the target takes a Node, or a TOSA operator with these arguments, by their names in the specification.

    An operand is a type (`"i8"`), a type with a shape in which `?` is any size (`"i8[1,?,?,3]"`), a list of those
    for a tensor list, a list of numbers for a constant, or a Tensor. Whatever is left out may be anything,
    and so may the operator's neighbours, which a device's limits can ask about.
    """
    device = device_named(target)
    return support(operator, arguments, device.target, device.objections)
