"""`tosa-validate export`."""

from types import SimpleNamespace

from tosa_validator.check.exporting import ConformanceError, export_source
from tosa_validator.check.sources import naming
from tosa_validator.cli.input_files import source_at
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.cli.settings import config_from, options_from
from tosa_validator.formats.registry import writer_for
from tosa_validator.formats.source import file_name
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.exported import write_export
from tosa_validator.report.renderers.text import write_report
from tosa_validator.report.wording import headline


def run(arguments: SimpleNamespace) -> int:
    writer_for(arguments.output)  # A wrong name is refused before anything is read.
    config = config_from(arguments)
    device, options = config.choose_device(arguments.target), options_from(arguments, config)
    page = new_page()
    try:
        with naming(file_name(arguments.model)):
            report = export_source(source_at(arguments.model), arguments.output, device, options, with_operators=False)
    except ConformanceError as error:
        write_report(page, error.report)
        show(page)
        warn(f"nothing was written, since {headline(error.report)}")
        return EXIT_STATUS[error.report.verdict]
    write_export(page, report)
    show(page)
    warn("wrote " + " and ".join(filter(None, (arguments.output, report.interface.state_file))))
    return 0
