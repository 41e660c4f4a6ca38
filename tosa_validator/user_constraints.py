"""Constraints of the user's own, for what a device adds to TOSA."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, TypeAlias

from tosa_rules import VERSIONS, operator_names
from tosa_validator.constants import Constant
from tosa_validator.errors import UsageError
from tosa_validator.findings import Finding, Location
from tosa_validator.graph import Graph, Node, Tensor
from tosa_validator.operator_reports import key_of, signature_of
from tosa_validator.rule_index import USER_PREFIX
from tosa_validator.suggest import did_you_mean
from tosa_validator.tflite.schema import BUILTIN_OPERATORS
from tosa_validator.traversal import is_opaque, located_nodes


@dataclass(frozen=True)
class Operand:
    """An input or an output of a node. `dtype` is TOSA's name for its type, such as `i8` or `fp32`."""

    dtype: str
    shape: tuple[int, ...]
    _data: Constant | None = field(default=None, repr=False, compare=False)

    @property
    def is_constant(self) -> bool:
        return self._data is not None

    def values(self) -> Sequence[Any] | None:
        """A constant's values in row-major order, which for weights takes time. None if they are not known."""
        return tuple(self._data.values()) if self._data is not None and self._data.known else None


@dataclass(frozen=True)
class NodeView:
    """A TOSA node that has passed TOSA's own rules. Operands and attributes are as the specification lists them.

    `origin` is the operator of the user's file: for a model, `origin.operator` is the TFLite operator.
    """

    op: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    attributes: Mapping[str, Any]
    origin: Location


Constraint: TypeAlias = Callable[[NodeView], bool]


@dataclass(frozen=True)
class _Restricted:
    """A constraint that holds for every node that it is not about."""

    function: Constraint
    operators: frozenset[str]
    origins: frozenset[str]

    def __call__(self, node: NodeView) -> bool:
        if self.operators and node.op not in self.operators:
            return True
        if self.origins and node.origin.operator not in self.origins:
            return True
        return self.function(node)


def constraint(*operators: str, origin: str | Iterable[str] = ()) -> Callable[[Constraint], Constraint]:
    """Restrict a constraint to these TOSA operators, or to the nodes that come from these TFLite operators.

    A constraint is a function that takes a NodeView and returns whether the node is allowed. The first paragraph of
    its docstring is the message, any others are the hint, and its rule id is `user.` and its name with hyphens.
    Without this decorator it applies to every node.
    """
    origins = (origin,) if isinstance(origin, str) else tuple(origin)
    tosa_names = {name for version in VERSIONS for name in operator_names(version)}
    _require_among(operators, tosa_names, "TOSA")
    _require_among(origins, set(BUILTIN_OPERATORS), "TFLite")
    return lambda function: _Restricted(function, frozenset(operators), frozenset(origins))


def _require_among(names: Iterable[object], valid: set[str], kind: str) -> None:
    """A constraint on a misspelt operator would pass everything in silence."""
    for name in names:
        if not isinstance(name, str):
            raise UsageError('@constraint takes the names of operators, as in @constraint("CONV2D")')
        if name not in valid:
            raise UsageError(f"{name!r} is not a {kind} operator{did_you_mean(name, valid)}")


class UserRule:
    """A constraint with the words that reports use for it."""

    def __init__(self, holds: Constraint) -> None:
        function = holds
        while isinstance(function, _Restricted):
            function = function.function
        name = getattr(function, "__name__", None)
        if not callable(function) or name is None:
            raise UsageError(f"a constraint must be a function, not {function!r}")
        if not (docstring := inspect.getdoc(function)):
            raise UsageError(f"the constraint {name} needs a docstring, which is its message")
        message, _, hint = docstring.partition("\n\n")
        self.id = USER_PREFIX + name.strip("_").replace("_", "-")
        self._holds = holds
        self._message = " ".join(message.split()).removesuffix(".")
        self._hint = " ".join(hint.split())

    def holds(self, node: NodeView) -> bool:
        result: object = self._holds(node)
        # A forgotten return, or a message in place of False, must not be taken for an answer.
        if result not in (True, False):
            raise UsageError(f"the constraint {self.id} must return True or False, not {result!r}")
        return bool(result)

    def finding(self, node: Node, location: Location) -> Finding:
        return Finding(self.id, "illegal", f"{self._message}; here: {signature_of(node)}", self._hint, location)


def breaches(rules: Sequence[UserRule], graph: Graph, earlier: Iterable[Finding]) -> list[Finding]:
    """At most one finding for each rule and operator. Operators that have failed already may be malformed."""
    failed = {key_of(finding.location) for finding in earlier if finding.severity == "error" and finding.location}
    found: dict[object, Finding] = {}
    for node, location in located_nodes(graph):
        if key_of(location) not in failed and not is_opaque(node):
            attributes = MappingProxyType(node.attributes)
            view = NodeView(node.op, _operands(node.inputs), _operands(node.outputs), attributes, location)
            for rule in rules:
                if (rule, location) not in found and not rule.holds(view):
                    found[rule, location] = rule.finding(node, location)
    return list(found.values())


def _operands(tensors: Iterable[Tensor]) -> tuple[Operand, ...]:
    return tuple(Operand(tensor.dtype, tensor.shape, tensor.data) for tensor in tensors)
