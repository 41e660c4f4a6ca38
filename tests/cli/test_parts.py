"""The commands, on files that hold several models or graphs."""

from pathlib import Path

import pytest

from tests.formats.container_files import (
    FP,
    INT,
    MODEL_SECTION,
    abs_graph,
    abs_model,
    delegate,
    litertlm,
    program,
    task,
)
from tosa_validator import UsageError, export, validate

GOOD, BAD = delegate(abs_graph()), delegate(abs_graph("fp32"), INT)
PROGRAM = program({"encode": [GOOD, GOOD], "decode": [BAD]}, cpu=["aten::sin"])
BUNDLE = task(
    {
        "fixed": abs_model(signature="embed", name="tokens"),
        "open": abs_model(signature="decode", name="tokens", open_dimensions=(1, -1)),
        "other": abs_model(name="image", open_dimensions=(1, -1)),
    }
)


def parts_of(report):
    return list(dict.fromkeys(operator.location.part for operator in report.operators))


def test_they_are_found_in_folders_and_told_by_content(command):
    Path("shipped").mkdir()
    files = {"a.pte": task({"m": abs_model()}), "b.task": litertlm((MODEL_SECTION, None, abs_model()))}
    for name, data in (files | {"c.litertlm": PROGRAM}).items():
        Path("shipped", name).write_bytes(data)
    results = command("check", "shipped", "-f", "json").results
    assert [result["verdict"] for result in results] == ["conforms", "conforms", "violates"]


@pytest.mark.parametrize("options", [["-f", name] for name in ("text", "json", "sarif", "junit", "html")])
def test_every_format_names_the_part(command, options):
    Path("a.pte").write_bytes(PROGRAM)
    assert "decode/delegate0" in command("check", "a.pte", *options).out


def test_the_list_of_operators_names_each_part(command):
    Path("a.pte").write_bytes(PROGRAM)
    assert "in encode/delegate1:" in command("check", "a.pte", "--operators").out


def test_diff_shows_what_came_in_which_part(command):
    Path("old.pte").write_bytes(program({"encode": [GOOD], "decode": [BAD]}, cpu=["aten::sin"]))
    Path("new.pte").write_bytes(program({"encode": [BAD], "decode": [BAD]}, cpu=["aten::topk"]))
    run = command("diff", "old.pte", "new.pte")
    came = run.out.partition("came:")[2]
    assert run.status == 1
    assert "encode/delegate0" in came
    assert "decode/delegate0" not in came
    assert "aten::topk" in came


def test_export_asks_which_part_and_writes_it(command):
    Path("a.pte").write_bytes(PROGRAM)
    refused = command("export", "a.pte", "-o", "out.tosa")
    assert (refused.status, Path("out.tosa").exists()) == (2, False)
    assert "--part from 'encode/delegate0', 'encode/delegate1', 'decode/delegate0'" in refused.err
    assert command("export", "a.pte", "-o", "out.tosa", "--part", "decode/delegate0").status == 1
    assert command("export", "a.pte", "-o", "out.tosa", "--part", "encode/delegate1").status == 0
    assert validate("out.tosa").requires == "TOSA-1.0+INT+8k"


def test_the_library_exports_a_part():
    export(PROGRAM, "out.mlir", FP, part="decode")
    assert validate("out.mlir").requires == "TOSA-1.0+FP+8k"


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (PROGRAM, {"part": "encode"}, ["encode/delegate0", "encode/delegate1"]),
        (PROGRAM, {"signature": "decode"}, ["decode/delegate0"]),
        (BUNDLE, {"signature": "embed"}, ["fixed"]),
    ],
    ids=["method", "method as signature", "signature"],
)
def test_a_choice_of_parts_is_stated(data, options, expected):
    report = validate(data, **options)
    assert parts_of(report) == expected
    assert report.assumptions[-1].startswith("only the")


def test_a_shape_goes_to_the_parts_that_need_it():
    assert validate(BUNDLE, input_shapes={"tokens": (1, 7)}).verdict == "undecided"
    report = validate(BUNDLE, input_shapes={"tokens": (1, 7), "other:image": (1, 9)})
    assert report.conforms
    assert [operator.nodes[0][:12] for operator in report.operators] == ["ABS(i32[1,2]", "ABS(i32[1,7]", "ABS(i32[1,9]"]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (PROGRAM, {"part": "enc"}, "no part named 'enc'; it has 'encode/delegate0'"),
        (abs_model(), {"part": "a"}, "no part named 'a'; it has none"),
        (PROGRAM, {"signature": "forward"}, "it has 'encode', 'decode'"),
        (BUNDLE, {"input_shapes": {"token": (1, 7)}}, "the inputs are 'tokens', 'image'"),
        (BUNDLE, {"input_shapes": {"tokens": (7,)}}, "in open: the input 'tokens' is 1x"),
        (BUNDLE, {"input_shapes": {"fixed:tokens": (1, 7)}}, "in fixed: "),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "",
)
def test_a_wrong_choice_is_refused(data, options, cause):
    with pytest.raises(UsageError, match=cause):
        validate(data, **options)


def test_the_delegates_of_several_programs_take_shapes_by_part_and_position(command):
    delegates = [delegate(abs_graph(shape=(-1,))), delegate(abs_graph(shape=(-1, 3)))]
    for name in "a.pte", "b.pte":
        Path(name).write_bytes(program({"forward": delegates}))
    shapes = "--input-shape", "0=5", "--input-shape", "forward/delegate1:0=4x3"
    assert "--input-shape forward/delegate1:x=?x3" in command("check", "a.pte").out
    assert command("check", "a.pte", *shapes).status == 0
    assert command("check", "a.pte", "b.pte", *shapes).status == 0
