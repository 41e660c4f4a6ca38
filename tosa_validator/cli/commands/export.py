"""`tosa-validate export`."""

from tosa_validator.check.exporting import ConformanceError, export_source
from tosa_validator.check.options import ExportKeywords, options_in
from tosa_validator.check.sources import naming
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.input_files import source_at
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.core.declared_options import Option
from tosa_validator.formats.registry import usual_suffixes, writer_for
from tosa_validator.formats.source import file_name
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.exported import write_export
from tosa_validator.report.renderers.text import write_report
from tosa_validator.report.wording import headline

OUTPUT = Option("-o --output", "GRAPH", f"the {usual_suffixes(writable=True)} file to write", required=True)
COMMAND = Command(
    "write the TOSA graph of a model that conforms",
    {"model": f"a {usual_suffixes()} file, or - for standard input"},
    [OUTPUT, TARGET, *options_in(ExportKeywords)],
    library=["export"],
)


def run(arguments: Arguments) -> int:
    model, output = arguments.typed["model"], arguments[OUTPUT]
    writer_for(output)  # A wrong name is refused before anything is read.
    device, options = arguments.device(), arguments.check_options()
    page = new_page()
    try:
        with naming(file_name(model)):
            report = export_source(source_at(model), output, device, options, with_operators=False)
    except ConformanceError as error:
        write_report(page, error.report)
        show(page)
        warn(f"nothing was written, since {headline(error.report)}")
        return EXIT_STATUS[error.report.verdict]
    write_export(page, report)
    show(page)
    warn("wrote " + " and ".join(filter(None, (output, report.interface.state_file))))
    return 0
