"""Records the rules of its operator that one node breaks, and what it asks of the target."""

from __future__ import annotations

from collections.abc import Iterable

from tosa_rules.tables import Needs, OperatorTable
from tosa_validator.core.rules import operator_rule
from tosa_validator.engine.context import Context
from tosa_validator.engine.graph_faults import GraphFault, Hints, MissingAttribute
from tosa_validator.engine.requirements import as_words, missing_features, named


class NodeFaults:
    """One node's faults and demands. `failed` names the broken rules, so that those which depend on them can wait."""

    __slots__ = ("_context", "_operator", "faults", "demands", "failed")

    def __init__(self, context: Context, operator: OperatorTable, failed: Iterable[str] = ()) -> None:
        self._context = context
        self._operator = operator
        self.faults: list[GraphFault] = []
        self.demands: list[Needs] = []
        self.failed = set(failed)

    def fail(self, name: str, detail: str, is_unset: bool = False) -> None:
        self.failed.add(name)
        rule = operator_rule(self._operator, name)
        kind = MissingAttribute if is_unset else GraphFault
        self.faults.append(kind(rule, detail, operator=self._operator))

    def past_level(self, name: str, what: str, most: int, cause: frozenset[str] = frozenset()) -> None:
        rule, detail = operator_rule(self._operator, name), f"{what}, and {self._context.levels.at_most(most)}"
        self.faults.append(GraphFault(rule, detail, operator=self._operator, curable=True, cause=cause))

    def demand(self, needs: Needs, name: str, what: str) -> None:
        if needs not in self.demands:
            self.demands.append(needs)
        if not self._context.target.meets(needs):
            missing = missing_features(needs, self._context.target)
            rule, detail = operator_rule(self._operator, name), f"{what}, which needs {named(missing)}"
            hint = f"{rule.hint} A target with {as_words(missing)} accepts it as it is."
            self.faults.append(GraphFault(rule, detail, Hints(hint, rule.hint), operator=self._operator, curable=True))
