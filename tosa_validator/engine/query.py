"""Questions about one operator, with no file. The engine answers them, from a graph of just that node."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import tosa_rules
from tosa_rules import Target
from tosa_rules.language import fits, is_integer
from tosa_rules.tables import Needs, OperatorTable
from tosa_rules.versions import FEATURE_ORDER
from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Fault
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.engine import rules
from tosa_validator.engine.context import Context
from tosa_validator.engine.inference.propagation import infer_shapes
from tosa_validator.engine.inference.shape_trials import tensors_of
from tosa_validator.engine.judge import judge
from tosa_validator.engine.node_cache import NodeCache
from tosa_validator.engine.partial_nodes import PartialNode, partial_nodes
from tosa_validator.engine.tensors import CONSTANT, INPUT
from tosa_validator.graph.constants import Listed
from tosa_validator.graph.nodes import Graph, Node, Region, Tensor, is_dynamic
from tosa_validator.graph.user_built import require_well_typed, with_plain_numbers

# What the engine says of all that a question leaves open, and of what only the rest of a graph can settle.
_LEFT_OPEN = (rules.UNKNOWN_DIMENSION, rules.UNKNOWN_VALUE, rules.VARIABLE_UNDECLARED, rules.CUSTOM_OPERATOR)

Objections = Callable[[Node, Container[Tensor]], Iterable[Fault]]


@dataclass(frozen=True)
class Support:
    """The answer of `supports`. It is true if nothing was refused, and otherwise `findings` says why."""

    findings: tuple[Finding, ...]

    def __bool__(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)

    def __str__(self) -> str:
        return "supported" if self else "\n".join(f"{each.rule}: {each.detail}" for each in self.findings)


def support(operator: str | Node, arguments: Mapping[str, Any], target: Target, objections: Objections) -> Support:
    """The library's `supports`, for a parsed target. `objections` are a device's, to a node that TOSA allows."""
    name = operator.op if isinstance(operator, Node) else operator
    table, place = _table(name, target.version), Location(operator=name)
    if table is None:
        return Support((rules.OPERATOR.finding(place, f"TOSA {target.version} has no such operator", hint=""),))
    refusals = []
    for asked in _asked(operator, table, arguments):
        node, answer = _answer(asked, target)
        is_legal = bool(answer)
        if is_legal:
            open_operands = {node.inputs[at] for at in asked.open_inputs}
            faults = (each for each in objections(node, open_operands) if each.rule.kind != "undecided")
            answer = Support(tuple(dict.fromkeys([*answer.findings, *(fault.at(place) for fault in faults)])))
        if answer:
            return answer
        refusals.append((not is_legal, len(answer.findings), answer))
    return min(refusals, key=lambda refusal: refusal[:2])[2]


def offered_by(operator: str, /, version: str = tosa_rules.VERSIONS[0], **arguments: Any) -> list[str]:
    """The smallest targets that offer the operator, one for each way to have it. Arguments are as for `supports`."""
    if version not in tosa_rules.VERSIONS:
        raise UsageError(f"the versions are {' and '.join(tosa_rules.VERSIONS)}, not {version!r}")
    table = _table(operator, version)
    if table is None:
        return []
    widest = tosa_rules.widest_target(version)
    cache, ways = NodeCache(Context(widest)), set[frozenset[str]]()
    for asked in partial_nodes(table, arguments):
        node = _alone(asked.node).entries[0].nodes[0]
        sources = [INPUT if tensor.data is None else CONSTANT for tensor in node.inputs]
        its_ways = _ways_to_meet(cache.judge(node, sources).demands, version)
        if not its_ways <= ways and _answer(asked, widest)[1]:
            ways |= its_ways
    in_order = sorted(ways, key=lambda way: (len(way), sorted(map(FEATURE_ORDER.index, way))))
    return [str(Target(version, way)) for way in in_order]


def _table(name: str, version: str) -> OperatorTable | None:
    require_type(name, str, "an operator is named by a string")
    known = {each for other in tosa_rules.VERSIONS for each in tosa_rules.operator_names(other)}
    if name not in known:
        raise UsageError(f"{name!r} is not a TOSA operator{did_you_mean(name, known)}")
    return tosa_rules.operator(version, name)


def _asked(operator: str | Node, table: OperatorTable, arguments: Mapping[str, Any]) -> Iterable[PartialNode]:
    if not isinstance(operator, Node):
        return partial_nodes(table, arguments)
    if arguments:
        raise UsageError(f"a Node has its own arguments, so {next(iter(arguments))!r} cannot be given beside it")
    return [PartialNode(operator)]


def _alone(node: Node) -> Graph:
    require_well_typed(Graph([Region("", [], [node], [])]))
    inputs = [each for each in dict.fromkeys(node.inputs) if each.data is None]
    copy = Node(node.op, node.inputs, node.outputs, node.attributes)  # Its origin is in another graph.
    return with_plain_numbers(Graph([Region(node.op, inputs, [copy], [])]))


def _answer(asked: PartialNode, target: Target) -> tuple[Node, Support]:
    """The node with every size that follows from those given, and what TOSA's rules say of it."""
    node, graph = asked.node, _alone(asked.node)
    ignored = {*(rule.id for rule in _LEFT_OPEN), *(f"{node.op}.{name}" for name in asked.unset_rules)}
    if target.has("EXT-SHAPE"):  # Another operator may compute a shape.
        ignored.add(rules.SHAPE_IN_SIGNATURE.id)

    def judged(graph: Graph, more: Iterable[Finding]) -> tuple[Node, Support]:
        found = (each for each in (*judge(graph, target).findings, *more) if each.rule not in ignored)
        findings = dict.fromkeys(replace(each, location=_place(each, node)) for each in found)
        return graph.entries[0].nodes[0], Support(tuple(findings))

    as_given, answer = judged(graph, _misfits(node))
    if not answer or not any(map(is_dynamic, tensors_of(node))):
        return as_given, answer
    inference = infer_shapes(graph, target, {}, asked.unset_rules)
    return judged(inference.graph, inference.findings)


def _place(finding: Finding, node: Node) -> Location:
    """The location to report: the operator's name, unless the finding is about a node in one of its regions."""
    return finding.location if finding.location and finding.location.scope else Location(operator=node.op)


def _misfits(node: Node) -> Iterator[Finding]:
    """Reports the values in a question's constants that their integer type cannot hold."""
    for tensor in node.inputs:
        dtype = "i64" if tensor.dtype == "shape" else tensor.dtype
        if isinstance(tensor.data, Listed) and is_integer(dtype):
            for value in tensor.data.values():
                if not (isinstance(value, int) and fits(value, dtype)):
                    detail = f"{tensor.name} holds {value}, which is not a value of type {tensor.dtype}"
                    yield rules.CONSTANT.finding(Location(operator=node.op), detail, hint="")


def _ways_to_meet(demands: Sequence[Needs], version: str) -> set[frozenset[str]]:
    tables = tosa_rules.specification(version)
    ways: set[frozenset[str]] = set()
    for choice in product(*demands):
        features = frozenset[str]().union(*choice)
        profiles = [tables.extensions[feature] for feature in features if feature in tables.extensions]
        ways.update(features.union(chosen) for chosen in product(tables.profiles, *profiles))
    return {way for way in ways if not any(other < way for other in ways)}
