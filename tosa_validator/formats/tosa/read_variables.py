"""Variables, which the file holds as tensors and a graph holds as operators.

MLIR writes a read or a write as an IDENTITY from or to the variable's tensor, and repeats that tensor in every
block. Other writers use VARIABLE_READ and VARIABLE_WRITE, or make the tensor an operand of any operator.
"""

from __future__ import annotations

from tosa_validator.core.findings import Location
from tosa_validator.formats.tosa import rules
from tosa_validator.formats.tosa.read_tensors import Declarations
from tosa_validator.formats.tosa.reading import Reading
from tosa_validator.formats.tosa.spelling import DTYPE_NUMBERS, VALUE_NAMES, VARIABLE_ACCESSES
from tosa_validator.graph.nodes import Node, Region, Tensor


class Variables:
    """The VARIABLE nodes of a file, gathered from its blocks."""

    def __init__(self, reading: Reading) -> None:
        self.nodes: list[Node] = []
        self._reading = reading
        self._first: dict[str, tuple[Tensor, Node]] = {}

    def extract(self, region: Region, declarations: Declarations, scope: int) -> None:
        """Take the variables' tensors out of a region, and leave reads and writes in their place."""
        declaring = [node for node in region.nodes if _declares(node)]
        handles = dict.fromkeys([*declarations.variables, *(_declared_tensor(node) for node in declaring)])
        declared_here: set[str] = set()
        for tensor in handles:
            name = declarations.variable_name(tensor)
            self._declare(name, tensor, declarations, Location(tensor=tensor.name, scope=scope), name in declared_here)
            declared_here.add(name)
        self._absorb(declaring, declarations)
        if handles or any(node.op in VARIABLE_ACCESSES for node in region.nodes):
            _Accesses(set(handles), declarations).rewrite(region, Location(scope=scope))

    def _declare(self, name: str, tensor: Tensor, declarations: Declarations, at: Location, twice: bool) -> None:
        if name in self._first and not twice:
            first, node = self._first[name]
            if (first.dtype, first.shape) != (tensor.dtype, tensor.shape):
                detail = f'the variable "{name}" is {_described(tensor)} here, and {_described(first)} before'
                hint = "Declare it alike in every block."
                self._reading.report(rules.VARIABLE_MISMATCH, at, detail, hint)
                return
        else:
            kind = VALUE_NAMES["DType"].get(DTYPE_NUMBERS.get(tensor.dtype, 0), tensor.dtype)
            shape = tensor.shape if tensor.ranked else (-1,)
            origin = Location(None, "VARIABLE", tensor.name, at.scope)
            node = Node("VARIABLE", [], [], {"name": name, "var_shape": shape, "type": kind}, origin)
            self.nodes.append(node)
            self._first.setdefault(name, (tensor, node))
        if declarations.has_bytes(tensor) and "initial_value" not in node.attributes:
            values = declarations.constant(tensor, at)
            node.attributes["initial_value"] = Tensor(tensor.dtype, tensor.shape, values, tensor.name, tensor.ranked)

    def _absorb(self, declaring: list[Node], declarations: Declarations) -> None:
        """The first VARIABLE operator of a name is the declaration that its tensor made. Another is a second one."""
        for operator in declaring:
            _, node = self._first[declarations.variable_name(_declared_tensor(operator))]
            if node.origin and node.origin.index is None:
                node.origin = operator.origin
            else:
                self.nodes.append(Node("VARIABLE", [], [], dict(node.attributes), operator.origin))


class _Accesses:
    """Rewrites the uses of one block's variables."""

    def __init__(self, handles: set[Tensor], declarations: Declarations) -> None:
        self._handles = handles
        self._name = declarations.variable_name
        self._nodes: list[Node] = []

    def rewrite(self, region: Region, block: Location) -> None:
        region.inputs = self._written(region.inputs, block)
        for node in region.nodes:
            if not _declares(node):
                self._add(node)
        region.outputs = self._read(region.outputs, block)
        region.nodes = self._nodes

    def _add(self, node: Node) -> None:
        inputs, outputs = list(node.inputs), list(node.outputs)
        if node.op == "VARIABLE_READ" and inputs:
            node.attributes["name"] = self._name(inputs.pop(0))
        elif node.op == "VARIABLE_WRITE" and outputs:
            node.attributes["name"] = self._name(outputs.pop(0))
        node.inputs = self._read(inputs, node.origin)
        self._nodes.append(node)
        node.outputs = self._written(outputs, node.origin)

    def _read(self, tensors: list[Tensor], origin: Location | None) -> list[Tensor]:
        values = self._values(tensors)
        for tensor, value in zip(tensors, values, strict=True):
            if value is not tensor:
                value.data = None
                self._nodes.append(Node("VARIABLE_READ", [], [value], {"name": self._name(tensor)}, origin))
        return values

    def _written(self, tensors: list[Tensor], origin: Location | None) -> list[Tensor]:
        values = self._values(tensors)
        for tensor, value in zip(tensors, values, strict=True):
            if value is not tensor:
                self._nodes.append(Node("VARIABLE_WRITE", [value], [], {"name": self._name(tensor)}, origin))
        return values

    def _values(self, tensors: list[Tensor]) -> list[Tensor]:
        """The tensors, with a new one for the value of each variable."""
        return [Tensor(t.dtype, t.shape, t.data, t.name, t.ranked) if t in self._handles else t for t in tensors]


def _declares(node: Node) -> bool:
    """A VARIABLE operator names its tensor as its one operand. Any other stays, for the rules to refuse."""
    return node.op == "VARIABLE" and len(node.inputs) + len(node.outputs) == 1


def _declared_tensor(node: Node) -> Tensor:
    return (node.outputs or node.inputs)[0]


def _described(tensor: Tensor) -> str:
    return f"{tensor.dtype} {list(tensor.shape)}"
