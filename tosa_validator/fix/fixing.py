"""Fixes a model: changes it in memory, checks it, writes it, and checks what was written."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import BinaryIO, Unpack

from tosa_validator.check.checking import check
from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.library import Given, device_of, name_of, open_source
from tosa_validator.check.options import JudgingKeywords, Options, spelling_out_keywords
from tosa_validator.check.settings_used import settings_used
from tosa_validator.check.sources import Source, files_read, naming, read_source
from tosa_validator.core.declared_options import several
from tosa_validator.core.errors import OutputError, UsageError, require_type
from tosa_validator.core.mapped_files import mapping_of, release
from tosa_validator.devices.device import Device
from tosa_validator.fix import cuts, metadata
from tosa_validator.fix.editing import Editor
from tosa_validator.fix.host_conversions import move_conversions
from tosa_validator.fix.host_files import write_host_files
from tosa_validator.fix.int64 import narrow_int64
from tosa_validator.fix.micro_detours import still_unsuited, suit_micro
from tosa_validator.fix.numbering import options_after, what_is_left
from tosa_validator.fix.result import Change, FixResult
from tosa_validator.fix.shape_pinning import pin_shapes
from tosa_validator.formats.atomic import replacing
from tosa_validator.formats.pages import releasing_pages_of
from tosa_validator.formats.registry import FORMATS, identify
from tosa_validator.formats.source import contents, file_name
from tosa_validator.formats.tflite.model import Model, Operator
from tosa_validator.formats.tflite.rewriting import rewrite
from tosa_validator.formats.tflite.writer import chunks
from tosa_validator.graph.evaluation_budget import budgeted
from tosa_validator.mapping.entries import selected_entries
from tosa_validator.mapping.input_shapes import given_shapes, open_inputs
from tosa_validator.report.report import Report

_TFLITE = next(each for each in FORMATS if each.name == "tflite")


@dataclass(frozen=True)
class Cut:
    """The cut that the user asks for, if any. Operators go by their numbers, or by the names of their results."""

    keep_run: int | str | None = None
    after: Sequence[int | str] = ()

    def __post_init__(self) -> None:
        if self.keep_run is not None and self.after:
            raise UsageError("either keep a run or cut after operators, not both")


def require_model_name(output: str | os.PathLike[str]) -> None:
    if os.path.splitext(output)[1].lower() not in _TFLITE.suffixes:
        raise UsageError(f"{file_name(output)}: the output's name must end in {_TFLITE.suffixes[0]}")


def fix_source(
    source: Source, output: str | os.PathLike[str], device: Device | None, options: Options, cut: Cut
) -> FixResult:
    """Writes `output` only if the result's report conforms. The source's model is changed in place."""
    model, data = source.parts[0].content if source.parts else None, source.data
    if data is None or not isinstance(model, Model) or identify(data) is not _TFLITE:
        raise UsageError(f"only a plain TFLite model can be fixed, and {source.name} is not one")
    # This is settled while the model still has its unknown dimensions.
    options = replace(options, settings=settings_used(options, source.parts))
    editor = Editor(model)
    with budgeted(source.size):
        changes = _reshape_and_cut(editor, source, device, options, cut)
    retyped, fits = _retype(editor, source, device, options)
    changes += retyped
    new_options = options_after(editor, options)
    if not fits and not (report := check(source, device, new_options)[0]).conforms:
        if changes:
            is_cut = any(change.kind == "cut" for change in changes)
            original = None if is_cut else check(read_source(source.name, data, source.path), device, options)[0]
            report = what_is_left(editor, report, original)
        return FixResult(tuple(changes), report)
    inputs = files_read(source, device, options)
    with ExitStack() as files:
        file = files.enter_context(replacing(output, inputs))
        # Windows can neither rename nor remove a file that is mapped, so it is a copy that is read back.
        with TemporaryFile(dir=_folder_of(file)) as copy:
            if changes:
                moved_bytes = rewrite(data, model, editor.origins, metadata.REMOVED, copy)
                changes += metadata.stale_metadata(editor, changes, moved_bytes)
            else:
                copy.writelines(releasing_pages_of(chunks(data), [data]))
            if mapping := mapping_of(data):
                release(mapping)
            copy.seek(0)
            report = _confirmed(read_source(file_name(output), contents(copy)), device, new_options)
            copy.seek(0)
            copyfileobj(copy, file)
        file.flush()
        host_files = write_host_files(files, editor, data, output, inputs)
    if host_files:
        names = " and ".join(map(file_name, host_files))
        changes.append(Change("cut", None, f"The options and constants of what was cut off are in {names}."))
    return FixResult(tuple(changes), report, tuple(host_files))


def _reshape_and_cut(editor: Editor, source: Source, device: Device | None, options: Options, cut: Cut) -> list[Change]:
    """Pins shapes and makes the cut. Shapes come first, so that a cut does not pass through their arithmetic."""
    model = editor.model
    entries = selected_entries(model, options.signature)
    subgraph = entries[0]
    still_open = open_inputs(model, options.signature)
    defaults = {name: shape for name, shape in options.default_shapes.items() if name in still_open}
    shapes = defaults | options.input_shapes
    ends = [cuts.operator_named(subgraph, name) for name in cut.after]
    run: list[Operator] = []
    of_new_inputs = {}
    if cut.keep_run is not None:
        results = {tensor.name for op in subgraph.operators for tensor in op.outputs}
        of_new_inputs = {name: shapes.pop(name) for name in results.intersection(shapes)}
        listing = check(source, device, replace(options_after(editor, options), input_shapes=shapes))[0]
        run = cuts.run_named(subgraph, cut.keep_run, listing.operators)
    changes = pin_shapes(editor, entries, given_shapes(model, entries, shapes), before_cut=bool(ends or run))
    if ends:
        changes += cuts.cut_after(editor, subgraph, ends)
    elif run:
        changes += cuts.keep_only(editor, subgraph, run)
        changes += pin_shapes(editor, entries, given_shapes(model, entries, of_new_inputs))
    return changes


def _retype(editor: Editor, source: Source, device: Device | None, options: Options) -> tuple[list[Change], bool]:
    """Change only what fails, even if the user would accept it. Gives the changes, and whether all then conforms.

    One change may uncover the need for another.
    """
    strict = options_after(editor, options).accepting_nothing()
    changes: list[Change] = []
    while True:
        report = check(source, device, strict, with_operators=False)[0]
        places = (finding.location for finding in report.findings if finding.severity == "error")
        subgraphs = editor.model.subgraphs
        failing = {subgraphs[at.scope].operators[at.index] for at in places if at and at.index is not None}
        made = failing and (move_conversions(editor, failing) or narrow_int64(editor, failing))
        if not made:
            return changes + still_unsuited(editor), report.conforms
        changes += made
        suit_micro(editor)


def _folder_of(file: BinaryIO) -> str | None:
    """Returns the output's folder, which has room for a copy of the model. None for a pipe or a device."""
    return os.path.dirname(file.name) if isinstance(file.name, str) and os.path.isfile(file.name) else None


