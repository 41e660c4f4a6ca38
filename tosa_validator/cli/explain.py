"""`tosa-validate explain`."""

from types import SimpleNamespace

from tosa_validator.check.explain import explain
from tosa_validator.cli.output import new_page, show
from tosa_validator.cli.settings import config_from


def run(arguments: SimpleNamespace) -> int:
    page = new_page()
    explain(page, arguments.name, config_from(arguments).choose_device(arguments.target))
    show(page)
    return 0
