"""A TOSA graph in memory: what every reader and mapping makes, and what the engine and the writers take.

Names are the specification's. Tensors are told apart by identity, so their names are labels only.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tosa_validator.core.findings import Finding, Location
from tosa_validator.graph.constants import Constant

UNKNOWN_DIMENSION = -1
# The operators whose output carries their values. Asking the tables would load one for every operator in a file.
CONSTANT_OPERATORS = ("CONST", "CONST_SHAPE")


@dataclass(eq=False, slots=True)
class Tensor:
    """An operand or a result.

    `dtype` is the specification's type without `_t` (`i8`, `fp32`, `bs32_fp8ue8m0_mxint8`), or `shape` for a
    shape value, whose own shape is `(length,)`. A tensor that is not `ranked` has the shape `()`.

    `data` holds a constant's values. A constant that no node produces is a literal: it stands for a CONST or
    CONST_SHAPE in each region that uses it, and is judged and written as one.
    """

    dtype: str
    shape: tuple[int, ...]
    data: Constant | None = None
    name: str = ""
    ranked: bool = True

    def __repr__(self) -> str:
        return f"Tensor({self.dtype!r}, {self.shape!r}, name={self.name!r})"


class Node:
    """One TOSA operator. Tensor lists are spread into `inputs` and `outputs`.

    An attribute is a bool, a number, a string, bytes, a tuple of integers, an enum value's name (`INT32`,
    `NEAREST_NEIGHBOR`), a Region, or for VARIABLE's `initial_value` a constant Tensor. One that the file leaves
    unset is absent. CONST and CONST_SHAPE have none: their values are the `data` of their output.
    The nodes of a mapped or read graph may share one `attributes`: replace it rather than change it.

    `origin` is the operator in the user's file that this node is, or was mapped from.
    """

    __slots__ = ("op", "inputs", "outputs", "attributes", "origin")

    def __init__(
        self,
        op: str,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        attributes: dict[str, Any] | None = None,
        origin: Location | None = None,
    ) -> None:
        self.op = op
        self.inputs = inputs
        self.outputs = outputs
        self.attributes = {} if attributes is None else attributes
        self.origin = origin

    def __repr__(self) -> str:
        return f"Node({self.op!r}, {self.inputs!r}, {self.outputs!r}, {self.attributes!r})"


@dataclass(eq=False, slots=True, repr=False)
class Region:
    """Nodes in the order in which they run: an entry point, or a branch or loop of a control-flow operator."""

    name: str
    inputs: list[Tensor]
    nodes: list[Node]
    outputs: list[Tensor]


class Graph:
    """Entry points and the variables that they share.

    `variables` are VARIABLE nodes that precede every entry. `version` (`1.0`, `1.1`) and `target` are what the
    file states, if it does. `findings` are faults that a reader met and a graph cannot hold, such as a name
    that is declared twice.
    """

    __slots__ = ("entries", "variables", "version", "target", "findings")

    def __init__(
        self,
        entries: list[Region],
        variables: list[Node] | None = None,
        version: str | None = None,
        target: str | None = None,
        findings: list[Finding] | None = None,
    ) -> None:
        self.entries = entries
        self.variables = [] if variables is None else variables
        self.version = version
        self.target = target
        self.findings = [] if findings is None else findings


def is_dynamic(tensor: Tensor) -> bool:
    return not tensor.ranked or UNKNOWN_DIMENSION in tensor.shape


def signature_of(node: Node) -> str:
    """Describes a node by its types and shapes, as in `ABS(i32[4]) -> i32[4]`."""
    return f"{node.op}({', '.join(map(_type, node.inputs))}) -> {', '.join(map(_type, node.outputs)) or '()'}"


def _type(tensor: Tensor) -> str:
    return f"{tensor.dtype}[{','.join(map(str, tensor.shape)) if tensor.ranked else '*'}]"
