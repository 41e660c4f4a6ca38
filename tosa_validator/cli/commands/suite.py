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
COMMAND = Command(
    "write legal and illegal graphs for testing a TOSA implementation", {}, [TARGET, OUTPUT, SEED], library=[]
)


def run(arguments: Arguments) -> int:
    from tosa_validator.suite import write_suite  # It loads every recipe.

    device = arguments.device()
    if device is None:
        raise UsageError("suite needs a --target, such as TOSA-1.0+INT+8k")
    output, seed = arguments[OUTPUT], arguments[SEED]
    limited = (device.spelling, device.breaches) if device.name else None
    gc.enable()  # Unlike a check, this makes garbage in cycles.
    with Progress() as progress:
        legal, illegal = write_suite(device.target, output, seed, progress, limited)
    page = new_page()
    page.line(f"wrote {legal:,} legal and {illegal:,} illegal graphs for {device} to {output}")
    write_settings(page, arguments.settings())
    show(page)
    return 0
