"""`update`, `update-spirv`, `generate` and `check`. Each returns the exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from codegen import output
from codegen.emit.spirv_instructions import FACTS
from codegen.generators import RULES, SPIRV, Generator
from codegen.importing.importer import import_xml
from codegen.importing.precision import read_precision
from codegen.importing.pseudocode import read_checkout
from codegen.importing.spirv_grammar import import_grammar
from codegen.project import Project
from codegen.rules import changes, claims
from codegen.rules.rule_set import RuleSet
from codegen.spec.ledger import Ledger, Statement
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
    if old_rules:
        lines = changes.describe(old_rules, rules) + changes.statement_changes(old_ledger, project.ledgers[version])
        _print_list(f"Changes from {old_rules.spec.release}:" if lines else "The specification has not changed.", lines)
    _report_claims(project, [rules])
    if not is_checkout:
        print("There is no pseudocode here, so the ledger is kept as it was. Import a checkout to update it.")
    _report_gaps([rules], statements)
    print(f"{written} files changed.")
    return 0


def update_spirv(project: Project, path: Path) -> int:
    facts = {FACTS: import_grammar(path)}
    print(f"{output.write(project.root, facts | SPIRV.generate(project, facts), ())} files changed.")
    return 0


def generate(project: Project, generators: Sequence[Generator]) -> int:
    written = output.write(project.root, *_generated(project, _available(generators)))
    rule_sets = project.rule_sets()
    _report_claims(project, rule_sets)
    _report_gaps(rule_sets, {})
    print(f"{written} files changed.")
    return 0


def check(project: Project, generators: Sequence[Generator]) -> int:
    available = _available(generators)
    differences = output.differences(project.root, *_generated(project, available))
    if differences:
        heading = "Generated files are out of date; run `python -m codegen generate`:"
        _print_list(heading, [f"{name}: {state}" for name, state in differences.items()])
    rule_sets = project.rule_sets()
    has_loose_claims = _report_claims(project, rule_sets)
    _report_gaps(rule_sets, {})
    if differences or has_loose_claims or any(rules.gaps for rules in rule_sets):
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


def _report_claims(project: Project, rule_sets: list[RuleSet]) -> bool:
    """Print the claims that no statement answers, and say whether there are any."""
    removed = []
    for rules in rule_sets:
        version = rules.spec.version
        removed += claims.removed_claims(version, rules.applied, project.ledgers[version], project.waivers.keeps)
    if removed:
        heading = "These rules claim statements that are gone; keep in spec/waivers.toml, amend or remove each:"
        _print_list(heading, removed)
    if unknown := claims.unknown_claims(project.constraints, project.accuracy, project.ledgers.values()):
        _print_list("These claims are in no ledger; correct or remove each:", unknown)
    return bool(removed or unknown)


def _report_gaps(rule_sets: list[RuleSet], statements: dict[str, list[Statement]]) -> None:
    for rules in rule_sets:
        lines = []
        for source, gaps in rules.gaps.items():
            for gap in gaps:
                found = next((each for each in statements.get(source, ()) if each.fingerprint in gap.split()), None)
                lines.append(f"{source}: {gap}" + (f"\n      {found.path}:{found.line}: {found.text}" if found else ""))
        if lines:
            _print_list(f"Gaps in TOSA {rules.spec.version}; an operator is undecided while it has one:", lines)


def _print_list(heading: str, lines: list[str]) -> None:
    print(heading, *lines, sep="\n  ")
