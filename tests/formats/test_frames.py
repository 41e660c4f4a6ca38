"""The user's own line: from debug information, through every report, and through an export."""

import json

import pytest

from tests.formats.container_files import INT, abs_graph
from tests.formats.mlir.texts import F, function
from tests.shared import SHARED, needs_shared
from tosa_validator import Report, SourceFrame, export, validate
from tosa_validator.core.limits import MAX_DEBUG_TEXT
from tosa_validator.formats.frames import frame_from_text
from tosa_validator.report.renderers.registry import RENDERERS

TORCH = "/env/site-packages/torch/nn/modules/linear.py"
PACKAGE = "/env/site-packages/timm/models/vit.py"
PASS = "/src/executorch/backends/arm/_passes/rewrite.py"
FRAME = SourceFrame("models/net.py", 19, "blocks.0")


def debug_text(*calls, modules="No module stack trace available"):
    lines = [text for file, line, name in calls for text in (f'  File "{file}", line {line}, in {name}', "    f(x)")]
    return json.dumps({"torch_info": {"stack_trace": lines, "nn_module_stack": modules}})


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([("net.py", 1, "forward"), (TORCH, 2, "forward"), ("block.py", 3, "forward"), (TORCH, 4, "forward")], 3),
        ([("net.py", 1, "forward"), (PACKAGE, 2, "forward")], 1),
        ([(PACKAGE, 1, "forward"), (TORCH, 2, "forward")], 1),
        ([("net.py", 1, "forward"), (PASS, 2, "_insert"), ("export.py", 3, "main")], 1),
        ([("net.py", 1, "forward"), ("my_pass.py", 2, "call")], 1),
        ([(r"C:\net.py", 1, "forward"), (TORCH.replace("/", "\\"), 2, "forward")], 1),
        ([(PASS, 1, "call")], None),
    ],
)
def test_the_innermost_frame_of_the_users_own_is_taken(calls, expected):
    frame = frame_from_text(debug_text(*calls))
    assert (frame and frame.line) == expected


def test_the_module_is_the_innermost():
    modules = {"L__self__": ["", "Net"], "L__self__fc": ["blocks.0", "Linear"]}
    assert frame_from_text(debug_text(("models/net.py", 19, "forward"), modules=modules)) == FRAME


NONSENSE = [
    "{",
    '{"a":' * 100_000,
    '{"torch_info": {"stack_trace": [1, null, ["x"]], "nn_module_stack": {"a": []}}}',
    '{"torch_info": {"stack_trace": "text"}}',
    debug_text(("net.py", 0, "forward")),
    debug_text(("net.py", 1 << 31, "forward")),
    debug_text(("n" * 1025, 1, "forward")),
    debug_text(("net.py", 1, "forward")) + " " * MAX_DEBUG_TEXT,
]


@pytest.mark.parametrize("text", NONSENSE, ids=range(len(NONSENSE)))
def test_nonsense_gives_no_frame(text):
    assert frame_from_text(text) is None


ALIASES = f'#a = loc("{TORCH}":7:0)\n#b = loc("net.py":19:4)\n#c = loc(callsite(#a at #b))\n#d = loc("stem"(#c))\n'
AS_NAME = debug_text(("net.py", 19, "forward")).replace("\\", "\\\\").replace('"', "\\22")


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ('"net.py":19:4', SourceFrame("net.py", 19)),
        ('"n\\C3\\A9t.py" : 19:4 to 20:1', SourceFrame("nét.py", 19)),
        ("#c", SourceFrame("net.py", 19)),
        ("#d", SourceFrame("net.py", 19, "stem")),
        ('callsite("net.py":19:0 at callsite(#a at "main.py":3:0))', SourceFrame("net.py", 19)),
        ('fused<"x">[unknown, #a, #b]', SourceFrame("net.py", 19)),
        (f'"{AS_NAME}"(unknown)', SourceFrame("net.py", 19)),
        ('"model/conv"', None),
        ("unknown", None),
        ("#missing", None),
    ],
    ids=lambda each: str(each)[:20],
)
def test_mlir_locations(location, expected):
    text = function(f"%0 = tosa.abs %x : ({F}) -> {F} loc({location})") + ALIASES
    assert validate(text.encode(), INT).findings[0].location.source == expected


