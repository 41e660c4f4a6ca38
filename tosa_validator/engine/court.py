"""What one assessment has found so far: faults, demands on the target, and the levels that still fit."""

from __future__ import annotations

from tosa_rules import Target, specification
from tosa_validator import limits
from tosa_validator.engine.requirements import relied_on, smallest_features
from tosa_validator.findings import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Mapping

    from tosa_rules.reference import Rule
    from tosa_rules.tables import Needs, Operator
    from tosa_validator.constants import Constant
    from tosa_validator.engine.calls import NodeCall, Ruling
    from tosa_validator.engine.type_rows import Match
    from tosa_validator.findings import Location
    from tosa_validator.graph import Region, Tensor

# How much an operator's group says about the layer that it came from: CONV2D more than the RESHAPE beside it.
_WEIGHTS = {"data-node": 0, "data-layout": 1, "type-conversion": 2, "tensor": 4}
_USUAL_WEIGHT = 3
# One node's rules may read a constant a few times. Past that, all the nodes of a graph share an allowance of values.
_FREE_READS = 8
_REREADING_ALLOWANCE = 8 * limits.MAX_FOLDED_ELEMENTS


class Fault:
    """A finding that has no place yet, since many nodes may share it.

    It is `curable` if another target could lift it. Among the faults of one origin, one whose `cause` is part of a
    more telling fault's cause is left out.
    """

    __slots__ = ("rule", "kind", "detail", "hint", "operator", "curable", "cause", "is_unset")

    def __init__(
        self,
        rule: str,
        kind: str,
        detail: str,
        hint: str,
        operator: Operator | None = None,
        curable: bool = False,
        cause: frozenset[str] = frozenset(),
    ) -> None:
        self.rule = rule
        self.kind = kind
        self.detail = detail
        self.hint = hint
        self.operator = operator
        self.curable = curable
        self.cause = cause
        self.is_unset = False

    @property
    def is_fatal(self) -> bool:
        """Whether it keeps the graph from conforming to any target."""
        return not self.curable and self.kind != "warning"

    def weight(self) -> int:
        return _WEIGHTS.get(self.operator.group, _USUAL_WEIGHT) if self.operator else 0

    def at(self, origin: Location | None) -> Finding:
        detail = self.detail
        source = (origin and origin.operator) or ""
        if self.operator and source.removeprefix("tosa.").upper() != self.operator.name:
            detail = f"in TOSA's {self.operator.name}, {detail}"
        return Finding(self.rule, self.kind, detail, self.hint, origin)


class Court:
    """`damaged` says that the graph came with faults, so that a type which is not TOSA's is reported already."""

    def __init__(self, target: Target, damaged: bool) -> None:
        self.target = target
        self.tables = specification(target.version)
        self.damaged = damaged
        self.levels = dict(self.tables.levels)
        self.faults: list[tuple[Location | None, list[Fault]]] = []
        # Lists of demands, which nodes that are alike share, and who makes each.
        self.demands: list[list[Needs]] = []
        self.demanders: list[Location] = []
        # The values that shape operators compute.
        self.computed: dict[Tensor, Constant] = {}
        # The inputs and outputs of each region, which many nodes may hold.
        self.signatures: dict[Region, object] = {}
        self.matches: dict[object, Match] = {}
        self.ordinary_shapes: set[tuple[int, ...]] = {()}
        self.outlines: dict[object, NodeCall] = {}
        self.literals: dict[object, Ruling] = {}
        self._reads: dict[Constant, int] = {}
        self._allowance = _REREADING_ALLOWANCE
        self._rules: dict[str, dict[str, Rule]] = {}

    def report(self, origin: Location | None, rule: str, kind: str, detail: str, hint: str) -> None:
        self.faults.append((origin, [Fault(rule, kind, detail, hint)]))

    def fault(self, operator: Operator, name: str, detail: str) -> Fault:
        """A fault against one of the operator's generated rules."""
        if operator.name not in self._rules:
            self._rules[operator.name] = operator.rules
        rule = self._rules[operator.name][f"{operator.name}.{name}"]
        return Fault(rule.id, rule.kind, detail, rule.hint, operator)

    def allows(self, fits: Callable[[Mapping[str, int]], bool]) -> bool:
        """Whether the target's level passes a test. Levels that do not are no longer candidates for `requires`."""
        self.levels = {name: level for name, level in self.levels.items() if fits(level)}
        return fits(self.target.limits)

    def may_read(self, data: Constant, cost_of_a_value: int) -> bool:
        self._reads[data] = self._reads.get(data, 0) + 1
        return self._reads[data] <= _FREE_READS or self.may_spend(cost_of_a_value * data.count)

    def may_spend(self, values: int) -> bool:
        self._allowance -= values
        return self._allowance >= 0

    def smallest_target(self) -> Target | None:
        faults = (fault for _, faults in self.faults for fault in faults)
        if self.damaged or not self.levels or any(fault.is_fatal for fault in faults):
            return None
        features = smallest_features(set().union(*self._distinct_demands().values()), self.target)
        level = min(self.levels, key=lambda name: (name == "none", sum(self.levels[name].values())))
        return Target(self.target.version, features, level)

    def responsible(self, requires: Target) -> dict[str, list[Location]]:
        origins: dict[str, dict[int, Location]] = {feature: {} for feature in sorted(requires.features)}
        distinct = self._distinct_demands()
        by_needs = {needs: relied_on(needs, requires) for needs in set().union(*distinct.values())}
        features = {key: set().union(*map(by_needs.__getitem__, demands)) for key, demands in distinct.items()}
        for demands, origin in zip(self.demands, self.demanders, strict=True):
            for feature in features[id(demands)]:
                origins[feature][id(origin)] = origin
        return {feature: list(each.values()) for feature, each in origins.items()}

    def _distinct_demands(self) -> dict[int, list[Needs]]:
        return dict(zip(map(id, self.demands), self.demands, strict=True))

    def findings(self, reported: Container[Location | None], accepted: Container[str]) -> list[Finding]:
        """A reader leaves out an attribute that it has refused, so where it has `reported`, that is not said again."""
        by_origin: dict[Location | None, list[Fault]] = {}
        for origin, faults in self.faults:
            by_origin.setdefault(origin, []).extend(
                each for each in faults if not (each.is_unset and origin in reported)
            )
        return [fault.at(origin) for origin, faults in by_origin.items() for fault in _worth_telling(faults, accepted)]


def _worth_telling(faults: list[Fault], accepted: Container[str]) -> list[Fault]:
    if len(faults) == 1:
        return faults
    distinct = {(fault.rule, fault.detail): fault for fault in faults}.values()
    if any(fault.cause and fault.rule in accepted for fault in distinct):
        return list(distinct)
    told: set[str] = set()
    repeats = set()
    for fault in sorted((each for each in distinct if each.cause), key=Fault.weight, reverse=True):
        if fault.cause <= told:
            repeats.add(fault)
        told |= fault.cause
    return [fault for fault in distinct if fault not in repeats]
