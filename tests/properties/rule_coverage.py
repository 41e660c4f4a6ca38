"""For every rule id: did a graph make it fire, and did the graph one step from that one pass it?

`python -m tests.properties.rule_coverage` lists every id. The test of the same name prints the totals.
"""

from dataclasses import dataclass, field
from random import Random

import tosa_rules
from tests.properties.judging import REMARKS, misjudgement, reported, strictest, without
from tests.properties.unsettled import unsettled_boundaries
from tosa_rules import Target
from tosa_validator.core.rules import declared_in, operator_rules
from tosa_validator.engine import rules as catalog
from tosa_validator.suite import generator
from tosa_validator.suite.case import Boundary, LabelledGraph
from tosa_validator.suite.structure import graph_boundaries


@dataclass
class Trial:
    """A boundary, with the target of each side. They differ where the step is a feature taken away."""

    boundary: Boundary
    inside_at: Target
    outside_at: Target


def operator_trials(table, repeats=1):
    """Every probe at the strictest target, and then, for any rule that is left, at others."""
    random, left = Random(table.name), set(operator_rules(table))
    strict = strictest(table.version)
    for boundary in generator.boundaries(table, strict, random, lambda _: True, repeats):
        left.discard(boundary.rule)
        yield Trial(boundary, strict, strict)
    lacking = [without(strict, each) for each in ("EXT-DOUBLEROUND", "PRO-INT")]
    for target in (*lacking, tosa_rules.widest_target(table.version)):
        for boundary in generator.boundaries(table, target, random, left.__contains__, 1) if left else ():
            left.discard(boundary.rule)
            yield Trial(boundary, target, target)
    yield from _features_taken_away(table, strict, random, left)


def _features_taken_away(table, target, random, left):
    for sample in generator.samples(table, target, random) if left else ():
        for feature in sorted(target.features):
            lesser = without(target, feature)
            unmet = frozenset(rule for rule, needs in sample.needs if not lesser.meets(needs))
            for rule in sorted(unmet & left):
                left.discard(rule)
                outside = LabelledGraph(sample.labelled.graph, unmet)
                yield Trial(Boundary(rule, operator_rules(table)[rule].kind, sample.labelled, outside), target, lesser)


def graph_trials(version):
    target = without(strictest(version), "EXT-BF16")
    for boundary in (*graph_boundaries(target), *unsettled_boundaries(target)):
        yield Trial(boundary, target, target)


@dataclass
class Coverage:
    """`alone` are the rules that fired with no other, and `faults` is where the engine and the labels differ."""

    version: str
    rules: list
    fired: set = field(default_factory=set)
    alone: set = field(default_factory=set)
    passed: set = field(default_factory=set)
    faults: list = field(default_factory=list)
    pairs: int = 0

    def record(self, trial):
        sides, rule = trial.boundary, trial.boundary.rule
        inside = reported(sides.inside.graph, trial.inside_at)
        outside = reported(sides.outside.graph, trial.outside_at)
        complaints = misjudgement(sides.inside, inside), misjudgement(sides.outside, outside, rule)
        self.pairs += 1
        self.faults += [f"{rule}: {each}" for each in complaints if each]
        if outside.get(rule) == sides.kind:
            self.fired.add(rule)
            if outside.keys() <= {rule, *REMARKS}:
                self.alone.add(rule)
            if rule not in inside:
                self.passed.add(rule)

    def gaps(self):
        return [rule for rule in self.rules if rule not in self.passed]

    def line(self, rule):
        fired = "fired alone" if rule in self.alone else "fired with another" if rule in self.fired else "NEVER FIRED"
        return f"TOSA {self.version} {rule}: {fired}, {'passed' if rule in self.passed else 'NEVER PASSED'} at its edge"

    def summary(self):
        totals = (
            f"TOSA {self.version}: of {len(self.rules)} rule ids, {len(self.fired)} fired ({len(self.alone)} alone) "
            f"and {len(self.passed)} passed one step away, over {self.pairs} pairs of graphs"
        )
        return "\n".join([totals, *map(self.line, self.gaps())])


def measure(version, repeats=1):
    tables = generator.tables_of(version)
    coverage = Coverage(version, [*(rule for table in tables for rule in operator_rules(table)), *declared_in(catalog)])
    for trial in (*(trial for table in tables for trial in operator_trials(table, repeats)), *graph_trials(version)):
        coverage.record(trial)
    return coverage


if __name__ == "__main__":
    for measured in map(measure, tosa_rules.VERSIONS):
        print(*map(measured.line, measured.rules), measured.summary(), sep="\n")
