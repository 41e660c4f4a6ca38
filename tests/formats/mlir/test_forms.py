"""Each form of the text gives the same graph, and the same as the .tosa file that it was printed from."""

import json

import pytest

from tests.formats.mlir.texts import FLAG, FORMS, GENERIC, F, check, function, outline, read
from tests.oracles import run_arm_tool
from tests.shared import SHARED, needs_shared
from tosa_validator import validate
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.tosa.reader import read_graph


def test_the_graph_has_the_specifications_names():
    graph = read(GENERIC)
    nodes = {node.op: node for node in graph.entries[0].nodes}
    pool = {"acc_type": "INT32", "kernel": (2, 2), "pad": (0, 0, 0, 0), "stride": (2, 2)}
    assert nodes["AVG_POOL2D"].attributes == pool
    assert nodes["RESCALE"].attributes["rounding_mode"] == "DOUBLE_ROUND"
    assert nodes["COND_IF"].attributes["then_graph"].nodes[0].attributes["min_val"] == -3
    assert [node.op for node in nodes["WHILE_LOOP"].attributes["body_graph"].nodes] == ["LOGICAL_NOT", "REVERSE"]
    assert graph.entries[0].outputs == [nodes["WHILE_LOOP"].outputs[1]]
    variable = graph.variables[0].attributes
    assert (variable["name"], variable["type"], variable["var_shape"]) == ("the state", "INT8", (4,))
    assert list(variable["initial_value"].data.values()) == [1, 2, 3, 4]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form):
    assert outline(read(FORMS[form])) == outline(read(GENERIC))
    report = check(FORMS[form])
    assert (report.verdict, list(report.findings)) == ("conforms", [])
    assert str(report.requires) == "TOSA-1.0+INT+variable+controlflow+doubleround+8k"


@pytest.mark.parametrize("form", FORMS)
def test_a_byte_order_mark_and_crlf_change_nothing(form):
    plain = check(FORMS[form].lstrip(), "TOSA-1.0+INT")
    windows = check("\ufeff" + FORMS[form].lstrip().replace("\n", "\r\n"), "TOSA-1.0+INT")
    assert plain.findings and windows.findings == plain.findings


@pytest.mark.parametrize("flags", [(), ("--mlir-print-op-generic", "--mlir-print-debuginfo")])
@pytest.mark.parametrize("form", ["keywords", "generic"])
def test_what_tosa_opt_prints_gives_the_same_graph(form, flags):
    printed = run_arm_tool("tosa-opt", *flags, stdin=FORMS[form].encode())
    assert printed.returncode == 0, printed.stderr
    assert outline(read(printed.stdout)) == outline(read(GENERIC))


def test_regions_with_nothing_to_pass_or_yield():
    body = f"""
      tosa.cond_if %c : {FLAG} -> () {{
        tosa.yield  :
      }} else {{
      }}
      tosa.cond_if %c {{ tosa.yield }} else {{ tosa.yield }}"""
    assert check(function(body, f"%c: {FLAG}")).verdict == "conforms"


def test_each_function_with_a_body_is_an_entry():
    wrong = function(f"%0 = tosa.clz %x : ({F}) -> {F}").replace("@main", "private @helper")
    text = f"module {{ module {{\n{function('')} func.func private @declared({F}) -> {F}\n{wrong} }} }}"
    assert [region.name for region in read(text).entries] == ["main", "helper"]
    assert [(finding.rule, finding.location.scope) for finding in check(text).findings] == [("CLZ.types", 1)]


def _with_target(parameters, body=f"%0 = tosa.abs %x : ({F}) -> {F}"):
    return f"module attributes {{tosa.target_env = #tosa.target_env<{parameters}>}} {{\n{function(body)}}}"


@pytest.mark.parametrize(
    ("parameters", "target"),
    [
        ('specification_version = "1.0", level = "8k", profiles = [pro_int], extensions = []', "TOSA-1.0+INT+8k"),
        ("level = none, profiles = [pro_int, pro_fp], extensions = [none, bf16]", "TOSA-1.0+INT+FP+bf16"),
        (
            'specification_version = "1.1.draft", level = none, profiles = [pro_fp], extensions = [mx_common]',
            "TOSA-1.1+FP+mx-common",
        ),
    ],
)
def test_target_env_is_the_default_target(parameters, target):
    report = check(_with_target(parameters))
    assert str(report.target) == target
    assert report.verdict == ("conforms" if "FP" in target else "violates")
    assert check(_with_target(parameters), "TOSA-1.0+FP").verdict == "conforms"


def test_mlirs_mxfp_stands_for_all_the_mx_extensions():
    text = _with_target('specification_version = "1.1.draft", level = none, profiles = [pro_fp], extensions = [mxfp]')
    assert {"mx-common", "mx-int8", "mx-fp4e2m1"} <= set(str(check(text).target).split("+"))


@pytest.mark.parametrize(
    "parameters",
    ["level = none, profiles = [], extensions = []", 'specification_version = "9.0", profiles = [pro_fp]'],
)
def test_an_unusable_target_env_is_an_error_unless_a_target_is_given(parameters):
    with pytest.raises(UnreadableError, match="states a target that cannot be used"):
        check(_with_target(parameters))
    assert check(_with_target(parameters), "TOSA-1.0+FP").verdict == "conforms"


def test_a_second_target_is_pointed_out():
    report = check(_with_target("profiles = [pro_fp]") + _with_target("profiles = [pro_int]"))
    assert (str(report.target), [finding.rule for finding in report.findings]) == (
        "TOSA-1.0+FP",
        ["mlir.several-targets"],
    )


def test_the_warning_that_tosa_translate_adds_to_its_output_is_skipped():
    warning = "WARNING: Different TOSA spec in flatbuffer and serializer versions detected.\n"
    assert outline(read(GENERIC + warning)) == outline(read(GENERIC))


def test_the_version_that_tosa_translate_notes_is_kept():
    assert read(f'module attributes {{tosa.fbs_version = "1.1.0d"}} {{ {function("")} }}').version == "1.1"


@needs_shared
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_printed_graphs_get_the_verdict_of_their_flatbuffers(version):
    cases = [json.loads(line) for line in (SHARED / f"cases/graphs-{version}.jsonl").read_text().splitlines()]
    compared = 0
    for number, case in enumerate(cases[::23]):
        data = (SHARED / "cases" / case["file"]).read_bytes()
        printed = run_arm_tool(
            "tosa-translate", "--deserialize", *["--mlir-print-op-generic"][: number % 2], stdin=data
        )
        # tosa-translate gives a loop's results the types of its inputs, which mends these graphs.
        if printed.returncode == 0 and "while_loop_ERRORIF_InputListOutputListMismatch" not in case["file"]:
            text = printed.stdout
            assert outline(read(text)) == outline(read_graph(data)), case
            assert validate(text, target=case["target"]).verdict == validate(data, target=case["target"]).verdict, case
            compared += 1
    assert compared > 20
