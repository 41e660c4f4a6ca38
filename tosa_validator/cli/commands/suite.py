"""`tosa-validate suite`."""

import gc

from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.output import new_page, show
from tosa_validator.cli.progress import Progress
from tosa_validator.core.declared_options import Option, whole_number
from tosa_validator.core.errors import UsageError
from tosa_validator.report.renderers.text import write_settings

OUTPUT = Option("-o --output", "FOLDER", "where to write the graphs and cases.jsonl", required=True)
SEED = Option("--seed", "N", "the same seed gives the same files (default: 0)", convert=whole_number, default=0)
FORMAT = Option(
    "-f --format", None, "how to write the graphs (default: tosa)", choices=("tosa", "mlir"), default="tosa"
)
OPERATOR = Option("--operator", "NAME", "write only the cases of this TOSA operator", repeats=True)
SIZE = Option(
    "--size",
    None,
    "quick has few cases to run for each type (default: full)",
    choices=("quick", "full"),
    default="full",
)
COMMAND = Command(
    "write legal and illegal graphs, with inputs and expected outputs, for testing a TOSA implementation",
    {},
    [TARGET, OUTPUT, SEED, FORMAT, OPERATOR, SIZE],
    library=[],
)


def run(arguments: Arguments) -> int:
    from tosa_validator.suite.folder import SuiteOptions, write_suite  # It loads every recipe, and numpy.

    device = arguments.device()
    if device is None:
        raise UsageError("suite needs a --target, such as TOSA-1.0+INT+8k")
    output = arguments[OUTPUT]
    options = SuiteOptions(arguments[SEED], arguments[FORMAT], arguments[OPERATOR] or (), arguments[SIZE] == "full")
    gc.enable()  # Unlike a check, this makes garbage in cycles.
    with Progress() as progress:
        written = write_suite(device, output, options, progress)
    page = new_page()
    page.line(f"wrote {written.legal:,} legal and {written.illegal:,} illegal graphs for {device} to {output}")
    page.line(f"{written.runnable:,} of the legal ones have inputs and expected outputs")
    if written.unreached:
        page.line(f"no graph was found that breaks {len(written.unreached)} of the device's limits:")
        for rule in written.unreached:
            page.line(f"  {rule}")
    write_settings(page, arguments.settings())
    show(page)
    return 0
