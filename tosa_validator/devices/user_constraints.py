"""Constraints of the user's own, for what a device adds to TOSA."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, TypeAlias

from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import Location
from tosa_validator.core.rules import USER_PREFIX, Fault, Rule
from tosa_validator.devices.limit_kinds import FunctionLimit
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import Node, Tensor, signature_of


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
class Restricted:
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


class UserLimit(FunctionLimit):
    """A constraint with the words that reports use for it."""

    def __init__(self, holds: Constraint) -> None:
        function = holds
        while isinstance(function, Restricted):
            function = function.function
        name = getattr(function, "__name__", None)
        if not callable(function) or name is None:
            raise UsageError(f"a constraint must be a function, not {function!r}")
        if not (docstring := inspect.getdoc(function)):
            raise UsageError(f"the constraint {name} needs a docstring, which is its message")
        message, _, hint = docstring.partition("\n\n")
        meaning = " ".join(message.split())
        rule_id = USER_PREFIX + name.strip("_").replace("_", "-")
        self.rule = Rule(rule_id, "illegal", meaning, " ".join(hint.split()), acceptable=True)
        self._holds = holds

    def fault(self, node: Node, location: Location) -> Fault | None:
        attributes = MappingProxyType(node.attributes)
        view = NodeView(node.op, _operands(node.inputs), _operands(node.outputs), attributes, location)
        result: object = self._holds(view)
        # A forgotten return, or a message in place of False, must not be taken for an answer.
        if result not in (True, False):
            raise UsageError(f"the constraint {self.rule.id} must return True or False, not {result!r}")
        return (
            None if result else Fault(self.rule, f"{self.rule.meaning.removesuffix('.')}; here: {signature_of(node)}")
        )


def _operands(tensors: Iterable[Tensor]) -> tuple[Operand, ...]:
    return tuple(Operand(tensor.dtype, tensor.shape, tensor.data) for tensor in tensors)
