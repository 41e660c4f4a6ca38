"""`tosa-validate fix`."""

from tosa_validator.check.options import JudgingKeywords, options_in
from tosa_validator.check.sources import naming
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.input_files import source_at
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.core.declared_options import Option
from tosa_validator.fix.result import FixResult
from tosa_validator.formats.source import file_name
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.page import Page
from tosa_validator.report.renderers.text import write_report

OUTPUT = Option("-o --output", "FIXED.tflite", "the model to write, if it conforms", required=True)
KEEP_RUN = Option(
    "--keep-run", "OPERATOR", "keep only the run of `check --operators` with this operator, or the `largest`"
)
CUT_AFTER = Option("--cut-after", "OPERATOR", "end the model at this operator: its number, or its result", repeats=True)
COMMAND = Command(
    "change a TFLite model's inputs, outputs and shapes so that it conforms, with the same arithmetic",
    {"model": "a .tflite file, or - for standard input"},
    [OUTPUT, TARGET, KEEP_RUN, CUT_AFTER, *options_in(JudgingKeywords)],
    library=["fix_model"],
)


def run(arguments: Arguments) -> int:
    from tosa_validator.fix.fixing import Cut, fix_source, require_model_name  # It loads numpy.

    model, output = arguments.typed["model"], arguments[OUTPUT]
    require_model_name(output)  # A wrong name is refused before anything is read.
    device, options = arguments.device(), arguments.check_options()
    cut = Cut(arguments[KEEP_RUN], arguments[CUT_AFTER])
    name = file_name(model)
    with naming(name):
        result = fix_source(source_at(model), output, device, options, cut)
    page = new_page()
    _write_changes(page, name, result)
    page.gap()
    write_report(page, result.report)
    show(page)
    if result.report.conforms:
        warn(f"wrote {', '.join([output, *result.host_files])}")
        if device is None and not result.changes:
            warn("with no --target, every type is allowed: name your device to have the model fitted to it")
    else:
        warn(f"nothing was written, since {name} would still not conform")
    return EXIT_STATUS[result.report.verdict]


def _write_changes(page: Page, name: str, result: FixResult) -> None:
    conforms = result.report.conforms
    if not result.changes:
        page.line(f"{name} needs no change, so this is a copy." if conforms else f"No fix applies to {name}.")
        return
    page.line((f"Changes to {name}:" if conforms else f"These changes to {name} would not be enough:", "bold"))
    for change in result.changes:
        page.line("  - ", change.message)
    if not conforms:
        page.gap()
        page.line(("What is left:", "bold"))
