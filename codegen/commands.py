"""`update`, `update-spirv`, `generate` and `check`. Each returns the exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from codegen import output, remaining
from codegen.emit.spirv_instructions import FACTS
from codegen.generators import RULES, SPIRV, Generator
from codegen.importing.importer import import_xml
from codegen.importing.precision import read_precision
from codegen.importing.pseudocode import read_checkout
from codegen.importing.spirv_grammar import import_grammar
from codegen.project import Project
from codegen.rules import changes, claims
from codegen.spec.ledger import Ledger
from codegen.spec.model import version_key
from tosa_language.errors import SpecError


def update(project: Project, path: Path) -> int:
    xml = path / "tosa.xml" if path.is_dir() else path
    try:
        spec = import_xml(xml.read_bytes())
    except SpecError as error:
        raise SpecError(f"{xml}: {error}") from None
    version = spec.version
    # A new version is compared with the one before it, and inherits that one's ledger.
    base = max(
        (each for each in project.specs if version_key(each) <= version_key(version)), key=version_key, default=""
    )
    old_rules = project.rule_set(base) if base else None
    old_ledger = project.ledgers.get(base, Ledger())
    names = [operator.name for operator in spec.operators]
    is_checkout = (path / "pseudocode").is_dir()
    statements = read_checkout(path, names) | read_precision(path, names) if is_checkout else {}
    project.specs[version] = spec
    ledger = Ledger.of(statements, names) if is_checkout else old_ledger
    project.ledgers[version] = ledger.after(old_ledger, claims.all_claimed(project.constraints))
    try:
        rules = project.rule_set(version)
    except SpecError as error:
        raise SpecError(f"{xml}: {error}" if str(error).startswith("line ") else str(error)) from None
    written = output.write(project.root, RULES.generate(project, {}) | project.imported_files(version), RULES.owns)

    print(f"Imported TOSA {spec.release}{' (draft)' if spec.draft else ''}: {len(names)} operators.")
    print(f"{written} files changed.")
    if not is_checkout:
        print("There is no pseudocode here, so the ledger is kept as it was. Import a checkout to update it.")
    steps = remaining.in_spec(project, [rules], statements)
    if old_rules:
        old, new = changes.Import(old_rules, old_ledger), changes.Import(rules, project.ledgers[version])
        lines = changes.describe(old, new)
        _print_list(f"Changes from {old_rules.spec.release}:" if lines else "The specification has not changed.", lines)
        steps += remaining.in_code(old, new)
    if steps or written:
        remaining.show([*steps, remaining.Step("Run `python -m codegen generate`, and then `scripts/test`.")])
    return 0


def update_spirv(project: Project, path: Path) -> int:
    facts = {FACTS: import_grammar(path)}
    print(f"{output.write(project.root, facts | SPIRV.generate(project, facts), ())} files changed.")
    return 0


def generate(project: Project, generators: Sequence[Generator]) -> int:
    written = output.write(project.root, *_generated(project, _available(generators)))
    print(f"{written} files changed.")
    if steps := remaining.in_spec(project, project.rule_sets(), {}):
        remaining.show(steps)
    return 0


def check(project: Project, generators: Sequence[Generator]) -> int:
    available = _available(generators)
    differences = output.differences(project.root, *_generated(project, available))
    if differences:
        heading = "Generated files are out of date; run `python -m codegen generate`:"
        _print_list(heading, [f"{name}: {state}" for name, state in differences.items()])
    if steps := remaining.in_spec(project, project.rule_sets(), {}):
        remaining.show(steps)
    if differences or steps:
        return 1
    counts = (f"{len(project.ledgers[version].entries())} in {version}" for version in project.versions())
    print(f"Up to date: {', '.join(each.name for each in available) or 'nothing was compared'}.")
    print(f"Every statement is claimed or waived ({', '.join(counts)}).")
    return 0


def _available(generators: Sequence[Generator]) -> list[Generator]:
    available = []
    for generator in generators:
        if missing := generator.missing_packages():
            problem = f"{generator.name} needs {' and '.join(missing)}: run `pip install -e '.[dev,oracles]'`"
            if os.environ.get("CI"):
                raise SpecError(problem)
            print(f"skipped: {problem}", file=sys.stderr)
        else:
            available.append(generator)
    return available


def _generated(project: Project, generators: Sequence[Generator]) -> tuple[dict[str, str], list[str]]:
    """The text of each file, and the patterns under which any other file is an orphan."""
    files: dict[str, str] = {}
    for generator in generators:
        files |= generator.generate(project, files)
    return files, [pattern for generator in generators for pattern in generator.owns]


def _print_list(heading: str, lines: list[str]) -> None:
    print(heading, *lines, sep="\n  ")