def test_a_long_chain_of_aliases_is_followed():
    chain = "".join(f"#l{index + 1} = loc(fused[#l{index}, #l{index}])\n" for index in range(5000))
    text = '#l0 = loc("net.py":19:0)\n' + chain + function(f"%0 = tosa.abs %x : ({F}) -> {F} loc(#l5000)")
    assert validate(text.encode(), INT).findings[0].location.source.line == 19


def test_a_constant_is_shown_at_the_line_that_uses_it():
    constant = f'%c = "tosa.const"() <{{values = dense<1.0> : {F}}}> : () -> {F} loc(unknown)'
    text = function(f'{constant}\n%0 = tosa.abs %c : ({F}) -> {F} loc("net.py":19:0)')
    assert [finding.location.source.line for finding in validate(text.encode(), INT).findings] == [19, 19]


@pytest.mark.parametrize("name", ["text", "html", "junit", "sarif"])
def test_every_format_shows_the_line_as_text(name):
    report = validate(abs_graph("fp32", source=SourceFrame("<b>\x1b/net.py", 19, "blocks.0")), INT)
    text = RENDERERS[name].render([report])
    assert "net.py:19 (blocks.0)" in text
    assert "\x1b" not in text
    assert name in ("text", "sarif") or "<b>\\x1b" not in text


def test_folded_findings_keep_their_lines():
    body = "\n".join(f'%{line} = tosa.abs %x : ({F}) -> {F} loc("net.py":{line}:0)' for line in range(1, 9))
    text = str(validate(function(body).encode(), INT))
    assert all(f"net.py:{line}" in text for line in range(1, 7))
    assert "and 2 more lines" in text


def test_json_keeps_the_frame():
    report = validate(abs_graph("fp32", source=FRAME), INT)
    assert Report.from_json(report.to_json()).findings[0].location.source == FRAME


@pytest.mark.parametrize(
    ("file", "uri"),
    [
        ("{here}/models/my net.py", "models/my%20net.py"),
        ("/elsewhere/net.py", "file:///elsewhere/net.py"),
        ("C:\\work\\net.py", "file:///C:/work/net.py"),
        ("https://example.org/a?b", "https%3A/example.org/a%3Fb"),
    ],
)
def test_sarif_annotates_the_users_source(tmp_path, monkeypatch, file, uri):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graph.tosa").write_bytes(abs_graph("fp32", source=SourceFrame(file.format(here=tmp_path), 19)))
    (result,) = json.loads(RENDERERS["sarif"].render([validate("graph.tosa", INT)]))["runs"][0]["results"]
    shown, related = (result[key][0]["physicalLocation"] for key in ("locations", "relatedLocations"))
    assert (shown["artifactLocation"]["uri"], shown["region"]["startLine"]) == (uri, 19)
    assert related["artifactLocation"]["uri"] == "graph.tosa"


@pytest.mark.parametrize("frame", [FRAME, SourceFrame('a", line 1, in b\n\\é', 2, '"))\n'), SourceFrame("net.py", 3)])
def test_the_frame_survives_both_exports(tmp_path, frame):
    export(abs_graph(source=frame), tmp_path / "a.mlir")
    export(tmp_path / "a.mlir", tmp_path / "b.tosa")
    assert [each.location.source for each in validate(tmp_path / "b.tosa").operators] == [frame]


@needs_shared
def test_a_real_program():
    report = validate(SHARED / "field/executorch/conv_fp_dbg.pte", INT)
    frames = {(each.location.operator, each.location.source) for each in report.findings}
    assert ("CONV2D", SourceFrame("/src/example/files/executorch/build.py", 19, "stem")) in frames
    assert all(frame for _, frame in frames)
