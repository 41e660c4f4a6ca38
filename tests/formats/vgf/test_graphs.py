"""What a SPIR-V module's instructions become."""

import json

import pytest

from tests.formats.vgf import files
from tests.formats.vgf.files import Module, adding, legal_graph, module_of, vgf, words
from tests.oracles import tosa_bytes
from tosa_validator import SourceFrame, UnreadableError, validate
from tosa_validator.formats.frames import text_of_frame
from tosa_validator.formats.registry import identify
from tosa_validator.formats.vgf.instructions import OPERATORS
from tosa_validator.graph.operator_types import attribute


def graph_in(data):
    (part,) = identify(data).read(data)
    return part.content


def rules(module, target=None):
    return [finding.rule for finding in validate(vgf(module), target).findings]


def described(tensors):
    return [(each.dtype, each.shape, each.data and bytes(each.data.raw())) for each in tensors]


@pytest.mark.parametrize("op", OPERATORS.values())
def test_every_operator_is_read_as_it_was_written(op):
    graph = legal_graph(op)
    data = vgf(module_of(graph))
    (written,), (read,) = (
        [node for node in each.entries[0].nodes if node.op == op] for each in (graph, graph_in(data))
    )
    assert described([*read.inputs, *read.outputs]) == described([*written.inputs, *written.outputs])
    assert read.attributes == {
        name: written.attributes.get(name, attribute(op, name).default) for name in read.attributes
    }
    assert written.attributes.keys() <= read.attributes.keys()
    assert validate(data).requires == validate(tosa_bytes(graph)).requires is not None


@pytest.mark.parametrize("order", "<>")
def test_a_bare_module_is_checked_without_its_weights(order):
    report = validate(adding().spirv(order))
    assert (report.verdict, [finding.rule for finding in report.findings]) == ("conforms", ["spirv.no-weights"])


def test_a_rule_that_needs_the_weights_of_a_bare_module_is_undecided():
    module = Module()
    x = module.input("i32", 20)
    module.output(module.op("INTDIV", module.types[x], x, module.weight("i32", [1] * 19 + [0])), 20)
    assert (validate(module.spirv()).verdict, rules(module)) == ("undecided", ["INTDIV.divisor-not-zero"])


def test_null_and_replicated_constants_hold_their_values():
    module = Module()
    kind, row = module.type("i32", (2, 3)), module.type("i32", (3,))
    sevens, zeros = module.declare(files.REPLICATE, row, module.scalar(-7)), module.declare(files.NULL, row)
    module.output(module.declare(files.COMPOSITE, kind, sevens, zeros), 2, 3)
    module.output(module.declare(files.REPLICATE, kind, module.constant("i32", [1, 2, 3])), 2, 3)
    module.output(module.declare(files.REPLICATE, kind, sevens), 2, 3)
    module.output(module.declare(files.REPLICATE, kind, module.scalar(5)), 2, 3)
    values = [list(each.data.values()) for each in graph_in(module.spirv()).entries[0].outputs]
    assert values == [[-7, -7, -7, 0, 0, 0], [1, 2, 3, 1, 2, 3], [-7] * 6, [5] * 6]


@pytest.mark.parametrize(("value", "found"), [(-(2**47), []), (2**47, ["spirv.wide-value"])])
def test_64_bits_stand_for_48(value, found):
    module = Module()
    assert rules(module.output(module.weight("i48", [1, value]), 2)) == found


@pytest.mark.parametrize(("length", "axis", "verdict"), [(5, 0, "conforms"), (5, 1, "violates"), (-1, 0, "undecided")])
def test_the_argmax_of_a_list_is_a_list_of_one(length, axis, verdict):
    module = Module()
    x = module.input("fp32", length)
    module.output(module.op("ARGMAX", module.type("i32", (1,)), module.scalar(axis), module.scalar(1), x), 1)
    report = validate(vgf(module), "TOSA-1.0+FP" if length > 0 else None)
    assert (report.verdict, report.operator_count) == (verdict, 1)
    assert validate(vgf(module), input_shapes={0: [5]}).conforms == (axis == 0)


