"""Reads a .tosa file into a Graph.

Only a file that is damaged, or past one of our limits, is refused. An illegal one gives a graph that shows its
faults, or lists them in `findings`. Operators keep the file's order: Arm's tools run them in it, and abort on a
value that is used before it is made.
"""

from __future__ import annotations

from collections.abc import Iterator

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location
from tosa_validator.formats.flatbuffer import FlatBuffer, Layout
from tosa_validator.formats.frames import lend_frames_to_constants
from tosa_validator.formats.parts import Part, blaming_transfer
from tosa_validator.formats.source import Data, Window
from tosa_validator.formats.tosa import rules
from tosa_validator.formats.tosa.read_attributes import read_attributes
from tosa_validator.formats.tosa.read_tensors import Declarations
from tosa_validator.formats.tosa.read_variables import Variables
from tosa_validator.formats.tosa.reading import Reading
from tosa_validator.formats.tosa.schema import ATTRIBUTES, ENUMS, Version
from tosa_validator.formats.tosa.spelling import VARIABLE_ACCESSES, VERSION_NUMBERS, region_attributes
from tosa_validator.graph.nodes import CONSTANT_OPERATORS, Graph, Node, Region

# An operator, and the attribute in which it holds a region.
_Use = tuple[Node, str]


_GRAPH = Layout("TosaGraph", "@@x@")
_VERSION = Layout("Version", "iiix", {Version.MAJOR: -1, Version.MINOR: -1})
_COMPATIBILITY = Layout("SerializationCompatibility", "xQ")
_REGION = Layout("TosaRegion", "@@")
_BLOCK = Layout("TosaBasicBlock", "@@@@@@")
_OPERATOR = Layout("TosaOperator", "IB@@@@")

_OPERATORS = ENUMS["Op"]
_KNOWN_FEATURES = sum(1 << bit for bit in (0, *ENUMS["CompatibilityFeature"]))
# Drafts of 1.0 were numbered from 0.100, and already have its layout.
_FIRST_VERSION = (0, 100)


def read_parts(data: Data) -> list[Part]:
    return [Part(read_graph(data))]


def read_graph(data: Window) -> Graph:
    """The graph in a .tosa file. Its constants are views of `data`. Raises UnreadableError."""
    with blaming_transfer(data):
        return _read(Reading(FlatBuffer(data)))


def _read(reading: Reading) -> Graph:
    stated_version, regions, _, compatibility = reading.buffer.root(_GRAPH)
    version = _read_version(reading, stated_version)
    _, features = reading.buffer.table(compatibility, _COMPATIBILITY)
    if unknown := features & ~_KNOWN_FEATURES:
        raise UnreadableError(f"needs features of the .tosa format that are newer than this reader (bits {unknown:#x})")
    variables = Variables(reading)
    entries = _link_regions(reading, *_read_regions(reading, regions, variables))
    return Graph(entries, variables.nodes, version, findings=reading.findings)


def _read_version(reading: Reading, position: int) -> str:
    major, minor, patch, _ = reading.buffer.table(position, _VERSION)
    if major < 0 or minor < 0:
        raise UnreadableError("damaged: the file states no TOSA version")
    if (major, minor) < _FIRST_VERSION:
        raise UnreadableError(
            f"a TOSA {major}.{minor} graph, whose format and operators differ from those of 1.0: "
            "write it again with tools for TOSA 1.0 or later"
        )
    known = [version for version, numbers in VERSION_NUMBERS.items() if numbers <= max((major, minor), (1, 0))]
    latest_major, latest_minor = VERSION_NUMBERS[known[-1]]
    if major > latest_major:
        raise UnreadableError(f"a TOSA {major}.{minor} graph, and the latest version that we know is {known[-1]}")
    if (major, minor) > (latest_major, latest_minor):
        detail = f"the file states TOSA {major}.{minor}.{patch}, and the latest version that we know is {known[-1]}"
        reading.report(rules.NEWER_VERSION, None, detail)
    return known[-1]


def _read_regions(reading: Reading, position: int, variables: Variables) -> tuple[list[Region], dict[str, Region]]:
    """Every block, and the block that each name leads to: a region's first, or else the only block so named."""
    blocks: list[Region] = []
    by_name: dict[str, Region] = {}
    for table in reading.buffer.tables(position):
        name_field, block_list = reading.buffer.table(table, _REGION)
        name, first = reading.string(name_field), len(blocks)
        for block in reading.buffer.tables(block_list):
            blocks.append(_read_block(reading, block, len(blocks), variables))
        if len(blocks) == first:
            detail = f'the region "{name}" has no block'
            reading.report(rules.MISSING_REGION, None, detail, "Give it a block, or remove it.")
        elif by_name.setdefault(name, blocks[first]) is not blocks[first]:
            detail = f'two regions are named "{name}"'
            reading.report(rules.DUPLICATE_NAME, Location(scope=first), detail)
    if not reading.buffer.length(position, 4):
        reading.report(rules.MISSING_REGION, None, "the file has no region", "Write the file again.")
    by_block_name = {block.name: block for block in blocks}
    for ambiguous in {block.name for block in blocks if by_block_name[block.name] is not block}:
        del by_block_name[ambiguous]
    for name, block_of_region in by_name.items():
        block_of_region.name = name
    return blocks, by_block_name | by_name


