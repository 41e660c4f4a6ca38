"""Questions about one operator, with no file. The engine answers them, from a node that is built for the purpose."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import tosa_rules
from tosa_rules import Target
from tosa_rules.language import fits, is_integer
from tosa_rules.tables import NO_TYPE, Argument, Needs, OperatorTable
from tosa_rules.versions import FEATURE_ORDER
from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Fault
from tosa_validator.core.suggest import did_you_mean
from tosa_validator.engine import rules
from tosa_validator.engine.context import Context
from tosa_validator.engine.node_cache import NodeCache
from tosa_validator.engine.tensors import CONSTANT, INPUT
from tosa_validator.engine.type_rows import declared_type, is_foreign
from tosa_validator.graph.by_hand import unknown_type
from tosa_validator.graph.constants import Elided, Listed
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION, Node, Tensor
from tosa_validator.graph.packing import BITS

_OPERAND = re.compile(r"(\w+)(?:\[((?:\?|\d{1,19})(?:,(?:\?|\d{1,19}))*)?(\]))?")
# What the engine says of all that a question leaves open.
_LEFT_OPEN = (rules.UNKNOWN_DIMENSION.id, rules.UNKNOWN_VALUE.id)


@dataclass(frozen=True)
class Support:
    """True if nothing that was asked about is refused. Otherwise `findings` says why."""

    findings: tuple[Finding, ...]

    def __bool__(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)

    def __str__(self) -> str:
        return "supported" if self else "\n".join(f"{each.rule}: {each.detail}" for each in self.findings)


def support(
    operator: str, arguments: Mapping[str, Any], target: Target, objections: Callable[[Node], Iterable[Fault]]
) -> Support:
    """The library's `supports`, for a parsed target. `objections` are a device's, to a node that TOSA allows."""
    table = _table(operator, target.version)
    if table is None:
        detail = f"TOSA {target.version} has no such operator"
        return Support((rules.OPERATOR.finding(Location(operator=operator), detail, hint=""),))
    refusals = []
    for node, answer, _ in _answers(table, arguments, target):
        is_legal = bool(answer)
        if is_legal:
            answer = Support((*answer.findings, *(fault.at(Location(operator=operator)) for fault in objections(node))))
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
    answers = _answers(table, arguments, tosa_rules.widest_target(version))
    ways = {way for _, answer, demands in answers if answer for way in _ways_to_meet(demands, version)}
    in_order = sorted(ways, key=lambda way: (len(way), sorted(map(FEATURE_ORDER.index, way))))
    return [str(Target(version, way)) for way in in_order]


def _table(name: str, version: str) -> OperatorTable | None:
    require_type(name, str, "an operator is named by a string")
    known = {each for other in tosa_rules.VERSIONS for each in tosa_rules.operator_names(other)}
    if name not in known:
        raise UsageError(f"{name!r} is not a TOSA operator{did_you_mean(name, known)}")
    return tosa_rules.operator(version, name)


def _answers(
    table: OperatorTable, arguments: Mapping[str, Any], target: Target
) -> Iterator[tuple[Node, Support, Sequence[Needs]]]:
    """For each way to fill in the types that were left out, the node, the answer and what it asks of a target."""
    cache = NodeCache(Context(target))
    unset = (argument for argument in table.attributes if argument.name not in arguments)
    ignored = {*_LEFT_OPEN, *(f"{table.name}.{argument.rule('value')}" for argument in unset)}
    place = Location(operator=table.name)
    for node in _nodes(table, arguments):
        result = cache.judge(node, [INPUT if tensor.data is None else CONSTANT for tensor in node.inputs])
        findings = (fault.finding(place) for fault in result.faults if fault.rule.id not in ignored)
        yield node, Support(tuple(dict.fromkeys([*findings, *_misfits(node)]))), result.demands


def _misfits(node: Node) -> Iterator[Finding]:
    """A file's constants always suit their type. Those of a question need not, least of all where it is filled in."""
    for tensor in node.inputs:
        if isinstance(tensor.data, Listed) and is_integer(tensor.dtype):
            for value in tensor.data.values():
                if not (isinstance(value, int) and fits(value, tensor.dtype)):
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


def _nodes(table: OperatorTable, arguments: Mapping[str, Any]) -> Iterator[Node]:
    names = [argument.name for argument in table.arguments]
    for name in arguments:
        if name not in names:
            raise UsageError(f"{table.name} has no argument {name!r}; it has {', '.join(names)}")
    attributes = {each.name: arguments[each.name] for each in table.attributes if each.name in arguments}
    for types in _bindings(table, arguments):
        inputs, outputs = (
            [tensor for each in side for tensor in _tensors(each, arguments.get(each.name), types)]
            for side in (table.inputs, table.outputs)
        )
        yield Node(table.name, inputs, outputs, attributes)


def _bindings(table: OperatorTable, arguments: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """The types of each row that comes nearest to those given, and any integer for a variable that no row binds."""
    operands = [*table.inputs, *table.outputs]
    given = {
        argument.type: tensors[0].dtype
        for argument in operands
        if argument.type.endswith("_t")
        and (tensors := _tensors(argument, arguments.get(argument.name), {}))
        and tensors[0].dtype != argument.type
    }
    rows = [dict(zip(table.columns, row.types, strict=True)) for row in table.rows]
    agreement = [len(given.items() & row.items()) for row in rows]
    free = {each.type for each in operands if each.type.endswith("_t")} - {*table.columns, *given}
    best = max(agreement)
    for row, score in zip(rows, agreement, strict=True):
        if score == best:
            for dtypes in product(filter(is_integer, BITS), repeat=len(free)):
                yield row | given | dict(zip(free, dtypes, strict=True))


def _tensors(argument: Argument, value: object, types: Mapping[str, str]) -> list[Tensor]:
    declared = declared_type(argument, is_scale=False)
    dtype = types.get(declared, declared)
    if value is None:
        dtypes = [dtype, types.get(argument.scale_type, "")]
        return [_unknown(argument, each, None) for each in dtypes if each not in ("", NO_TYPE)]
    members = value if argument.is_list and isinstance(value, list | tuple) else [value]
    return [_tensor(argument, member, dtype) for member in members]


def _tensor(argument: Argument, value: object, dtype: str) -> Tensor:
    if isinstance(value, Tensor):
        return value
    if isinstance(value, list | tuple) and all(isinstance(each, int | float) for each in value):
        return Tensor(dtype, (len(value),), Listed(dtype, tuple(value)), argument.name)
    if not isinstance(value, str) or not (match := _OPERAND.fullmatch(value.replace(" ", ""))):
        raise UsageError(f"{argument.name} must be like 'i8', 'i8[1,?,?,3]' or a list of numbers, not {value!r}")
    dtype, sizes, ranked = match.groups()
    if dtype != "shape" and is_foreign(dtype):
        raise unknown_type(dtype)
    shape = tuple(UNKNOWN_DIMENSION if size == "?" else int(size) for size in sizes.split(",")) if sizes else ()
    return _unknown(argument, dtype, shape if ranked else None)


def _unknown(argument: Argument, dtype: str, shape: tuple[int, ...] | None) -> Tensor:
    """An operand of unknown values, which is taken for a constant where the operator wants one."""
    is_constant = argument.constant_under or dtype == "shape"
    data = Elided(dtype, abs(prod(shape or ()))) if is_constant else None
    return Tensor(dtype, shape or (), data, argument.name, ranked=shape is not None)
