"""One random case at a time, for an operator or a rule."""

from random import Random

from tosa_rules import Target
from tosa_rules.tables import OperatorTable, Row
from tosa_validator.suite import generator
from tosa_validator.suite.case import Case


def legal_case(table: OperatorTable, target: Target, random: Random) -> Case | None:
    """None if the target has no row of the operator."""
    sample = next(generator.samples(table, target, random), None)
    return sample.labelled.as_case(target) if sample else None


def illegal_case(table: OperatorTable, target: Target, random: Random, rule: str | None = None) -> Case | None:
    """A case that breaks the rule, and no other if that can be. None if no file can break it at this target."""
    lacking = [row for row in generator.distinct_rows(table) if not target.meets(row.needs)]
    if not lacking or rule not in (None, f"{table.name}.types"):
        return _past_a_boundary(table, target, random, rule)
    is_row_chosen = random.random() < (0.5 if rule else 0.1)
    case = None if is_row_chosen else _past_a_boundary(table, target, random, rule)
    return case or _of_row(table, generator.shuffled(lacking, random)[0], target, random)


def _of_row(table: OperatorTable, row: Row, target: Target, random: Random) -> Case:
    sample = generator.Sample(table, row, target, generator.new_seed(random))
    return sample.labelled.as_case(target, f"{table.name}.types")


def _past_a_boundary(table: OperatorTable, target: Target, random: Random, rule: str | None) -> Case | None:
    """With no rule given, the first that can be broken is the one."""
    best: Case | None = None

    def is_wanted(each: str) -> bool:
        return rule in (None, each)

    for boundary in generator.boundaries(table, target, random, is_wanted):
        case = boundary.outside.as_case(target, boundary.rule)
        if boundary.violates and (best is None or len(case.also) < len(best.also)) and boundary.outside.file():
            best, rule = case, case.rule
            if not case.also:
                break
    return best
