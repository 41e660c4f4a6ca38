"""`tosa-validate explain`."""

from types import SimpleNamespace

from tosa_validator.check.explain import explain
from tosa_validator.cli.output import new_page, show
from tosa_validator.cli.settings import config_from, settings_from
from tosa_validator.report.renderers.text import write_settings


def run(arguments: SimpleNamespace) -> int:
    page, config = new_page(), config_from(arguments)
    explain(page, arguments.name, config.choose_device(arguments.target))
    page.gap()
    write_settings(page, settings_from(arguments, config))
    show(page)
    return 0
