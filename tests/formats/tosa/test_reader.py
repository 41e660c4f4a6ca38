import math
import struct

import pytest

from tests.formats.tosa.files import Table, block, file_of, number, operator, region, shape, tensor
from tests.shared import for_each_shared
from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location
from tosa_validator.core.rules import declared_in
from tosa_validator.formats.tosa import rules as declared
from tosa_validator.formats.tosa import schema
from tosa_validator.formats.tosa.reader import read_graph

TWO_INTS = struct.pack("<2i", 5, -6)
SCALED = {"scale_type": number("DType", "FP8UE8M0"), "block_shape": 32}


def constant_file(*arguments, **fields):
    return file_of(block("main", [operator("CONST", [], ["c"])], [tensor("c", *arguments, **fields)], [], ["c"]))


def unary_file(op, type="INT32", table=None, **attributes):
    tensors = [tensor("x", type=type), tensor("y", type=type)]
    return file_of(block("main", [operator(op, ["x"], ["y"], table, **attributes)], tensors, ["x"], ["y"]))


def branching(name, *inner):
    operators = [operator("COND_IF", [], [], then_graph=target, else_graph=target) for target in inner]
    return block(name, operators)


def only_output(data):
    graph = read_graph(data)
    assert not graph.findings
    return graph.entries[0].outputs[0]


def only_node(data):
    graph = read_graph(data)
    assert not graph.findings
    (node,) = graph.entries[0].nodes
    return node


def state(name="v", shape=(2,), **fields):
    return tensor(name, shape, variable=True, variable_name="state", **fields)


FAULTS = [
    ("undeclared-name", '"nowhere"', file_of(block("main", [operator("ABS", ["nowhere"], [])]))),
    ("undeclared-name", '"out"', file_of(block("main", outputs=["out"]))),
    ("undeclared-name", '"x"', file_of(block("main", tensors=[tensor("x")]), block("inner", outputs=["x"]))),
    ("duplicate-name", '"x"', file_of(block("main", tensors=[tensor("x"), tensor("x")]))),
    ("duplicate-name", '"x"', file_of(block("main", tensors=[tensor("x")], shapes=[shape("x", 0, b"")]))),
    ("duplicate-name", "two regions", file_of(block("main"), block("main"))),
    ("unknown-type", "type 0", constant_file(type=0, data=TWO_INTS)),
    ("unknown-type", "type 99", constant_file(type=99, data=TWO_INTS)),
    ("unknown-type", "i8 in blocks of 32", constant_file(type="INT8", **SCALED)),
    ("unknown-type", "blocks of 16", constant_file(type="MXINT8", **SCALED | {"block_shape": 16})),
    ("unknown-enum", "nan_mode is 9", unary_file("ARGMAX", axis=0, nan_mode=9)),
    ("attribute-table", "those of TRANSPOSE", unary_file("ARGMAX", table="TRANSPOSE", perms=(0,))),
    ("attribute-table", "operator 200", unary_file("ABS", table=200)),
    ("short-data", "take 8 bytes, and the file holds 7", constant_file(data=bytes(7))),
    ("short-data", "take 3 bytes", constant_file((3,), "FP6E2M3", data=bytes(2))),
    ("short-data", "scales", constant_file((64,), "MXINT8", data=bytes(64), scale_data=b"\1", **SCALED)),
    (
        "short-data",
        "take 16",
        file_of(block("main", [operator("CONST_SHAPE", [], ["s"])], shapes=[shape("s", 2, bytes(8))])),
    ),
    ("short-data", "min_val", unary_file("CLAMP", "FP32", min_val=bytes(2), max_val=bytes(4))),
    ("short-data", '"v"', file_of(block("main", tensors=[state(data=bytes(4))]))),
    ("missing-region", "no region", file_of()),
    ("missing-region", '"empty"', file_of(block("main"), region("empty"))),
    ("missing-region", '"twin"', file_of(region("main", branching("main", "twin"), block("twin"), block("twin")))),
    ("missing-region", '"gone"', file_of(branching("main", "gone"))),
    ("recursive-region", '"main"', file_of(branching("main", "main"))),
    ("recursive-region", '"a"', file_of(block("main"), branching("a", "b"), branching("b", "a"))),
    ("variable-mismatch", "[3]", file_of(block("main", tensors=[state()]), block("b", tensors=[state(shape=(3,))]))),
    ("newer-version", "1.7.0", file_of(block(), version=(1, 7, 0))),
]


