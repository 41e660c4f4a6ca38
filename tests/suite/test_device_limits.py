"""A device's suite has both sides of its limits, with no code for that device."""

import json

import pytest

from tosa_validator import validate
from tosa_validator.devices.lookup import device_named
from tosa_validator.formats.tosa.reader import read_graph
from tosa_validator.suite.folder import SuiteOptions, write_suite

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
