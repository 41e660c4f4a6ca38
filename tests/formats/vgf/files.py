"""Builds SPIR-V graph modules and .vgf files, with the numbers written out rather than taken from the reader."""

import math
import struct
from random import Random

import flatbuffers

from tosa_rules import operator, parse_target, specification
from tosa_validator.formats.vgf.instructions import OPERATORS
from tosa_validator.graph import packing
from tosa_validator.suite.single import legal_case

STRING, LINE, IMPORT, EXT_INST, SHADER_ENTRY, DECORATE, NAME, EXTRACT = 7, 8, 11, 12, 15, 71, 5, 81
BOOL, INT, FLOAT, ARRAY, STRUCT, POINTER, VARIABLE, TENSOR, GRAPH_TYPE = 20, 21, 22, 28, 30, 32, 59, 4163, 4190
TRUE, FALSE, CONSTANT, COMPOSITE, NULL, SPEC_CONSTANT, REPLICATE, GRAPH_CONSTANT = 41, 42, 43, 44, 46, 50, 4461, 4181
ENTRY_POINT, GRAPH, INPUT, SET_OUTPUT, END = 4182, 4183, 4184, 4185, 4186
_SCALARS = {
    "bool": (BOOL,), "i8": (INT, 8, 0), "i16": (INT, 16, 0), "i32": (INT, 32, 0), "i48": (INT, 64, 0),
    "fp16": (FLOAT, 16), "bf16": (FLOAT, 16, 0), "fp32": (FLOAT, 32), "fp64": (FLOAT, 64),
    "fp8e4m3": (FLOAT, 8, 4214), "fp8e5m2": (FLOAT, 8, 4215),
}  # fmt: skip
_OPCODES = {name: number for number, name in OPERATORS.items()}
EVERYTHING = "TOSA-1.0+INT+FP+int16+bf16+fp8e4m3+fp8e5m2+fft+doubleround+inexactround"


def words(data):
    data = (data.encode() + b"\0") if isinstance(data, str) else data
    return struct.unpack(f"<{-(-len(data) // 4)}I", data + bytes(-len(data) % 4))


def stored(dtype, values):
    return packing.pack("i64" if dtype == "i48" else dtype, values)


class Module:
    """`head` has the declarations, `body` the graph, and `tail` what follows it. Each method gives an id."""

    def __init__(self, instruction_set="TOSA.001000.1"):
        self.head, self.body, self.tail, self.weights = [], [], [], {}
        self.inputs, self.outputs, self.types = [], [], {}
        self._declared, self._count = {}, 0
        self.tosa = self.declare(IMPORT, None, *words(instruction_set))

    def new_id(self):
        self._count += 1
        return self._count

    def declare(self, opcode, type, *operands):
        key = (opcode, type, operands)
        if key not in self._declared:
            self._declared[key] = self.new_id()
            self.types[self._declared[key]] = type
            self.head.append((opcode, *([type] if type else []), self._declared[key], *operands))
        return self._declared[key]

    def scalar_type(self, dtype):
        return self.declare(_SCALARS[dtype][0], None, *_SCALARS[dtype][1:])

    def scalar(self, value, dtype="i32"):
        if dtype == "bool":
            return self.declare(TRUE if value else FALSE, self.scalar_type(dtype))
        return self.declare(CONSTANT, self.scalar_type(dtype), *words(stored(dtype, [value])))

    def type(self, dtype, shape):
        operands = [] if shape is None else [self.scalar(len(shape))]
        if shape is not None and -1 not in shape:
            array = self.declare(ARRAY, None, self.scalar_type("i32"), operands[0])
            operands.append(self.declare(COMPOSITE, array, *map(self.scalar, shape)))
        return self.declare(TENSOR, None, self.scalar_type(dtype), *operands)

    def constant(self, dtype, values, shape=None):
        shape = (len(values),) if shape is None else shape
        if not shape:
            return self.scalar(values[0], dtype)
        step = math.prod(shape[1:])
        members = [self.constant(dtype, values[at : at + step], shape[1:]) for at in range(0, len(values), step)]
        return self.declare(COMPOSITE, self.type(dtype, shape), *members)

    def weight(self, dtype, values, shape=None):
        number = 10 + len(self.weights)
        self.weights[number] = stored(dtype, values)
        return self.declare(GRAPH_CONSTANT, self.type(dtype, shape or (len(values),)), number)

    def add(self, opcode, type, *operands):
        result = self.new_id()
        self.types[result] = type
        self.body.append((opcode, type, result, *operands))
        return result

    def input(self, dtype, *shape):
        self.inputs.append((self.type(dtype, shape), shape))
        return self.add(INPUT, self.inputs[-1][0], self.scalar(len(self.inputs) - 1))

    def op(self, name, type, *operands):
        return self.add(EXT_INST, type, self.tosa, _OPCODES.get(name, name), *operands)

    def output(self, value, *shape):
        self.outputs.append((self.types[value], shape))
        self.body.append((SET_OUTPUT, value, self.scalar(len(self.outputs) - 1)))
        return self

    def spirv(self, order="<"):
        types = [type for type, _ in self.inputs + self.outputs]
        graph_type, graph = self.declare(GRAPH_TYPE, None, len(self.inputs), *types), 900_000
        variables, notes = range(graph + 1, graph + 1 + len(types)), []
        for binding, (variable, type) in enumerate(zip(variables, types, strict=True)):
            notes += [
                (NAME, variable, *words(f"v{binding}")),
                (VARIABLE, self.declare(POINTER, None, 0, type), variable, 0),
            ]
            notes += [(DECORATE, variable, 34, 0), (DECORATE, variable, 33, binding)]
        start = [(ENTRY_POINT, graph, *words("main"), *variables), (GRAPH, graph_type, graph)]
        return assembled([*self.head, *notes, *start, *self.body, (END,), *self.tail], order)


