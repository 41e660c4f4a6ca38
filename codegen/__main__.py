"""Import the TOSA specification, and write or check every generated file."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from codegen import commands
from codegen.generators import GENERATORS
from codegen.project import Project
from tosa_language.errors import SpecError


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m codegen", description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[1], help="the project's checkout")
    subparsers = parser.add_subparsers(dest="command", required=True)
    update = subparsers.add_parser("update", help="import the specification, regenerate, and say what changed")
    update.add_argument("path", type=Path, help="a checkout of arm/tosa-specification, or just a tosa.xml")
    spirv = subparsers.add_parser("update-spirv", help="import SPIR-V's grammar, and regenerate its table")
    spirv.add_argument("path", type=Path, help="a checkout of KhronosGroup/SPIRV-Headers")
    names = [generator.name for generator in GENERATORS]
    for command, summary in (
        ("generate", "write every generated file"),
        ("check", "fail if a generated file is out of date, or the rules and the specification disagree"),
    ):
        subparser = subparsers.add_parser(command, help=summary)
        subparser.add_argument("--only", action="append", choices=names, help="run just this generator")
    options = parser.parse_args(arguments)
    try:
        project = Project(options.root)
        if options.command == "update":
            return commands.update(project, options.path)
        if options.command == "update-spirv":
            return commands.update_spirv(project, options.path)
        chosen = [generator for generator in GENERATORS if generator.name in (options.only or names)]
        return commands.check(project, chosen) if options.command == "check" else commands.generate(project, chosen)
    except SpecError as error:
        print(f"error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"error: {error.filename}: {error.strerror}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
