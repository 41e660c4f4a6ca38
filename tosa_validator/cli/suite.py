"""`tosa-validate suite`."""

import gc
from types import SimpleNamespace

from tosa_validator.cli.output import new_page, show
from tosa_validator.cli.progress import Progress
from tosa_validator.cli.settings import config_from, settings_from, whole_number
from tosa_validator.core.errors import UsageError
from tosa_validator.report.renderers.text import write_settings
from tosa_validator.suite import write_suite


def run(arguments: SimpleNamespace) -> int:
    config = config_from(arguments)
    device = config.choose_device(arguments.target)
    if device is None:
        raise UsageError("suite needs a --target, such as TOSA-1.0+INT+8k")
    seed = whole_number(arguments.seed, "--seed", default=0)
    limited = (device.spelling, device.breaches) if device.name else None
    gc.enable()  # Unlike a check, this makes garbage in cycles.
    with Progress() as progress:
        legal, illegal = write_suite(device.target, arguments.output, seed, progress, limited)
    page = new_page()
    page.line(f"wrote {legal:,} legal and {illegal:,} illegal graphs for {device} to {arguments.output}")
    write_settings(page, settings_from(arguments, config))
    show(page)
    return 0