def assembled(instructions, order="<"):
    stream = [0x07230203, 0x10600, 0, 1_000_000, 0]
    for opcode, *operands in instructions:
        stream += [(1 + len(operands)) << 16 | opcode, *operands]
    return struct.pack(f"{order}{len(stream)}I", *stream)


def module_of(graph):
    """The graph as Arm's converter would write it, but for tensors of rank 0."""
    (entry,), module = graph.entries, Module()
    ids = {tensor: module.input(tensor.dtype, *tensor.shape) for tensor in entry.inputs}

    def operand(tensor):
        if tensor.data is None:
            return ids[tensor]
        make = module.weight if tensor.data.count > 16 else module.constant
        return make(
            {"shape": "i32", "i4": "i8"}.get(tensor.dtype, tensor.dtype), list(tensor.data.values()), tensor.shape
        )

    def attribute(node, argument):
        value = node.attributes.get(argument.name, argument.default)
        if argument.kind == "enum":
            return module.scalar(specification("1.0").enums[argument.type][value].number)
        if argument.kind == "tensor":
            return module.constant("i32", value)
        return module.scalar(value or 0, {"in_out_t": node.inputs[0].dtype}.get(argument.type, argument.type))

    for node in (node for node in entry.nodes if node.op in _OPCODES):
        types = [module.type(each.dtype, each.shape) for each in node.outputs]
        operands = [
            *(attribute(node, each) for each in operator("1.0", node.op).attributes),
            *map(operand, node.inputs),
        ]
        result = module.op(node.op, module.declare(STRUCT, None, *types) if types[1:] else types[0], *operands)
        for at, tensor in enumerate(node.outputs):
            ids[tensor] = module.add(EXTRACT, types[at], result, at) if types[1:] else result
    for tensor in entry.outputs:
        module.output(operand(tensor), *tensor.shape)
    return module


def legal_graph(op):
    """One that SPIR-V can hold."""
    for seed in range(100):
        graph = legal_case(operator("1.0", op), parse_target(EVERYTHING), Random(f"{op}{seed}")).graph
        tensors = [tensor for node in graph.entries[0].nodes for tensor in (*node.inputs, *node.outputs)]
        if all(each.shape and each.shape != (0,) and (not each.data or each.data.count < 2000) for each in tensors):
            return graph
    raise AssertionError(op)


