"""A device: a TOSA target, and limits on top of it. A plain target is a device with no limits."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace

from tosa_rules import Target
from tosa_validator.core.findings import Finding, Location, key_of
from tosa_validator.core.rules import Fault, Limit, Rule
from tosa_validator.devices.inspection import Inspection
from tosa_validator.devices.limit_kinds import is_separable
from tosa_validator.devices.questions import Question
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor


@dataclass(eq=False)
class Device:
    """A target with limits, or a plain target with no `name`.

    One that `prefers_speed` takes a close form of an operator that is much cheaper than the exact one.

    `spelling` is what a user types to name it, which is its `file` if it has one. `accelerator` is Vela's name
    for the built-in device that this is or builds on, such as `ethos-u55-64`. Unless it `is_sized`, the user
    named only the family, and that is its usual size.
    """

    target: Target
    name: str | None = None
    limits: Sequence[Limit] = ()
    _: KW_ONLY
    prefers_speed: bool = False
    accelerator: str | None = None
    is_sized: bool = False
    file: str | None = None

    def __post_init__(self) -> None:
        self.spelling = self.file or self.name or str(self.target)
        self._by_operator: dict[str | None, list[Limit]] = {}
        for limit in self.limits:
            self._by_operator.setdefault(limit.operator, []).append(limit)

    def __str__(self) -> str:
        return self.name or str(self.target)

    def with_limits(self, limits: Iterable[Limit]) -> Device:
        return replace(self, limits=(*self.limits, *limits))

    def limits_of(self, operator: str) -> Sequence[Limit]:
        """The described limits of one operator. The user's functions, which see every operator, are not among them."""
        return self._by_operator.get(operator, ())

    def trials(self) -> Callable[[Sequence[Node]], bool]:
        """Returns a test of whether the device takes some nodes, leaving its separable limits aside.

        A model may try many forms, so they share one budget of work.
        """
        limits = {name: [each for each in own if not is_separable(each)] for name, own in self._by_operator.items()}
        return Inspection(self.target, limits).takes

    def too_close(self) -> Callable[[Region, Iterable[Node]], dict[Node, set[str]]]:
        """Returns a function that gives the ids of the separable limits that some nodes of a region break."""
        limits = {name: own for name, own in self._by_operator.items() if not name or any(map(is_separable, own))}
        return Inspection(self.target, limits).too_close

    def objections(self, node: Node, open_operands: Container[Tensor]) -> list[Fault]:
        """The limits that a node breaks whatever its neighbours are and wherever its `open_operands` come from."""
        return list(Question(self.target, self._by_operator, open_operands).objections(node))

    def breaches(self, graph: Graph, earlier: Sequence[Finding] = (), accepted: Container[str] = ()) -> list[Finding]:
        """Gives at most one finding for each limit and operator. Those that failed `earlier` are skipped."""
        if not self.limits:
            return []
        errors = [each for each in earlier if each.severity == "error"]
        failed = {key_of(each.location) for each in errors if each.location}
        # What TOSA's rules had to leave open, the limits do too, and that needs saying only once.
        is_open = any(each.kind == "undecided" for each in errors)
        found: dict[tuple[Rule, Location], Finding] = {}
        for fault, location in Inspection(self.target, self._by_operator, accepted).of_graph(graph, failed):
            if not (is_open and fault.rule.kind == "undecided"):
                found.setdefault((fault.rule, location), fault.at(location))
        return list(found.values())
