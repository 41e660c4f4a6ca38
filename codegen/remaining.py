"""What someone must still write before the rules are complete, as the steps that a command ends with."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from codegen.project import Project
from codegen.rules import changes, claims
from codegen.rules.rule_set import RuleSet
from codegen.spec.ledger import Statement


@dataclass(frozen=True)
class Step:
    task: str
    items: list[str] = field(default_factory=list)


def in_spec(project: Project, rule_sets: list[RuleSet], statements: Mapping[str, list[Statement]]) -> list[Step]:
    """Returns the work in spec/. `codegen check` fails while there is any."""
    removed = [
        line
        for rules in rule_sets
        for line in claims.removed_claims(
            rules.spec.version, rules.applied, project.ledgers[rules.spec.version], project.waivers.keeps
        )
    ]
    steps = [
        Step("These rules claim statements that are gone; keep in spec/waivers.toml, amend or remove each:", removed),
        Step(
            "These claims are in no ledger; correct or remove each:",
            claims.unknown_claims(project.constraints, project.accuracy, project.ledgers.values()),
        ),
    ]
    for rules in rule_sets:
        task = f"Close these gaps in TOSA {rules.spec.version}; an operator is undecided while it has one:"
        steps.append(Step(task, list(_gaps(rules, statements))))
    return [step for step in steps if step.items]


def in_code(old: changes.Import, new: changes.Import) -> list[Step]:
    """Returns the work in the validator that new types and operators bring."""
    steps = []
    if types := changes.added_types(old, new):
        steps.append(Step("Describe each new type in tosa_validator/graph/element_types.py:", [", ".join(types)]))
    if operators := changes.added_operators(old, new):
        task = "Give each new operator a function in tosa_validator/interpreter/operators/, and a recipe for the suite:"
        steps.append(Step(task, [", ".join(operators)]))
    return steps


def show(steps: Iterable[Step]) -> None:
    print("Left to do:")
    for number, step in enumerate(steps, 1):
        print(f"  {number}. {step.task}", *step.items, sep="\n       ")


def _gaps(rules: RuleSet, statements: Mapping[str, list[Statement]]) -> Iterator[str]:
    for source, gaps in rules.gaps.items():
        for gap in gaps:
            yield f"{source}: {gap}"
            for each in statements.get(source, ()):
                if each.fingerprint in gap.split():
                    yield f"    {each.path}:{each.line}: {each.text}"
                    break
