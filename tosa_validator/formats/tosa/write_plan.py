"""What a graph needs before it can be written: a list of its regions, their constants, and unique names."""

from __future__ import annotations

from dataclasses import dataclass, field

from tosa_validator.core.errors import OutputError
from tosa_validator.formats.tosa.spelling import DTYPES, VALUE_NUMBERS, VARIABLE_ACCESSES
from tosa_validator.graph.constants import Constant
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Graph, Node, Region, Tensor
from tosa_validator.graph.traversal import regions_within


class Names:
    """Gives out each name once. The reference model looks a name up in the whole file, not in one block."""

    def __init__(self) -> None:
        self._last_suffix: dict[str, int] = {}

    def unique(self, wanted: str) -> str:
        # Arm's tools pass names around in lists with commas, and as C strings.
        stem = name = wanted.replace(",", "_").replace("\0", "_").encode(errors="backslashreplace").decode()
        while name in self._last_suffix:
            self._last_suffix[stem] += 1
            name = f"{stem}_{self._last_suffix[stem]}"
        self._last_suffix[name] = 0
        return name


@dataclass(frozen=True)
class Variable:
    """A variable, whose `tensor` has its type, shape and initial values, and a unique name."""

    name: str
    tensor: Tensor


@dataclass(frozen=True)
class Block:
    """A region whose nodes begin with a CONST or CONST_SHAPE for each of its literals."""

    name: str
    region: Region
    nodes: list[Node]
    tensor_names: dict[Tensor, str]
    constants: dict[Tensor, Constant]
    variables: list[Variable] = field(default_factory=list)


class Plan:
    """The graph's first entry and all that it holds. The file has no place for VARIABLE nodes among the others."""

    def __init__(self, graph: Graph) -> None:
        if not graph.entries:
            raise cannot_hold("a graph with no entry")
        regions = list(regions_within(graph.entries[:1]))
        self.names = Names()
        region_names = Names()
        self.blocks = {
            region: self._block(region, region_names.unique((region.name or "region") if index else "main"))
            for index, region in enumerate(regions)
        }
        declaring = [*graph.variables, *(node for region in regions for node in region.nodes if node.op == "VARIABLE")]
        self.variables = [self._variable(node) for node in declaring]
        self.variable_named = {variable.name: variable for variable in reversed(self.variables)}
        entry, *inner = self.blocks.values()
        for block in inner:
            block.variables.extend(self._accessed(block))
        entry.variables.extend(self.variables)
        self._read_idle_variables(entry)

    def tensor_data(self) -> list[Constant]:
        """The constants that go after the structure. Those of shapes go inside it."""
        held = [data for block in self.blocks.values() for t, data in block.constants.items() if not is_shape(t)]
        return held + [variable.tensor.data for variable in self.variables if variable.tensor.data]

    def _block(self, region: Region, name: str) -> Block:
        nodes = [node for node in region.nodes if node.op != "VARIABLE"]
        made = dict.fromkeys([*region.inputs, *(tensor for node in nodes for tensor in node.outputs)])
        used = dict.fromkeys([*(tensor for node in nodes for tensor in node.inputs), *region.outputs])
        literals = [tensor for tensor in used if tensor.data and tensor not in made]
        nodes[:0] = [Node("CONST_SHAPE" if t.dtype == "shape" else "CONST", (), (t,)) for t in literals]
        constants = {t: t.data for node in nodes if node.op in CONSTANT_OPERATORS for t in node.outputs if t.data}
        # The interface is named first, so that it keeps its names.
        interface = dict.fromkeys(region.outputs, "output") | dict.fromkeys(region.inputs, "input")
        tensors = dict.fromkeys([*region.inputs, *region.outputs]) | made | used
        tensor_names = {t: self.names.unique(t.name or interface.get(t, "const" if t.data else "t")) for t in tensors}
        return Block(name, region, nodes, tensor_names, constants)

    def _accessed(self, block: Block) -> dict[Variable, None]:
        names = (node.attributes.get("name") for node in block.nodes if node.op in VARIABLE_ACCESSES)
        return dict.fromkeys(self.variable_named[name] for name in names if name in self.variable_named)

    def _read_idle_variables(self, entry: Block) -> None:
        """Adds a read, whose result goes nowhere, of each unused variable that has an initial value.

        The entry must declare every variable, and the reference model refuses a block that does not use one of its own.
        """
        accessed = self._accessed(entry)
        for variable in self.variable_named.values():
            if variable.tensor.data and variable not in accessed:
                value = Tensor(variable.tensor.dtype, variable.tensor.shape)
                entry.tensor_names[value] = self.names.unique("unused")
                entry.nodes.append(Node("VARIABLE_READ", (), (value,), {"name": variable.name}))

    def _variable(self, node: Node) -> Variable:
        attributes = node.attributes
        if node.inputs or node.outputs or not {"name", "var_shape", "type"} <= attributes.keys():
            raise cannot_hold("a VARIABLE that has operands, or lacks its name, shape or type")
        name, shape = attributes["name"], tuple(attributes["var_shape"])
        dtype = DTYPES.get(VALUE_NUMBERS["DType"].get(attributes["type"], 0), attributes["type"])
        initial = attributes.get("initial_value")
        if initial and (initial.dtype, initial.shape) != (dtype, shape):
            raise cannot_hold(f'an initial value whose type or shape is not that of its variable "{name}"')
        return Variable(name, Tensor(dtype, shape, initial and initial.data, self.names.unique(name or "variable")))


def is_shape(tensor: Tensor) -> bool:
    """Whether it goes among a block's shapes, which have a length and nothing more."""
    return tensor.dtype == "shape" and len(tensor.shape) == 1 and tensor.shape[0] >= 0


def cannot_hold(what: str) -> OutputError:
    return OutputError(f"a .tosa file cannot hold {what}")
