"""`tosa-validate verify`."""

import os
from math import inf, nan
from types import SimpleNamespace

from tosa_validator.check.exporting import ConformanceError
from tosa_validator.check.sources import naming
from tosa_validator.cli.input_files import read
from tosa_validator.cli.output import new_page, show, warn
from tosa_validator.cli.settings import config_from, options_from, whole_number
from tosa_validator.core.errors import UsageError
from tosa_validator.formats.source import file_name
from tosa_validator.report.data import EXIT_STATUS
from tosa_validator.report.renderers.text import write_report, write_settings
from tosa_validator.verify.entry_points import Tolerances
from tosa_validator.verify.given_inputs import Arrays
from tosa_validator.verify.result import write_verification
from tosa_validator.verify.verifying import verify

_STATUS = {"agrees": 0, "differs": 1, "inconclusive": 2}


def run(arguments: SimpleNamespace) -> int:
    config = config_from(arguments)
    device, options = config.choose_device(arguments.target), options_from(arguments, config)
    steps = None if arguments.tolerance is None else whole_number(arguments.tolerance, "--tolerance", 0)
    tolerances, seed = Tolerances(steps, _share(arguments.float_tolerance)), whole_number(arguments.seed, "--seed", 0)
    arrays, name, page = _arrays(arguments.input), file_name(arguments.model), new_page()
    try:
        with naming(name):
            found = verify(name, bytes(read(arguments.model)), device, options, tolerances, arrays, seed)
    except ConformanceError as error:
        write_report(page, error.report)
        show(page)
        warn(str(error))
        return EXIT_STATUS[error.report.verdict]
    write_verification(page, found)
    write_settings(page, found.settings)
    show(page)
    return _STATUS[found.verdict]


def _arrays(words: list[str]) -> Arrays | None:
    arrays = Arrays()
    for word in words:
        name, equals, path = word.partition("=")
        if equals and not os.path.exists(word):
            arrays.add(path, name)
        else:
            arrays.add(word)
    return arrays if words else None


def _share(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = nan
    if not 0 <= share < inf:
        raise UsageError(f"--float-tolerance takes a share such as 0.01 or 1%, not {text!r}")
    return share