def _confirmed(written: Source, device: Device | None, options: Options) -> Report:
    report = check(written, device, options)[0]
    if not report.conforms:
        rules = ", ".join(dict.fromkeys(finding.rule for finding in report.findings if finding.severity == "error"))
        raise OutputError(f"cannot write {written.name}: as a file, the fixed model breaks {rules}")
    return report


@spelling_out_keywords
def fix_model(
    source: Given,
    output: str | os.PathLike[str],
    target: str | None = None,
    *,
    keep_run: int | str | None = None,
    cut_after: Iterable[int | str] = (),
    **options: Unpack[JudgingKeywords],
) -> FixResult:
    """Write a TFLite model that does the same arithmetic as `source`, and conforms to the target.

    Conversions at the inputs and outputs move to the host, int64 becomes int32 and open shapes are pinned, each only
    where it is needed. `keep_run` keeps the run of fitting operators that holds this operator, or the `"largest"`.
    `cut_after` ends the model at these operators. An operator goes by its number, or by the name of its result.

    Raises ConformanceError, whose report says what is left, if the result would not conform, and OutputError if the
    write fails. Either way `output` is left as it was. The other arguments and errors are those of `validate`.
    """
    require_type(output, str | os.PathLike, "the output is a path")
    require_model_name(output)
    valid = Options.validated(options)
    cut = Cut(keep_run, several(cut_after))
    device = device_of(target)
    with naming(name_of(source)):
        result = fix_source(open_source(source), output, device, valid, cut)
        report = result.report
        if not report.conforms:
            raise ConformanceError(f"nothing was written, since {report.file} would still not conform", report)
    return result
