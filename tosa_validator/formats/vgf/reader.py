"""Reads a .vgf file: a sequence of segments, each of which runs a graph or a shader.

After the header come four sections. The modules, the sequence and the resources are flatbuffers.
"""

from __future__ import annotations

from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import FlatBuffer, Layout, damaged
from tosa_validator.formats.parts import Part, PartList, blaming_transfer
from tosa_validator.formats.source import Window
from tosa_validator.formats.vgf import rules
from tosa_validator.formats.vgf.sections import Sections, entry
from tosa_validator.formats.vgf.spirv import Resource, Surroundings, budget_of, read_module, shader_part
from tosa_validator.graph.nodes import UNKNOWN_DIMENSION

_NO_SET = 0xFFFFFFFF
_LIST = Layout("section", "@")
_MODULE = Layout("Module", "B@@B@")
_CODE = Layout("SPIRV", "@")
_SEQUENCE = Layout("ModelSequenceTable", "@@@@@")
_SEGMENT = Layout("SegmentInfo", "B@I@@@@@@@")
_DESCRIPTOR_SET = Layout("DescriptorSetInfo", "@I", {1: _NO_SET})
_SLOT = Layout("BindingSlot", "II")
_CONSTANT_BINDING = Layout("GraphConstantBinding", "II")
_RESOURCE = Layout("ModelResourceTableEntry", "IIB@")
_DESCRIPTION = Layout("Description", "@@")
# Of the enum ModuleType, and of the union ModuleCode.
_COMPUTE, _GRAPH = 0, 1
_SPIRV = 1


def read_parts(data: Window) -> list[Part]:
    """Reads the parts, which have names only if there are several. Constants are views of `data`."""
    with blaming_transfer(data):
        parts = _File(data).parts()
    if len(parts) == 1:
        parts[0].name = None
    return parts


class _File:
    def __init__(self, data: Window) -> None:
        self._buffer = buffer = FlatBuffer(data)
        self._budget = budget_of(data)
        sections = Sections(buffer)
        self._modules = buffer.tables(buffer.table(sections.root("modules"), _LIST)[0])
        self._resources = buffer.tables(buffer.table(sections.root("resources"), _LIST)[0])
        self._constants = sections.constants()
        self._segments, inputs, outputs, input_names, output_names = buffer.table(sections.root("sequence"), _SEQUENCE)
        self._resource_names = {
            buffer.table(slot, _SLOT)[1]: self._name(name)
            for slots, names in ((outputs, output_names), (inputs, input_names))
            for slot, name in zip(buffer.tables(slots), buffer.tables(names), strict=False)
        }

    def parts(self) -> list[Part]:
        if self._buffer.length(self._segments, 4) > limits.MAX_SEGMENTS:
            raise UnreadableError(f"past a limit: the file has more than {limits.MAX_SEGMENTS:,} segments")
        found = PartList(limits.MAX_SEGMENTS, "graphs")
        for part in map(self._segment, self._buffer.tables(self._segments)):
            found.add(found.new_name(part.name or "segment"), part.content, part.findings)
        return found.parts

    def _segment(self, position: int) -> Part:
        buffer = self._buffer
        kind, name, index, sets, _, _, constants, _, _, bindings = buffer.table(position, _SEGMENT)
        module = entry(self._modules, index, "module", position)
        module_kind, module_name, entry_point, language, code = buffer.table(module, _MODULE)
        name = self._name(name) or self._name(module_name)
        # Arm's decoder goes by the module, and its encoder copies that kind to the segment.
        if module_kind not in (_COMPUTE, _GRAPH) or kind != module_kind:
            raise damaged("the segment", position, f"is of kind {kind}, and its module of kind {module_kind}")
        if kind == _COMPUTE:
            return shader_part(name)
        words = buffer.table(code, _CODE)[0] if language == _SPIRV else 0
        if not (count := buffer.length(words, 4)):
            return Part(None, name, [rules.NO_CODE.finding(None, f'the file holds no SPIR-V for the graph "{name}"')])
        surroundings = Surroundings(
            buffer.string(entry_point), self._weights(constants, bindings, position), self._bound_resources(sets)
        )
        graph, _ = read_module(buffer.span(words + 4, 4 * count, "the module"), surroundings, self._budget)
        return Part(graph, name)

    def _weights(self, constants: int, bindings: int, segment: int) -> dict[int, memoryview]:
        """A segment's constants by number. Before version 0.5, which added bindings, that is the index in the file."""
        buffer = self._buffer
        pairs = [buffer.table(each, _CONSTANT_BINDING) for each in buffer.tables(bindings)]
        pairs = pairs or [[index, index] for index in buffer.vector(constants, "I")]
        return {number: entry(self._constants, index, "constant", segment) for number, index in pairs}

    def _bound_resources(self, sets: int) -> dict[tuple[int, int], Resource]:
        buffer = self._buffer
        bound = {}
        for order, position in enumerate(buffer.tables(sets)):
            slots, number = buffer.table(position, _DESCRIPTOR_SET)
            for slot in buffer.tables(slots):
                binding, index = buffer.table(slot, _SLOT)
                description = buffer.table(entry(self._resources, index, "resource", slot), _RESOURCE)[3]
                sizes = buffer.vector(buffer.table(description, _DESCRIPTION)[0], "q")
                if len(sizes) > limits.MAX_RANK:
                    raise damaged("the resource", description, f"has rank {len(sizes):,}")
                # Any negative size is an open one, and no sizes at all say nothing.
                shape = tuple(max(size, UNKNOWN_DIMENSION) for size in sizes) or None
                resource = Resource(self._resource_names.get(index, ""), shape)
                bound[order if number == _NO_SET else number, binding] = resource
        return bound

    def _name(self, position: int) -> str:
        return self._buffer.string(position)[: limits.MAX_NAME_LENGTH]
