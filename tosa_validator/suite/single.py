"""One random case at a time, for an operator or a rule."""

from random import Random

from tosa_rules import Target
from tosa_rules.tables import Operator
from tosa_validator.suite import generator
from tosa_validator.suite.case import Case


def legal_case(table: Operator, target: Target, random: Random) -> Case | None:
    """None if the target has no row of the operator."""
    sample = next(generator.samples(table, target, random), None)
    return sample.specimen.as_case(target) if sample else None


def illegal_case(table: Operator, target: Target, random: Random, rule: str | None = None) -> Case | None:
    """A case that breaks the rule, and no other if that can be. None if no file can break it at this target."""
    types = f"{table.name}.types"
    lacking = [row for row in generator.distinct_rows(table) if not target.meets(row.needs)]
    is_absent = not generator.enabled_rows(table, target)
    if lacking and rule in (None, types) and (is_absent or random.random() < (0.5 if rule else 0.1)):
        return _lacking_row(table, target, random)
    best: Case | None = None

    def wanted(each: str) -> bool:
        return each == (rule or (best.rule if best else each))

    for boundary in generator.boundaries(table, target, random, wanted):
        case = boundary.outside.as_case(target, boundary.rule)
        if boundary.violates and (best is None or len(case.also) < len(best.also)) and boundary.outside.file():
            best = case
        if best and not best.also:
            break
    return best or (_lacking_row(table, target, random) if lacking and rule == types else None)


def _lacking_row(table: Operator, target: Target, random: Random) -> Case:
    lacking = [row for row in generator.distinct_rows(table) if not target.meets(row.needs)]
    sample = generator.Sample(table, generator.shuffled(lacking, random)[0], target, generator.new_seed(random))
    return sample.specimen.as_case(target, f"{table.name}.types")
