"""`tosa-validate fix`."""

from types import SimpleNamespace

from tosa_validator.check.sources import naming
from tosa_validator.cli.input_files import source_at
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.cli.settings import config_from, options_from
from tosa_validator.fix.fixing import Cut, fix_source, require_model_name
from tosa_validator.fix.result import FixResult
from tosa_validator.formats.source import file_name
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.page import Page
from tosa_validator.report.renderers.text import write_report


def run(arguments: SimpleNamespace) -> int:
    require_model_name(arguments.output)  # A wrong name is refused before anything is read.
    config = config_from(arguments)
    device, options = config.choose_device(arguments.target), options_from(arguments, config)
    cut = Cut(arguments.keep_run, arguments.cut_after)
    name = file_name(arguments.model)
    with naming(name):
        result = fix_source(source_at(arguments.model), arguments.output, device, options, cut)
    page = new_page()
    _write_changes(page, name, result)
    page.gap()
    write_report(page, result.report)
    show(page)
    if result.report.conforms:
        warn(f"wrote {', '.join([arguments.output, *result.host_files])}")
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
