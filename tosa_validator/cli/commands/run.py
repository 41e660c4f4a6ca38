"""`tosa-validate run`."""

from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.options import ExportKeywords, options_in
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.input_files import source_at
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.core.declared_options import Option
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import counted
from tosa_validator.formats.registry import usual_suffixes
from tosa_validator.formats.source import file_name
from tosa_validator.interpreter.errors import LimitError, UnpredictableError
from tosa_validator.interpreter.limits import Limits
from tosa_validator.mapping.input_shapes import spelled
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.renderers.text import write_findings, write_report, write_settings
from tosa_validator.report.wording import headline, shortened
from tosa_validator.run.options import INTERMEDIATES, MEMORY_LIMIT, TIME_LIMIT

INPUTS = Option("-i --input", "[NAME=]FILE", "a .npy or .npz", repeats=True, keyword="inputs")
OUTPUT = Option("-o --output", "FILE.npz", "where to write the outputs")
COMMAND = Command(
    "compute the outputs of a model or a graph, as the specification defines them",
    {"model": f"a {usual_suffixes()} file, a test's desc.json, or - for standard input"},
    [INPUTS, OUTPUT, INTERMEDIATES, TARGET, TIME_LIMIT, MEMORY_LIMIT, *options_in(ExportKeywords)],
    library=["run_model"],
)


def run(arguments: Arguments) -> int:
    # These load numpy.
    from tosa_validator.run import running
    from tosa_validator.run.described import is_description
    from tosa_validator.run.given_inputs import arrays_in_files

    model, output, intermediates = arguments.typed["model"], arguments[OUTPUT], arguments[INTERMEDIATES]
    if output is None and (intermediates or not is_description(model)):
        raise UsageError("say where the results go, as in -o outputs.npz")
    device, options = arguments.device(), arguments.check_options()
    limits = Limits(arguments[TIME_LIMIT], arguments[MEMORY_LIMIT])
    request = running.Request(arrays_in_files(arguments[INPUTS]), output, intermediates, limits)
    name, page = file_name(model), new_page()
    try:
        outcome = running.run(model, lambda: source_at(model), device, options, request)
    except ConformanceError as error:
        write_report(page, error.report)
        show(page)
        warn(f"nothing was run, since {headline(error.report)}")
        return EXIT_STATUS[error.report.verdict]
    except UnpredictableError as error:
        page.line((name, "bold"), " has ", ("no defined result", "violates"), " for these inputs")
        write_findings(page, [error.finding])
        show(page)
        return EXIT_STATUS["violates"]
    except LimitError as error:
        raise LimitError(f"{name}: {error}. {TIME_LIMIT.flag} and {MEMORY_LIMIT.flag} set the limits") from None
    inner = len(outcome.arrays) - len(outcome.outputs)
    besides = f", and {counted(inner, 'other tensor')}" if intermediates else ""
    page.line((name, "bold"), f" gave {counted(len(outcome.outputs), 'output')}{besides}")
    page.table([[shortened(x.name), x.type, spelled(outcome.arrays[x.name].shape)] for x in outcome.outputs], "  ")
    if outcome.report is not None:
        write_findings(page, [each for each in outcome.report.findings if each.severity == "warning"])
        write_settings(page, outcome.report.settings)
    show(page)
    if outcome.written:
        warn(f"wrote {', '.join(outcome.written)}")
    return 0
