"""`tosa-validate export`."""

from types import SimpleNamespace

from tosa_validator.checker import Checker, Naming, file_name
from tosa_validator.cli.inputs import protected, read, shapes_meant_for
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.cli.settings import config_from, given_shapes
from tosa_validator.exporting import write, writer_for
from tosa_validator.render.text import write_report
from tosa_validator.render.wording import headline
from tosa_validator.report import EXIT_STATUS


def run(arguments: SimpleNamespace) -> int:
    writer = writer_for(arguments.output)
    config = config_from(arguments)
    target = config.choose_target(arguments.target)
    given = given_shapes(arguments)
    checker = Checker(config.input_shapes | given, arguments.rounding or config.rounding, arguments.signature)
    name = file_name(arguments.model)
    with Naming(name):
        data = read(arguments.model)
        configured = shapes_meant_for(data, list(config.input_shapes), arguments.signature)
        examination = checker.examine(data, target, [*given, *configured])
    report = checker.report(name, examination)
    if report.conforms:
        write(examination, target is not None, writer, arguments.output, protected([arguments.model]))
    page = new_page()
    write_report(page, report)
    show(page)
    warn(f"wrote {arguments.output}" if report.conforms else f"nothing was written, since {headline(report)}")
    return EXIT_STATUS[report.verdict]
