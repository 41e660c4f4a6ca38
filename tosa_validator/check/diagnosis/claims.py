"""How a cause is written: a registered function claims the findings that it explains, and yields explanations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from tosa_validator.check.checked_part import CheckedPart
from tosa_validator.check.diagnosis.kinds import KINDS, Kind
from tosa_validator.check.edges import Flow
from tosa_validator.core.findings import Finding, Location
from tosa_validator.engine.rules import is_about_types
from tosa_validator.formats.tflite.model import Model, Operator
from tosa_validator.graph.nodes import Node
from tosa_validator.graph.traversal import located_nodes

# An operator's scope and index.
Position = tuple[int, int | None]
# With these, `fix` cuts off a head and a tail.
KEEP_THE_BODY = ("--keep-run", "largest")


def position_of(location: Location | None) -> Position | None:
    return (location.scope, location.index) if location else None


class Explanation(NamedTuple):
    """A cause, before it is known whether `fix` cures all the others too.

    `fix_flags` are those with which `fix` cures this one, or None if it does not.
    """

    kind: Kind
    summary: str
    culprits: Sequence[Location]
    findings: Sequence[Finding]
    advice: str
    code: tuple[str, ...] = ()
    fix_flags: tuple[str, ...] | None = None


class Case:
    """A part, with the findings that count and that no cause has yet claimed.

    `before_1_0` are the places where MLIR text shows the dialect as it was before version 1.0.
    """

    def __init__(self, part: CheckedPart, findings: Iterable[Finding], before_1_0: Sequence[Location] = ()) -> None:
        self.before_1_0 = before_1_0
        self.part = part
        self.target = part.device.target
        self.unclaimed = [finding for finding in findings if not finding.accepted]

    def claim(self, test: Callable[[Finding], object]) -> list[Finding]:
        claimed: list[Finding] = []
        left: list[Finding] = []
        for finding in self.unclaimed:
            (claimed if test(finding) else left).append(finding)
        self.unclaimed = left
        return claimed

    def lacks_int64(self, finding: Finding) -> bool:
        return not self.target.has("EXT-INT64") and "i64" in self.types_behind(finding)

    def lacks_floats(self, finding: Finding) -> bool:
        dtypes = self.types_behind(finding)
        if self.target.has("PRO-FP") or ("i64" in dtypes and not self.target.has("EXT-INT64")):
            return False
        return any(dtype.startswith(("fp", "bf")) for dtype in dtypes)

    def types_behind(self, finding: Finding) -> set[str]:
        """Returns the element types of the TOSA nodes that a finding is about, if it is about types."""
        if not is_about_types(finding.rule):
            return set()
        nodes = self.nodes.get(position_of(finding.location), [])
        nodes = [node for node in nodes if finding.rule == f"{node.op}.types"] or nodes
        declared = {str(node.attributes.get("type")).lower() for node in nodes if node.op == "VARIABLE"}
        return declared.union(tensor.dtype for node in nodes for tensor in (*node.inputs, *node.outputs))

    @cached_property
    def nodes(self) -> dict[Position | None, list[Node]]:
        nodes: dict[Position | None, list[Node]] = {}
        for node, location in located_nodes(self.part.graph):
            nodes.setdefault(position_of(location), []).append(node)
        return nodes


class ModelCase(Case):
    def __init__(self, part: CheckedPart, findings: Iterable[Finding], model: Model) -> None:
        super().__init__(part, findings)
        self.model = model
        self.operators = [op for subgraph in model.subgraphs for op in subgraph.operators]
        self._by_position = {position_of(op.location): op for op in self.operators}

    def claim_errors(self, operators: Iterable[Operator]) -> list[Finding]:
        chosen = set(operators)
        return self.claim(lambda finding: finding.severity == "error" and self.operator_of(finding) in chosen)

    def claim_lack_of_floats(self, operators: Iterable[Operator]) -> list[Finding]:
        chosen = set(operators)
        return self.claim(lambda finding: self.operator_of(finding) in chosen and self.lacks_floats(finding))

    def operator_of(self, finding: Finding) -> Operator | None:
        return self._by_position.get(position_of(finding.location))

    def flow_of(self, op: Operator) -> Flow:
        return self.flows[op.location.scope]

    @cached_property
    def flows(self) -> list[Flow]:
        return [Flow(subgraph) for subgraph in self.model.subgraphs]

    @cached_property
    def is_from_torch(self) -> bool:
        """litert-torch leaves this metadata, and numbers the inputs in this way. All else is taken for TensorFlow's."""
        names = [tensor.name for tensor in self.model.subgraphs[0].inputs]
        numbered = any(name.removeprefix("serving_default_") in ("args_0", "args_0:0") for name in names)
        return numbered or "keep_stablehlo_constant" in self.model.metadata


C = TypeVar("C", bound=Case)
Explainer = Callable[[C], Iterator[Explanation]]


class Explainers(Generic[C]):
    """A decorator that registers a function with the kinds of cause that it can yield."""

    def __init__(self) -> None:
        self.registered: dict[Explainer[C], tuple[Kind, ...]] = {}

    def __call__(self, *kinds: Kind) -> Callable[[Explainer[C]], Explainer[C]]:
        def register(function: Explainer[C]) -> Explainer[C]:
            self.registered[function] = kinds
            return function

        return register

    def explain(self, case: C) -> list[Explanation]:
        """Runs the functions in the order in which `kinds.py` has the first kind of each."""
        order = list(KINDS.values())
        functions = sorted(self.registered, key=lambda function: order.index(self.registered[function][0]))
        return [explanation for function in functions for explanation in function(case)]


explains_models = Explainers[ModelCase]()
explains_graphs = Explainers[Case]()


def locations(operators: Iterable[Operator]) -> list[Location]:
    return [op.location for op in operators]


def places(findings: Iterable[Finding]) -> list[Location]:
    return [finding.location for finding in findings if finding.location]