def vgf(*segments, version=(0, 5), resources=None):
    """A segment is a Module, the name of a shader, or None for a graph with no code. `resources` overrides shapes."""
    modules, steps, shapes, constants, ends = [], [], [], [], []
    for index, segment in enumerate(segments):
        is_graph, slots, bindings = not isinstance(segment, str), [], []
        name, code = f"graph{index}" if is_graph else segment, {}
        if isinstance(segment, Module):
            code = {3: ("B", 1), 4: {0: ("I*", words(segment.spirv()))}}
            for binding, (_, shape) in enumerate(segment.inputs + segment.outputs):
                slots.append({0: ("I", binding), 1: ("I", len(shapes))})
                shapes.append((resources or {}).get(len(shapes), shape))
            ends = ends or slots[: len(segment.inputs)]
            for number, data in segment.weights.items():
                constants += [b""] * (number - len(constants) if version < (0, 5) else 0)
                bindings.append({0: ("I", number), 1: ("I", len(constants))})
                constants.append(data)
        modules.append({0: ("B", is_graph), 1: name, 2: "main"} | code)
        step = {
            0: ("B", is_graph),
            1: name,
            2: ("I", index),
            3: [{0: slots}],
            6: ("I*", [each[1][1] for each in bindings]),
        }
        steps.append(step | ({9: bindings} if version >= (0, 5) else {}))
    sections = [
        _flatbuffer({0: modules}),
        _flatbuffer({0: steps, 1: ends, 3: [f"input_{at}" for at in range(len(ends))]}),
        _flatbuffer({0: [{3: {0: ("q*", shape)}} for shape in shapes]}),
        _constants(constants) if version >= (0, 4) else _flatbuffer({0: [{2: ("B*", each)} for each in constants]}),
    ]
    header, body = struct.pack("<4s4xBB6x", b"VGF1", *version), b""
    for section in sections:
        header += struct.pack("<QQ", 128 + len(body), len(section))
        body += section + bytes(-len(section) % 8)
    return header.ljust(128, b"\0") + body


def _constants(constants):
    records, data = b"", b""
    for each in constants:
        records += struct.pack("<IiQQ", 0, -1, len(each), len(data))
        data += each + bytes(-len(each) % 8)
    return b"CONST00\0" + struct.pack("<Q", len(constants)) + records + data


def _flatbuffer(root):
    """A dict is a table by slot, a list a vector of tables or strings, and (code, value) a scalar or their vector."""
    builder = flatbuffers.Builder()
    prepend = {"B": builder.PrependUint8, "I": builder.PrependUint32, "q": builder.PrependInt64}

    def built(value):
        if isinstance(value, str):
            return builder.CreateString(value)
        if isinstance(value, dict):
            offsets = {slot: built(each) for slot, each in value.items() if not _is_scalar(each)}
            builder.StartObject(max(value) + 1)
            for slot, each in value.items():
                prepend[each[0]](each[1]) if _is_scalar(each) else builder.PrependUOffsetTRelative(offsets[slot])
                builder.Slot(slot)
            return builder.EndObject()
        code, items = ("", [built(each) for each in value]) if isinstance(value, list) else (value[0][0], value[1])
        width = struct.calcsize(code or "I")
        builder.StartVector(width, len(items), width)
        for item in reversed(items):
            prepend.get(code, builder.PrependUOffsetTRelative)(item)
        return builder.EndVector()

    builder.Finish(built(root))
    return bytes(builder.Output())


def _is_scalar(value):
    return isinstance(value, tuple) and len(value[0]) == 1


def adding(shape=(2, 20), weights=range(40)):
    """An input plus a graph constant."""
    module = Module()
    x = module.input("i32", *shape)
    return module.output(module.op("ADD", module.types[x], x, module.weight("i32", weights, (2, 20))), *shape)


def with_debug_text(text, shape=(2, 20)):
    module = adding(shape)
    debug, note = module.declare(IMPORT, None, *words("NonSemantic.Graph.DebugInfo.1")), module.new_id()
    string = module.declare(STRING, None, *words(text))
    module.tail.append((EXT_INST, module.declare(19, None), note, debug, 2, 0, string, module.body[1][2]))
    return module


def copying(dtype):
    module = Module()
    return module.output(module.input(dtype, 2), 2)


def after_another_graph(name="other"):
    """`adding`, in a module whose first graph is for another segment, and so has no constants in this one."""
    module = adding()
    kind = module.type("fp32", (2,))
    weight, graph = module.declare(GRAPH_CONSTANT, kind, 0), module.new_id()
    start, index = (GRAPH, module.declare(GRAPH_TYPE, None, 0, kind), graph), module.scalar(0)
    module.head += [start, (SET_OUTPUT, weight, index), (END,)]
    module.tail.append((ENTRY_POINT, graph, *words(name), module.new_id()))
    return module


def _sample_modules():
    yield from (module_of(legal_graph(op)) for op in _OPCODES)
    yield from (copying("fp32"), after_another_graph(), with_debug_text("a.py:3:0;stem"))
    yield from (adding((-1, 20)), with_debug_text('{"torch_info": {"stack_trace": ["File \\"a.py\\", line 3"]}}'))


def sample_modules():
    return [module.spirv() for module in _sample_modules()]


def sample_vgfs():
    old = [vgf(adding(), version=version) for version in ((0, 3), (0, 4))]
    return [*map(vgf, _sample_modules()), vgf(adding(), "blur", None, adding()), *old]
