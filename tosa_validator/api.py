"""The library's three verbs: validate, assert_conforms and export."""

from __future__ import annotations

import os

from tosa_validator.checker import Checker, Naming, file_name, target_from
from tosa_validator.errors import ConformanceError, UnreadableError, UsageError
from tosa_validator.formats.source import load
from tosa_validator.graph import Graph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import BinaryIO, Literal, TypeAlias, TypedDict, Unpack

    from tosa_validator.pipeline import Examination
    from tosa_validator.report import Report
    from tosa_validator.user_constraints import Constraint

    Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Graph
    Shapes: TypeAlias = Mapping[str, Sequence[int] | str]
    Rounding: TypeAlias = Literal["double", "single"]

    class Options(TypedDict, total=False):
        input_shapes: Shapes | None
        rounding: Rounding | None
        signature: str | None
        accept: Iterable[str]
        accept_custom: Iterable[str]
        constraints: Iterable[Constraint]


# A report holds its graph, and so its file, until its operators are listed. Up to here that is done at once.
_LISTED_AT_ONCE = 5000


def validate(
    source: Source,
    target: str | None = None,
    *,
    input_shapes: Shapes | None = None,
    rounding: Rounding | None = None,
    signature: str | None = None,
    accept: Iterable[str] = (),
    accept_custom: Iterable[str] = (),
    constraints: Iterable[Constraint] = (),
) -> Report:
    """Check a TFLite model or a TOSA graph: a path, bytes, a binary file or a Graph.

    With no `target`, every profile and extension is allowed, and `requires` says which are needed. `accept` takes
    rule ids, and `accept_custom` the codes of custom operators, whose findings are not to count. `constraints` are
    the caller's own: see `constraint`.

    Raises UnreadableError if the source cannot be read, and UsageError if another argument is wrong.
    """
    checker = Checker(input_shapes, rounding, signature, accept, accept_custom, constraints)
    return _check(checker, source, target)[0]


def assert_conforms(source: Source, target: str | None = None, **options: Unpack[Options]) -> Report:
    """`validate` for a test: raises AssertionError with the text report unless the source conforms."""
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = validate(source, target, **options)
    if not report.conforms:
        raise AssertionError(str(report))
    return report


def export(
    source: Source,
    output: str | os.PathLike[str],
    target: str | None = None,
    *,
    input_shapes: Shapes | None = None,
    rounding: Rounding | None = None,
    signature: str | None = None,
) -> Report:
    """Write the graph that `validate` judges, as .tosa or .mlir by the suffix of `output`.

    No finding can be accepted here, since the graph would be illegal or have a hole. Raises ConformanceError if the
    source does not conform and OutputError if the write fails, and either way leaves `output` as it was.
    """
    from tosa_validator.exporting import write, writer_for

    writer = writer_for(output)
    report, examination = _check(Checker(input_shapes, rounding, signature), source, target)
    if not report.conforms:
        raise ConformanceError(f"nothing was written, since {report.file} does not conform ({report.verdict})", report)
    path = _path_of(source)
    write(examination, target is not None, writer, output, [path] if path else [])
    return report


def _check(checker: Checker, source: Source, target: str | None) -> tuple[Report, Examination]:
    parsed = None if target is None else target_from(target)
    path = _path_of(source)
    name = file_name(path) if path is not None else "<graph>" if isinstance(source, Graph) else "<bytes>"
    with Naming(name):
        if isinstance(source, str | os.PathLike):
            examination = checker.examine(load(source), parsed)
        else:
            examination = checker.examine(
                _well_typed(source) if isinstance(source, Graph) else _bytes_of(source), parsed
            )
    report = checker.report(name, examination)
    if report.operator_count <= _LISTED_AT_ONCE:
        report._release_graph(list_operators=True)
    return report, examination


def _path_of(source: Source) -> str | os.PathLike[str] | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return path if isinstance(path, str | os.PathLike) else None


def _well_typed(graph: Graph) -> Graph:
    from tosa_validator.built_graphs import require_well_typed

    require_well_typed(graph)
    return graph


def _bytes_of(source: bytes | bytearray | memoryview | BinaryIO) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not hasattr(source, "read"):
        raise UsageError(f"expected a path, bytes, a binary file or a Graph, not {type(source).__name__}")
    if hasattr(source, "encoding"):
        raise UsageError("the file is open as text: open it with mode 'rb'")
    try:
        return source.read()
    except (OSError, ValueError) as error:
        raise UnreadableError(f"cannot be read: {error}") from None
