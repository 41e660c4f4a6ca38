"""`update`, `generate` and `check`. Each returns the exit status."""

from __future__ import annotations

from pathlib import Path

from codegen.emit import rule_modules
from codegen.errors import SpecError
from codegen.importing.importer import import_xml
from codegen.importing.pseudocode import read_checkout
from codegen.project import Project
from codegen.rules import changes
from codegen.rules.rule_set import RuleSet
from codegen.spec.ledger import Ledger, Statement
from codegen.spec.model import version_key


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
    statements = read_checkout(path, names) if is_checkout else {}
    project.specs[version] = spec
    project.ledgers[version] = Ledger.of(statements, names) if is_checkout else old_ledger
    try:
        rules = project.rule_set(version)
    except SpecError as error:
        raise SpecError(f"{xml}: {error}" if str(error).startswith("line ") else str(error)) from None
    rule_sets = [rules if each == version else project.rule_set(each) for each in project.versions()]
    written = project.write(rule_modules.generate(rule_sets, project.supplement) | project.imported_files(version))

    print(f"Imported TOSA {spec.release}{' (draft)' if spec.draft else ''}: {len(names)} operators.")
    if old_rules:
        lines = changes.describe(old_rules, rules) + changes.statement_changes(old_ledger, project.ledgers[version])
        _print_list(f"Changes from {old_rules.spec.release}:" if lines else "The specification has not changed.", lines)
    if unsupported := changes.unsupported_constraints(rules, old_ledger, project.ledgers[version]):
        _print_list("These rules still apply, but their statements are gone; amend or remove each:", unsupported)
    if not is_checkout:
        print("There is no pseudocode here, so the ledger is kept as it was. Import a checkout to update it.")
    _report_gaps([rules], statements)
    print(f"{written} files changed.")
    return 0


def generate(project: Project) -> int:
    rule_sets = [project.rule_set(version) for version in project.versions()]
    written = project.write(rule_modules.generate(rule_sets, project.supplement))
    _report_gaps(rule_sets, {})
    print(f"{written} files changed.")
    return 0


def check(project: Project) -> int:
    rule_sets = [project.rule_set(version) for version in project.versions()]
    differences = project.differences(rule_modules.generate(rule_sets, project.supplement))
    if differences:
        heading = "Generated files are out of date; run `python -m codegen generate`:"
        _print_list(heading, [f"{name}: {state}" for name, state in differences.items()])
    _report_gaps(rule_sets, {})
    if differences or any(rules.gaps for rules in rule_sets):
        return 1
    counts = (f"{len(project.ledgers[version].entries())} in {version}" for version in project.versions())
    print(f"Generated files are up to date, and every statement is claimed or waived ({', '.join(counts)}).")
    return 0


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
