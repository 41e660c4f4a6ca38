"""`tosa-validate explain`."""

from tosa_validator.check.explain import explain
from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import TARGET, Command
from tosa_validator.cli.output import new_page, show
from tosa_validator.report.renderers.text import write_settings

COMMAND = Command(
    "describe a rule, a cause, a device, a TOSA operator or a TFLite operator",
    {"name": "such as CONV2D.types, float-io, ethos-u55, RESIZE or CONV_2D"},
    [TARGET],
    library=[],
)


def run(arguments: Arguments) -> int:
    page = new_page()
    explain(page, arguments.typed["name"], arguments.device())
    page.gap()
    write_settings(page, arguments.settings())
    show(page)
    return 0