def test_the_argmax_of_a_list_is_still_along_the_last_axis():
    module = Module()
    x = module.input("i8", 7)
    module.output(module.op("ARGMAX", module.type("i32", (1,)), module.scalar(0), module.scalar(1), x), 1)
    assert rules(module, "ethos-u55") == []


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        (lambda m, x: (m.scalar(0.0, "fp32"), m.scalar(1.0, "fp32"), m.scalar(9)), "nan_mode is 9, which names no"),
        (lambda m, x: (m.scalar(0), m.scalar(1.0, "fp32"), m.scalar(1)), "not a constant of fp32"),
        (lambda m, x: (x, m.scalar(1.0, "fp32"), m.scalar(1)), "min_val is %"),
    ],
)
def test_a_wrong_attribute_is_one_finding(attributes, said):
    module = Module()
    x = module.input("fp32", 2)
    (finding,) = validate(
        module.output(module.op("CLAMP", module.types[x], *attributes(module, x), x)).spirv()
    ).findings
    assert (finding.rule, finding.location.operator) == ("spirv.operand", "CLAMP")
    assert said in finding.detail


def test_a_shape_that_is_computed_or_a_type_that_tosa_lacks_violates():
    module = Module()
    x = module.input("fp32", 2)
    assert rules(module.output(module.op("RESHAPE", module.types[x], x, module.input("i32", 1)), 2)) == [
        "RESHAPE.types"
    ]
    module = Module()
    x = module.input("fp64", 2)
    assert rules(module.output(module.op("ABS", module.types[x], x), 2)) == ["ABS.types"]


@pytest.mark.parametrize(("name", "number"), [("Arm.MotionEngine.100", 0), ("TOSA.001000.1", 66)])
def test_another_instruction_is_named(name, number):
    module = Module(name)
    x = module.input("i8", 2)
    report = validate(module.output(module.op(number, module.types[x], x)).spirv())
    assert (report.verdict, [each.location.operator for each in report.findings]) == (
        "unmappable",
        [f"{name}.{number}"],
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda m: m.body.pop(), "never sets output 0"),
        (lambda m: m.body.append(m.body[-1]), "names output 0 twice"),
        (lambda m: m.body.append((*m.body[-1][:2], m.scalar(1))), "no tensor as output 1"),
        (lambda m: m.inputs.__setitem__(0, (m.type("i8", (2, 20)), (2, 20))), "input 0 has another type"),
    ],
)
def test_a_graph_must_keep_to_its_type(change, said):
    module = adding()
    change(module)
    (finding,) = validate(vgf(module)).findings
    assert finding.rule == "spirv.interface" and said in finding.detail


def test_an_operator_has_the_python_line_of_its_debug_information():
    text = json.dumps({"torch_info": {"stack_trace": ['File "/work/net.py", line 12, in forward']}})
    (finding,) = validate(vgf(files.with_debug_text(text, (3, 20)))).findings
    assert (finding.location.source.file, finding.location.source.line) == ("/work/net.py", 12)
    assert validate(vgf(files.with_debug_text("{not JSON"))).conforms


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("net.py:12:3", SourceFrame("net.py", 12)),
        ("stem;C:\\work\\net.py:12:3;net.py:13:0", SourceFrame("C:\\work\\net.py", 12)),
        ("/x/torch/nn/modules/conv.py:5:0;net.py:12:0", SourceFrame("net.py", 12)),
        (
            ";".join(["stem", *(text_of_frame(SourceFrame("net.py", line)) for line in (7, 8))]),
            SourceFrame("net.py", 7),
        ),
        ("model/conv:0", None),
    ],
)
def test_an_operator_has_the_line_in_the_name_that_the_converter_gave_it(label, expected):
    (finding,) = validate(vgf(files.with_debug_text(label, (3, 20)))).findings
    assert finding.location.source == expected


@pytest.mark.parametrize(("dtype", "found"), [("i8", []), ("fp32", ["IDENTITY.types"])])
def test_an_output_that_is_an_input_is_a_copy(dtype, found):
    assert rules(files.copying(dtype), "TOSA-1.0+INT") == found


def test_an_operator_has_the_line_of_its_opline():
    module = adding()
    module.body.insert(1, (files.LINE, module.declare(files.STRING, None, *words("net.py")), 7, 1))
    source = graph_in(module.spirv()).entries[0].nodes[0].origin.source
    assert (source.file, source.line) == ("net.py", 7)


def test_a_later_instruction_set_is_refused():
    module = Module("TOSA.002000.1")
    x = module.input("i32", 2)
    with pytest.raises(UnreadableError, match=r"'TOSA\.002000\.1', and we read only TOSA\.001000\.1"):
        validate(module.output(module.op("ABS", module.types[x], x)).spirv())
