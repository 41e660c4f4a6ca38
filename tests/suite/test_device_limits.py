"""A device's suite has both sides of its limits, with no code for that device."""

import json
from random import Random

import pytest

from tosa_language.examples import example_steps
from tosa_validator import UsageError, validate
from tosa_validator.devices.lookup import device_named
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.suite.folder import SuiteOptions, write_suite
from tosa_validator.suite.graphs.stated import stated_graph

DESCRIPTION = """
name = "npu"
target = "TOSA-1.0+INT+8k"
operators = ["CONV2D", "MAX_POOL2D", "SLICE", "RESCALE"]

[CONV2D.channels]
holds = "IC <= 1000"
meaning = "It has at most 1,000 input channels."
message = "it has too many channels"
hint = "Change it."

[MAX_POOL2D.stride]
holds = "stride_x <= 5"
meaning = "Its stride is at most 5."
message = "its stride is too long"
hint = "Change it."

[MAX_POOL2D.whole-input]
separable = true
holds = "not preceded_by(input, SLICE)"
meaning = "It does not read a SLICE."
message = "it reads a slice"
hint = "Change it."

[MAX_POOL2D.odd-slice]
holds = "not preceded_by(input, SLICE, start[2] == 37 and is_returned(output))"
example = "SLICE(input1=[1, 3, 41, 2], start=[0, 0, 37, 0], returned=True), this(stride=[1, 1])"
meaning = "It does not read that slice."
message = "it reads that slice"
hint = "Change it."

[CONV2D.odd-channels]
holds = "OC != 77 or input_zp != -5"
example = "this(OC=77, input_zp=-5)"
meaning = "It does not have those channels."
message = "it has those channels"
hint = "Change it."

[MAX_POOL2D.rare]
holds = "C != 123457"
meaning = "It does not have that many channels."
message = "it has that many channels"
hint = "Change it."
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("device")
    (folder / "npu.toml").write_text(DESCRIPTION)
    options = SuiteOptions(operators=["CONV2D", "MAX_POOL2D"], full=False)
    return folder / "suite", write_suite(
        device_named(str(folder / "npu.toml")), folder / "suite", options, lambda *_: None
    )


@pytest.mark.parametrize(
    ("rule", "measure", "sides"),
    [
        ("CONV2D.channels", lambda nodes: nodes[-1].inputs[0].shape[-1], [1000, 1001]),
        ("CONV2D.odd-channels", lambda nodes: nodes[-1].outputs[0].shape[-1], [76, 77]),
        ("MAX_POOL2D.odd-slice", lambda nodes: sum(bool(x.inputs) for x in nodes), [1, 2]),
        ("MAX_POOL2D.stride", lambda nodes: nodes[-1].attributes["stride"][1], [5, 6]),
        (
            "MAX_POOL2D.whole-input",
            lambda nodes: [x.op for x in nodes if x.inputs],
            [["MAX_POOL2D"], ["SLICE", "MAX_POOL2D"]],
        ),
    ],
)
def test_the_two_sides_are_one_step_apart(suite, rule, measure, sides):
    graphs = [read_graph((suite[0] / side / f"npu.{rule}.tosa").read_bytes()) for side in ("legal", "illegal")]
    assert [measure(graph.entries[0].nodes) for graph in graphs] == sides
    assert (suite[0] / "legal" / f"npu.{rule}" / "desc.json").exists()


def test_a_limit_that_no_graph_breaks_is_named(suite):
    assert suite[1].unreached == ["npu.MAX_POOL2D.rare"]


def test_the_device_takes_every_legal_case(suite):
    cases = [json.loads(line) for line in (suite[0] / "cases.jsonl").read_text().splitlines()]
    legal = [case for case in cases if "kind" not in case]
    assert {"legal/CONV2D.types.i8-i8-i32-i32.tosa", "legal/MAX_POOL2D.types.i8.tosa"} <= {x["file"] for x in legal}
    assert {validate(suite[0] / case["file"], case["target"]).verdict for case in legal} == {"conforms"}


@pytest.mark.parametrize("name", ["ethos-u55", "ethos-u85"])
def test_each_example_of_a_built_in_device_breaks_its_limit(name):
    device, random = device_named(name), Random(0)
    limits = [each for each in device.limits if each.operator and each.table.example]
    assert limits
    for limit in limits:
        steps = example_steps(limit.table.example, limit.operator)
        graphs = filter(None, (stated_graph(steps, device.target, random) for _ in range(100)))
        assert any(x.rule == limit.rule.id for each in graphs for x in device.breaches(each.graph())), limit.rule.id


def with_example(folder, example):
    (folder / "npu.toml").write_text(DESCRIPTION.replace("this(OC=77, input_zp=-5)", example))
    return device_named(str(folder / "npu.toml"))


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ("this(", "not an expression"),
        ("SLICE", "no step `this`"),
        ("SLISE, this", "no operator 'SLISE'"),
        ("this(channels=3)", "nothing named channels"),
        ("this(3)", "is not a step"),
        ("this(OC=1 + 2)", "not a whole number"),
        ("this(OC=100000000)", "OC is past"),
        ("this(reads=1)", "earlier step"),
    ],
)
def test_a_mistake_in_an_example_is_named_on_loading(tmp_path, example, message):
    with pytest.raises(UsageError, match=f"CONV2D.odd-channels.*`example`: .*{message}"):
        with_example(tmp_path, example)


@pytest.mark.parametrize(
    "example",
    [
        "this(OC=0)",
        "this(IC=-1)",
        "this(input=[1, 2])",
        "this(input=[0, 1, 1, 1])",
        "this(in_t=3)",
        "this(stride='x')",
        "CONST, this",
        "this(IC=1000000, OC=1000000)",
    ],
)
def test_an_example_that_cannot_be_built_gives_no_graph(tmp_path, example):
    target = with_example(tmp_path, example).target
    assert stated_graph(example_steps(example, "CONV2D"), target, Random(0)) is None
