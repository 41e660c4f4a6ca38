"""`tosa-validate suite`."""

from types import SimpleNamespace

from tosa_validator.cli.output import new_page, show
from tosa_validator.cli.progress import Progress
from tosa_validator.cli.settings import config_from, whole_number
from tosa_validator.errors import UsageError
from tosa_validator.suite import write_suite


def run(arguments: SimpleNamespace) -> int:
    target = config_from(arguments).choose_target(arguments.target)
    if target is None:
        raise UsageError("suite needs a --target, such as TOSA-1.0+INT+8k")
    seed = whole_number(arguments.seed, "--seed", default=0)
    with Progress() as progress:
        legal, illegal = write_suite(target, arguments.output, seed, progress)
    page = new_page()
    page.line(f"wrote {legal:,} legal and {illegal:,} illegal graphs for {target} to {arguments.output}")
    show(page)
    return 0