def _read_block(reading: Reading, position: int, scope: int, variables: Variables) -> Region:
    name, operators, tensors, inputs, outputs, shapes = reading.buffer.table(position, _BLOCK)
    declarations = Declarations(reading, scope, tensors, shapes)
    nodes = [
        _read_operator(reading, operator, declarations, Location(index, scope=scope))
        for index, operator in enumerate(reading.counted(operators, "operators"))
    ]
    if reading.has_frames:
        lend_frames_to_constants(nodes)
    interface = (declarations.find(reading.strings(names), Location(scope=scope)) for names in (inputs, outputs))
    region = Region(reading.string(name), next(interface), nodes, next(interface))
    variables.extract(region, declarations, scope)
    return region


def _read_operator(reading: Reading, position: int, declarations: Declarations, location: Location) -> Node:
    number, table_number, table, input_list, output_list, debug_info = reading.buffer.table(position, _OPERATOR)
    op, table_op = _OPERATORS.get(number), _OPERATORS.get(table_number)
    if op == "IDENTITY" and table_op in VARIABLE_ACCESSES:
        op = table_op
    output_names = reading.strings(output_list)
    location.operator = op or f"OPERATOR_{number}"
    location.tensor = output_names[0] if output_names else None
    reading.buffer.spend(len(location.tensor or ""))  # a report repeats it for each operator
    if debug_info:
        location.source = reading.frame(debug_info)
    inputs = declarations.find(reading.strings(input_list), location)
    outputs = declarations.find(output_names, location)
    node = Node(location.operator, inputs, outputs, None, location)
    if op and table_number and table_op != op:
        detail = f"its attributes are stored as those of {table_op or f'operator {table_number}'}"
        reading.report(rules.ATTRIBUTE_TABLE, location, detail, f"Give it the attribute table of {op}.")
    elif op and op in ATTRIBUTES and table_number and table:
        node.attributes = read_attributes(reading, op, table, inputs, location)
    if op in CONSTANT_OPERATORS:
        for tensor in outputs:
            tensor.data = tensor.data or declarations.constant(tensor, location)
    return node


def _link_regions(reading: Reading, regions: list[Region], by_name: dict[str, Region]) -> list[Region]:
    """Put regions in place of their names, and return the entries: every region that no other holds."""
    uses = {region: list(_resolve(reading, region, by_name)) for region in regions}
    held = {node.attributes[attribute] for region in regions for node, attribute in uses[region]}
    depths: dict[Region, int] = {}
    entries = []
    # Regions that only hold each other come last. One of them becomes an entry, so that they too are checked.
    for region in sorted(regions, key=held.__contains__):
        if region not in depths:
            entries.append(region)
            _cut_cycles(reading, region, uses, depths)
    return entries


def _resolve(reading: Reading, region: Region, by_name: dict[str, Region]) -> Iterator[_Use]:
    for node in region.nodes:
        for attribute in [name for name in node.attributes if name in region_attributes(node.op)]:
            name = node.attributes.pop(attribute)
            if name in by_name:
                node.attributes[attribute] = by_name[name]
                yield node, attribute
            else:
                detail = f'{attribute} names "{name}", which is the name of no region, nor of exactly one block'
                reading.report(rules.MISSING_REGION, node.origin, detail)


def _cut_cycles(reading: Reading, entry: Region, uses: dict[Region, list[_Use]], depths: dict[Region, int]) -> None:
    """Visit all that an entry holds. `depths` gains the levels of nesting below each region."""
    path = {entry: iter(uses[entry])}
    while path:
        region = next(reversed(path))
        for node, attribute in path[region]:
            inner = node.attributes[attribute]
            if inner in path:
                del node.attributes[attribute]
                detail = f'{attribute} is "{inner.name}", a region that this operator is itself inside'
                reading.report(rules.RECURSIVE_REGION, node.origin, detail)
            elif inner not in depths:
                path[inner] = iter(uses[inner])
                break
        else:
            del path[region]
            below = (node.attributes[attribute] for node, attribute in uses[region] if attribute in node.attributes)
            depths[region] = max((depths[inner] + 1 for inner in below), default=0)
            if depths[region] > limits.MAX_NESTING:
                raise UnreadableError(f"past a limit: regions are nested more than {limits.MAX_NESTING} deep")
