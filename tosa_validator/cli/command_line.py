"""The full command-line parser, with help and errors."""

import argparse
import io
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace
from typing import NoReturn

from tosa_validator.cli.commands import COMMANDS, Command
from tosa_validator.cli.output import emit, to_stderr
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.report.wording import printable
from tosa_validator.version import __version__

_EPILOG = "exit status: 0 conforms; 1 violates, unmappable or undecided; 2 unreadable input or wrong usage"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parse(argv: Sequence[str]) -> SimpleNamespace:
    """Exits after printing help, the version, or what is wrong."""
    # argparse says nothing when it cannot write, so we do the writing.
    out, errors = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(errors):
            return _parse(argv)
    except SystemExit:
        to_stderr(errors.getvalue())
        if out.getvalue():
            emit(out.getvalue())
        raise


def _parse(argv: Sequence[str]) -> SimpleNamespace:
    parser = _Parser(
        prog="tosa-validate",
        description="Check whether a model or a TOSA graph fits a device or a TOSA target.",
        epilog=_EPILOG,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        # An abbreviation that works today would break when an option is added.
        subparser = subparsers.add_parser(name, help=command.help, description=command.help, allow_abbrev=False)
        _add_arguments(subparser, name, command)
    if not argv or argv[0].startswith("-"):
        return parser.parse_args(argv, SimpleNamespace())
    if argv[0] == "help":
        return _parse([*argv[1:2], "--help"] if argv[1:] and argv[1] in COMMANDS else ["--help"])
    if argv[0] not in COMMANDS:
        advice = did_you_mean(argv[0], COMMANDS) or f"; to check a file, run: tosa-validate check {argv[0]}"
        parser.error(f"{argv[0]!r} is not a command{advice}")
    subparser = subparsers.choices[argv[0]]
    # Only the first lets options stand between paths, and before Python 3.12 only the second honours `--`.
    parse_rest = subparser.parse_known_args if "--" in argv else subparser.parse_known_intermixed_args
    arguments, unknown = parse_rest(argv[1:], SimpleNamespace())
    if unknown:
        flags = (option.flags[-1] for option in COMMANDS[argv[0]].options)
        advice = did_you_mean(unknown[0].partition("=")[0], flags) if unknown[0].startswith("-") else ""
        subparser.error(f"unrecognized arguments: {' '.join(unknown)}{advice}")
    return arguments


def _add_arguments(parser: argparse.ArgumentParser, name: str, command: Command) -> None:
    parser.set_defaults(command=name)
    for operand, text in command.operands.items():
        if operand == "paths":
            parser.add_argument(operand, metavar="PATH", nargs="+", help=text)
            parser.epilog = _EPILOG
        else:
            parser.add_argument(operand, metavar=operand.upper(), help=text)
    for option in command.options:
        if option.is_switch:
            parser.add_argument(*option.flags, action="store_true", help=option.help)
        else:
            parser.add_argument(
                *option.flags,
                action="append" if option.repeats else "store",
                default=option.default(),
                choices=option.choices,
                required=option.required,
                metavar=option.metavar,
                help=option.help,
            )
