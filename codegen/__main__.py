"""Import the TOSA specification, and generate tosa_rules/ and docs/rules.md from spec/."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from codegen import commands
from codegen.errors import SpecError
from codegen.project import Project


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m codegen", description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[1], help="the project's checkout")
    subparsers = parser.add_subparsers(dest="command", required=True)
    update = subparsers.add_parser("update", help="import the specification, regenerate, and say what changed")
    update.add_argument("path", type=Path, help="a checkout of arm/tosa-specification, or just a tosa.xml")
    subparsers.add_parser("generate", help="regenerate from spec/, after editing a constraint")
    subparsers.add_parser("check", help="fail if a generated file is out of date or the ledger has a gap")
    options = parser.parse_args(arguments)
    try:
        project = Project(options.root)
        if options.command == "update":
            return commands.update(project, options.path)
        return commands.check(project) if options.command == "check" else commands.generate(project)
    except SpecError as error:
        print(f"error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"error: {error.filename}: {error.strerror}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
