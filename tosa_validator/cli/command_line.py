"""Parses a command line from the commands' declarations, and gives its help and its errors."""

import argparse
import io
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import NoReturn

from tosa_validator.cli.arguments import Arguments
from tosa_validator.cli.commands import CONFIG, NAMES, NO_CONFIG, Command, command_named
from tosa_validator.cli.output import emit, to_stderr
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.report.wording import printable
from tosa_validator.version import __version__

_EPILOG = "exit status: 0 conforms; 1 violates, unmappable or undecided; 2 unreadable input or wrong usage"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parse(argv: Sequence[str]) -> Arguments:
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


def _parse(argv: Sequence[str]) -> Arguments:
    if argv and argv[0] == "help":
        argv = [argv[1], "--help"] if argv[1:] and argv[1] in NAMES else ["--help"]
    if not argv or argv[0] not in NAMES:
        _exit_without_command(argv)
    name, command = argv[0], command_named(argv[0])
    # An abbreviation that works today would break when an option is added.
    parser = _Parser(prog=f"tosa-validate {name}", description=command.help, allow_abbrev=False)
    _add_arguments(parser, command)
    # Only the first lets options stand between paths, and before Python 3.12 only the second honours `--`.
    parse_rest = parser.parse_known_args if "--" in argv else parser.parse_known_intermixed_args
    typed, unknown = parse_rest(argv[1:])
    if unknown:
        flags = (option.flag for option in (*command.options, CONFIG, NO_CONFIG))
        advice = did_you_mean(unknown[0].partition("=")[0], flags) if unknown[0].startswith("-") else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{advice}")
    return Arguments(name, vars(typed))


def _exit_without_command(argv: Sequence[str]) -> NoReturn:
    """Prints the list of commands, the version, or what is wrong."""
    parser = _Parser(
        prog="tosa-validate",
        description="Check models and TOSA graphs against a device, compile them for it, and test TOSA back ends.",
        epilog=_EPILOG,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in NAMES:
        subparsers.add_parser(name, help=command_named(name).help)
    if not argv:
        parser.exit(2, parser.format_help())
    if argv[0].startswith("-"):
        parser.parse_known_args(argv)
        parser.error(f"the command must come before {argv[0]}")
    advice = did_you_mean(argv[0], NAMES) or f"; to check a file, run: tosa-validate check {argv[0]}"
    parser.error(f"{argv[0]!r} is not a command{advice}")


def _add_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    for operand, text in command.operands.items():
        if operand == "paths":
            parser.add_argument(operand, metavar="PATH", nargs="+", help=text)
            parser.epilog = _EPILOG
        else:
            parser.add_argument(operand, metavar=operand.upper(), help=text)
    for option in (*command.options, CONFIG, NO_CONFIG):
        if option.is_switch:
            parser.add_argument(*option.spellings.split(), dest=option.name, action="store_true", help=option.help)
        else:
            parser.add_argument(
                *option.spellings.split(),
                dest=option.name,
                action="append" if option.repeats else "store",
                default=[] if option.repeats else None,
                choices=option.choices,
                required=option.required,
                metavar=option.metavar,
                help=option.help,
            )