@pytest.mark.parametrize(("rule", "words", "data"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_fault_is_a_finding(rule, words, data):
    findings = read_graph(data).findings
    assert {finding.rule for finding in findings} == {f"tosa-file.{rule}"}
    assert words in findings[0].detail
    assert findings[0].severity == ("warning" if rule == "newer-version" else "error")


def test_the_catalog_lists_exactly_those_faults():
    assert set(declared_in(declared)) == {f"tosa-file.{rule}" for rule, _, _ in FAULTS}


@pytest.mark.parametrize(
    ("words", "data"),
    [
        ("TOSA 0.80 graph", file_of(block(), version=(0, 80, 0))),
        ("TOSA 2.0 graph", file_of(block(), version=(2, 0, 0))),
        ("states no TOSA version", file_of(block(), version=())),
        (
            "newer than this reader",
            file_of(block(), compatibility=Table(schema.SerializationCompatibility, features=64)),
        ),
        ("truncated", constant_file(offset=64, size=1 << 40)),
        ("truncated", constant_file(data=TWO_INTS)[:-12]),
        ("rank 65", constant_file((1,) * (limits.MAX_RANK + 1))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(words, data):
    with pytest.raises(UnreadableError, match=words):
        read_graph(data)


@pytest.mark.parametrize(("stated", "version"), [((0, 100, 0), "1.0"), ((1, 0, 2), "1.0"), ((1, 1, 0), "1.1")])
def test_version(stated, version):
    graph = read_graph(file_of(block(), version=stated))
    assert (graph.version, graph.findings) == (version, [])


@pytest.mark.parametrize(
    ("dims", "type", "data", "values"),
    [
        ((2,), "INT32", TWO_INTS + bytes(8), [5, -6]),
        ((3,), "INT4", b"\x9f\x87", [-1, -7, 7]),  # the last -8 is padding
        ((), "INT48", b"\xfe" + b"\xff" * 5, [-2]),
        ((2,), "BOOL", b"\1\0", [True, False]),
        ((1,), "BF16", b"\xc0\xbf", [-1.5]),
        ((0,), "INT8", b"", []),
    ],
)
def test_constants(dims, type, data, values):
    assert list(only_output(constant_file(dims, type, data=data)).data.values()) == values


def test_a_block_scaled_constant():
    output = only_output(constant_file((64,), "MXINT8", data=b"\x20" * 72, scale_data=b"\x7f\x81\0\0", **SCALED))
    assert output.dtype == "bs32_fp8ue8m0_mxint8"
    assert output.data.values() == [0.5] * 32 + [2.0] * 32


def test_external_data():
    size = len(constant_file(offset=2, size=8))
    assert only_output(constant_file(offset=size, size=8) + TWO_INTS).data.values() == (5, -6)


@pytest.mark.parametrize("fields", [{}, {"data": b""}, {"offset": 1, "size": 8}])
def test_a_constant_needs_its_bytes(fields):
    [finding] = read_graph(constant_file(**fields)).findings
    assert (finding.rule, finding.kind) == ("tosa-file.short-data", "illegal")
    assert "the file holds 0" in finding.detail


def test_an_empty_constant_needs_no_bytes():
    assert only_output(constant_file(shape=(0,))).data.known


def test_a_constant_of_unknown_size_has_unknown_values():
    assert not only_output(constant_file(shape=(-1,), data=TWO_INTS)).data.known


def test_bytes_do_not_make_a_constant_without_a_const():
    assert only_output(file_of(block("main", tensors=[tensor("c", data=TWO_INTS)], outputs=["c"]))).data is None


def test_an_unranked_tensor():
    output = only_output(constant_file(is_unranked=True, data=TWO_INTS))
    assert (output.ranked, output.shape, output.data.known) == (False, (), False)


@pytest.mark.parametrize(
    ("op", "stored", "attributes"),
    [
        ("ARGMAX", {}, {"axis": 0}),
        ("RESIZE", {"mode": 1}, {"mode": "NEAREST_NEIGHBOR"}),
        ("RESIZE", {"mode": 0}, {}),
        ("TRANSPOSE", {"perms": ()}, {"perms": ()}),
        ("TRANSPOSE", {}, {}),
        ("CAST", {"input_unsigned": False}, {}),
        ("CAST", {"input_unsigned": True}, {"input_unsigned": True}),
        ("ARITHMETIC_RIGHT_SHIFT", {}, {"round": False}),
        ("AVG_POOL2D_ADAPTIVE", {"acc_type": number("DType", "INT48")}, {"acc_type": "INT48"}),
    ],
)
def test_attributes(op, stored, attributes):
    assert only_node(unary_file(op, **stored)).attributes == attributes


def test_an_operator_with_no_attribute_table_has_no_attributes():
    assert only_node(unary_file("ARGMAX", table=0)).attributes == {}


def test_clamp_bounds_have_the_type_of_the_input():
    node = only_node(unary_file("CLAMP", "INT8", min_val=b"\x80" + bytes(7), max_val=b"\x7f"))
    assert node.attributes == {"min_val": -128, "max_val": 127}
    node = only_node(unary_file("CLAMP", "BF16", min_val=b"\xc0\x7f", max_val=b"\x80\x7f"))
    assert math.isnan(node.attributes["min_val"])
    assert node.attributes["max_val"] == math.inf


def test_an_unknown_operator_is_kept():
    assert only_node(unary_file(250)).op == "OPERATOR_250"


def test_operators_keep_their_order_and_know_their_place():
    operators = [operator("ABS", ["b"], ["a"]), operator("CLZ", ["a"], ["b"])]
    graph = read_graph(file_of(branching("main", "inner"), block("inner", operators, [tensor("a"), tensor("b")])))
    inner = graph.entries[0].nodes[0].attributes["then_graph"]
    assert [node.origin for node in inner.nodes] == [Location(0, "ABS", "a", 1), Location(1, "CLZ", "b", 1)]


def test_blocks_that_nothing_names_are_entries():
    regions = [
        region("main", branching("main", "held", "old"), block("old"), block("spare")),
        region("held", block("bb0")),
    ]
    graph = read_graph(file_of(*regions, block("other")))
    assert [entry.name for entry in graph.entries] == ["main", "spare", "other"]
    assert [node.attributes["then_graph"].name for node in graph.entries[0].nodes] == ["held", "old"]


@pytest.mark.parametrize(
    "operators",
    [
        [
            operator("IDENTITY", ["v"], ["a"], "VARIABLE_READ"),
            operator("ADD", ["a", "a"], ["b"]),
            operator("IDENTITY", ["b"], ["v"], "VARIABLE_WRITE"),
        ],
        [
            operator("VARIABLE", [], ["v"]),
            operator("VARIABLE_READ", ["v"], ["a"]),
            operator("ADD", ["a", "a"], ["b"]),
            operator("VARIABLE_WRITE", ["b"], ["v"]),
        ],
        [operator("ADD", ["v", "x"], ["v"])],
    ],
    ids=["as MLIR writes them", "as operators", "as operands"],
)
def test_variables(operators):
    main = block("main", operators, [state(data=TWO_INTS), tensor("a"), tensor("b"), tensor("x")], ["x"])
    graph = read_graph(file_of(main, block("again", tensors=[state("w", data=TWO_INTS)])))
    (declaration,) = graph.variables
    assert declaration.attributes.pop("initial_value").data.values() == (5, -6)
    assert declaration.attributes == {"name": "state", "var_shape": (2,), "type": "INT32"}
    read, add, write = graph.entries[0].nodes
    assert (read.op, read.inputs, read.outputs) == ("VARIABLE_READ", [], add.inputs[:1])
    assert (write.op, write.inputs, write.outputs) == ("VARIABLE_WRITE", add.outputs, [])
    assert read.attributes == write.attributes == {"name": "state"}
    assert not graph.findings


def test_a_variable_as_an_input_and_an_output_of_its_block():
    (entry,) = read_graph(file_of(block("main", [], [state()], ["v"], ["v"]))).entries
    write, read = entry.nodes
    assert (write.op, write.inputs) == ("VARIABLE_WRITE", entry.inputs)
    assert (read.op, read.outputs) == ("VARIABLE_READ", entry.outputs)


@pytest.mark.parametrize(
    "twice",
    [block("main", tensors=[state("v"), state("w")]), block("main", [operator("VARIABLE", [], ["v"])] * 2, [state()])],
)
def test_a_variable_declared_twice_shows_twice(twice):
    assert [node.attributes["name"] for node in read_graph(file_of(twice)).variables] == ["state", "state"]


def nested(depth):
    """Each region holds the next one four times over."""
    return file_of(*(branching(f"r{level}", *[f"r{level + 1}"] * 2) for level in range(depth)), block(f"r{depth}"))


def test_nesting_up_to_the_limit():
    assert len(read_graph(nested(limits.MAX_NESTING)).entries) == 1
    for depth in (limits.MAX_NESTING + 1, 1500):
        with pytest.raises(UnreadableError, match="nested more than"):
            read_graph(nested(depth))


def _shared_operands():
    return file_of(block("main", [operator("CONCAT", ["x"] * 2000, [])] * 2000, [tensor("x")]))


def _shared_blocks():
    return file_of(region("main", *[block("main", [operator("ABS", [], [])] * 2000)] * 2000))


def _shared_name():
    name = "n" * 100_000
    return file_of(block("main", [operator("ABS", [], [name])] * 2000, [tensor(name)]))


def _overlapping_constants():
    data, names = bytes(100_000), [str(index) for index in range(500)]
    tensors = [tensor(name, (len(data) - int(name),), "INT8", data=data) for name in names]
    return file_of(block("main", [operator("CONST", [], [name]) for name in names], tensors))


@pytest.mark.parametrize("make", [_shared_operands, _shared_blocks, _shared_name, _overlapping_constants])
def test_a_small_file_cannot_ask_for_much_work(make):
    with pytest.raises(UnreadableError, match="past a limit"):
        read_graph(make())


@for_each_shared("operator", "graphs/*/*/")
def test_arms_generated_graphs_load_and_only_illegal_ones_have_faults(operator):
    paths = sorted(operator.rglob("*.tosa"))
    assert paths
    for path in paths:
        graph = read_graph(path.read_bytes())
        assert len(graph.entries) == 1, path
        assert "ERRORIF" in path.name or not graph.findings, path
