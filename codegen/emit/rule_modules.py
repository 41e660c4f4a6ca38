"""Fills the templates: the modules of tosa_rules/ and the rule reference."""

from __future__ import annotations

from dataclasses import dataclass, field

import jinja2

from codegen.emit import accuracy_tables
from codegen.emit.python_text import formatted, keywords, literal
from codegen.emit.templating import load_templates
from codegen.project import Project
from codegen.rules.rule_set import RuleSet
from codegen.spec.accuracy import Accuracy
from codegen.spec.model import Argument, OperatorSpec, Spec
from codegen.spec.supplement import Row, Supplement


def generate(project: Project, earlier: dict[str, str]) -> dict[str, str]:
    rule_sets, supplement = project.rule_sets(), project.supplement
    templates = load_templates()
    specs = [each.spec for each in rule_sets]
    features = [name for spec in specs for name in spec.profiles] + [name for spec in specs for name in spec.extensions]
    modules = {
        "tosa_rules/versions.py": templates.get_template("versions.py.jinja").render(
            versions=[spec.version for spec in specs],
            features=list(dict.fromkeys(features)),
            presets={name: project.target_of(device) for name, device in project.devices.items()},
            spellings={each: name for name, device in project.devices.items() for each in device.spellings},
        )
    }
    for rules in rule_sets:
        modules |= _package(templates, rules, supplement, project.accuracy)
    page = templates.get_template("rules.md.jinja").render(rule_sets=rule_sets, operators=_reference_entries(rule_sets))
    return formatted(modules) | {"docs/rules.md": page}


def _package(
    templates: jinja2.Environment, rules: RuleSet, supplement: Supplement, accuracy: Accuracy
) -> dict[str, str]:
    def render(template: str, **values: object) -> str:
        return templates.get_template(f"{template}.py.jinja").render(spec=rules.spec, **values)

    modules = {
        "__init__": render("package"),
        "_version": render("version", supplement=supplement),
        "_constraints": render("constraints", rules=rules),
        "_accuracy": render("accuracy", **accuracy_tables.template_values(accuracy, rules.spec)),
    }
    for operator in rules.spec.operators:
        modules[operator.name.lower()] = render(
            "operator",
            operator=operator,
            arguments=[_argument(each, operator, rules.spec, supplement) for each in operator.arguments],
            rows=_aligned(rules.rows[operator.name]),
            check=rules.checks[operator.name],
            unsettled="; ".join(rules.gaps.get(operator.name, [])),
        )
    package = "v" + rules.spec.version.replace(".", "_")
    return {f"tosa_rules/{package}/{name}.py": text for name, text in modules.items()}


def _argument(argument: Argument, operator: OperatorSpec, spec: Spec, supplement: Supplement) -> str:
    ranks = [int(rank) if rank.isdigit() else rank for rank in argument.ranks]
    positional = [argument.name, argument.category, argument.kind, argument.type, argument.shape, ranks]
    while not positional[-1]:
        positional.pop()
    default: object = False if argument.optional and argument.type == "bool" else None
    if argument.category == "attribute":
        default = supplement.defaults.get(argument.name, default)
    column = supplement.enum_columns.get(argument.type) if argument.type in spec.enums else None
    named = keywords(
        scale_type=argument.scale_type,
        column=column if column in operator.columns else None,
        elements=argument.elements,
        optional=argument.optional or default is not None,
        constant_under=argument.constant_under,
        freed_by=argument.freed_by,
    )
    parts = [*map(literal, positional), named, "" if default is None else f"default={literal(default)}"]
    return ", ".join(part for part in parts if part)


def _aligned(rows: list[Row]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*(row.types for row in rows), strict=True)]
    return [" ".join([*map(str.ljust, row.types, widths), "|", row.since, "|", row.requirement]) for row in rows]


@dataclass
class _ReferenceEntry:
    """One operator in docs/rules.md. `rules` gives the versions that have each (name, kind, meaning)."""

    name: str
    row_counts: dict[str, int] = field(default_factory=dict)
    rules: dict[tuple[str, str, str], list[str]] = field(default_factory=dict)

    @property
    def versions(self) -> list[str]:
        return list(self.row_counts)

    @property
    def summary(self) -> str:
        return "Type rows: " + ", ".join(f"{count} in {version}" for version, count in self.row_counts.items()) + "."


def _reference_entries(rule_sets: list[RuleSet]) -> list[_ReferenceEntry]:
    by_name: dict[str, _ReferenceEntry] = {}
    for rules in rule_sets:
        for name, check in rules.checks.items():
            entry = by_name.setdefault(name, _ReferenceEntry(name))
            entry.row_counts[rules.spec.version] = len(rules.rows[name])
            constraints = [(each.name, each.kind, each.meaning) for each in check.applied]
            limits = [
                (rule, "unpredictable", f"`{value}` is at most {limit}.") for rule, _, value, limit in check.limits
            ]
            for rule in constraints + limits:
                entry.rules.setdefault(rule, []).append(rules.spec.version)
    return [by_name[name] for name in sorted(by_name)]
