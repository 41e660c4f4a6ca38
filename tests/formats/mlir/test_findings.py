"""Text that can be read, but says what TOSA cannot."""

import pytest

from tests.formats.mlir.texts import FLAG, F, check, function, rules

U = "tensor<2xui8>"


def test_a_finding_gives_the_line_and_the_column():
    (finding,) = check(function(f"\n    %y = tosa.clz %x : ({F}) -> {F}")).findings
    at = finding.location
    assert (finding.rule, at.operator, at.tensor, at.index, at.line, at.column) == ("CLZ.types", "CLZ", "%y", 0, 3, 10)


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        ("tfl.densify", f'%0 = "tfl.densify"(%x) {{a = #tfl<b "]">, c = 1.0 : f64}} : ({F}) -> {F}'),
        ("a.b", f'%0 = "a.b"() {{c = dense<(1.0, 2.0)> : tensor<complex<f32>>}} : () -> {F}'),
        ("tfl.while", f'%0 = "tfl.while"(%x) ({{ ^bb0(%a: {F}): "tfl.yield"(%a) : ({F}) -> () }}) : ({F}) -> {F}'),
        ("tfl.add", f'%0 = tfl.add %x, %x {{activation = "NONE"}} : {F} loc("a")'),
        ("func.call", f"%0 = call @other(%x) : ({F}) -> {F}"),
        ("tensor.cast", f"%0 = tensor.cast %x\n    : {F}\n    to {F}  // spread over lines"),
        ("other.many", f"%0:999999999 = other.many %x : {F}"),
        (
            "linalg.generic",
            f"%0 = linalg.generic {{maps = [affine_map<(d0) -> (d0)>]}}\n ins(%x : {F}) {{\n ^bb0(%a: f32):\n"
            f"  linalg.yield %a : f32\n }} -> {F}",
        ),
    ],
    ids=lambda each: each[:14],
)  # fmt: skip
def test_another_dialect_is_unmappable_by_name_and_checking_goes_on(name, operation):
    report = check(function(f"{operation}\n%1 = tosa.abs %0 : ({F}) -> {F}\n%2 = tosa.clz %1 : ({F}) -> {F}"))
    assert (report.verdict, report.requires) == ("unmappable", None)
    assert [finding.rule for finding in report.findings] == ["mlir.other-dialect", "CLZ.types"]
    assert name in report.findings[0].message
    assert report.findings[0].location.line == 2


@pytest.mark.parametrize("name", ["apply_scale", "argmin", "fully_connected"])
def test_an_operator_that_the_specification_lacks_is_illegal(name):
    assert rules(function(f"%0 = tosa.{name} %x {{axis = 0 : i32}} : ({F}) -> {F}")) == ["graph.operator"]


@pytest.mark.parametrize(
    ("rule", "body"),
    [
        ("mlir.undefined-value", f"%0 = tosa.add %y, %y : ({F}, {F}) -> {F}"),
        ("mlir.undefined-value", f"%0 = tosa.abs %0 : ({F}) -> {F}"),
        ("mlir.undefined-value", f"%0 = tosa.abs %x#1 : ({F}) -> {F}"),
        ("mlir.duplicate-name", f"%x = tosa.abs %x : ({F}) -> {F}"),
        ("mlir.type-mismatch", f"%0 = tosa.abs %x : (tensor<3xf32>) -> {F}"),
        ("mlir.type-mismatch", f"%0 = tosa.const values(dense<1> : tensor<2xi32>) : () -> {F}"),
        ("mlir.type-mismatch", "%0 = tosa.const_shape values(dense<1> : tensor<2xindex>) : () -> !tosa.shape<3>"),
        ("mlir.type", f"%0 = tosa.cast %x : ({F}) -> tensor<2xf64>"),
        ("mlir.type", f"%0 = tosa.abs %x : ({F}) -> f32"),
        ("mlir.attribute", f"%0 = tosa.const {{value = dense<1.0> : {F}}} : () -> {F}"),
        ("mlir.attribute", f"%0 = tosa.reverse %x axis(true) : ({F}) -> {F}"),
        ("mlir.attribute", f"%0 = tosa.reverse %x axis(4294967296) : ({F}) -> {F}"),
        ("mlir.attribute", f"%0 = tosa.transpose %x perms(i32) : ({F}) -> {F}"),
        ("mlir.attribute", f"%0 = tosa.clamp %x min_val(0 : i8) max_val(1.0 : f32) : ({F}) -> {F}"),
        ("mlir.structure", f'%0 = "tosa.abs"(%x) ({{}}) : ({F}) -> {F}'),
        ("mlir.structure", "tosa.yield"),
        ("mlir.structure", "return\n^bb1:"),
    ],
)
def test_faults_of_the_text_are_reported_once(rule, body):
    report = check(function(body))
    assert (report.verdict, [finding.rule for finding in report.findings]) == ("violates", [rule])


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("mlir.type-mismatch", f"func.func @main(%x: {F}) -> tensor<3xf32> {{ return %x : {F} }}"),
        ("mlir.type", "func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> { return %x : tensor<2xf64> }"),
        ("mlir.type", "func.func @main(%x: f32) { return }"),
        ("mlir.structure", f"func.func @main(%x: {F}) {{ }}"),
        ("mlir.duplicate-name", function("") * 2),
    ],
)
def test_faults_of_a_function(rule, text):
    assert rules(text) == [rule]


@pytest.mark.parametrize(
    "operation",
    [
        f"%0 = tosa.reverse %x : ({F}) -> {F}",
        f"%0 = tosa.maximum %x, %x nan_mode<SOMETIMES> : ({F}, {F}) -> {F}",
        f"%0 = tosa.clamp %x min_val(0x7FC00000 : f32) max_val(1.0 : f32) : ({F}) -> {F}",
        "tosa.const : () -> ()",
        f"tosa.variable_write @undeclared, %x : {F}",
    ],
)
def test_the_specifications_rules_see_what_is_missing_or_wrong(operation):
    report = check(function(operation))
    assert report.verdict == "violates"
    assert not any(finding.rule.startswith("mlir.") for finding in report.findings)


def test_an_unknown_attribute_is_a_warning():
    report = check(function(f"%0 = tosa.abs %x {{saturate = true, other.note = 1}} : ({F}) -> {F}"))
    assert (report.verdict, [finding.rule for finding in report.findings]) == ("conforms", ["mlir.unknown-attribute"])


@pytest.mark.parametrize("outer", ["%x", "%k"])
def test_a_region_may_not_use_a_value_from_outside(outer):
    body = f"""%k = tosa.const values(dense<1.0> : {F}) : () -> {F}
      %0 = tosa.cond_if %c : {FLAG} -> {F} {{
        %1 = tosa.add {outer}, {outer} : ({F}, {F}) -> {F}
        tosa.yield %1 : {F}
      }} else {{
        tosa.yield {outer} : {F}
      }}"""
    findings = check(function(body, f"%x: {F}, %c: {FLAG}")).findings
    assert [(each.rule, each.location.line) for each in findings] == [("mlir.captured-value", line) for line in (4, 7)]


def test_a_value_is_not_visible_after_its_region():
    body = f"""tosa.cond_if %c {{ %1 = tosa.const values(dense<1.0> : {F}) : () -> {F} }} else {{ }}
      %2 = tosa.abs %1 : ({F}) -> {F}"""
    assert rules(function(body, f"%c: {FLAG}")) == ["mlir.undefined-value"]


def _rescale_from_unsigned(flag):
    return f"""%m = tosa.const values(dense<1073741824> : tensor<1xi32>) : () -> tensor<1xi32>
      %s = tosa.const values(dense<30> : tensor<1xi8>) : () -> tensor<1xi8>
      %z = tosa.const values(dense<128> : tensor<1xui8>) : () -> tensor<1xui8>
      %0 = tosa.rescale %x, %m, %s, %z, %s scale32(true) rounding_mode<SINGLE_ROUND> per_channel(false)
        input_unsigned({flag}) output_unsigned(false)
        : ({U}, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> tensor<2xi8>"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%0 = tosa.reverse %x axis(0) : ({U}) -> {U}", []),
        (_rescale_from_unsigned("true"), []),
        (_rescale_from_unsigned("false"), ["mlir.unsigned"]),
        (f"%0 = tosa.cast %x : ({U}) -> {F}", ["mlir.unsigned"]),
        (f"%0 = tosa.reduce_max %x axis(0) : ({U}) -> tensor<1xui8>", ["mlir.unsigned"]),
    ],
    ids=range(5),
)
def test_unsigned_tensors_pass_only_where_they_mean_the_same(body, expected):
    assert rules(function(body, f"%x: {U}")) == expected


def test_cast_states_its_sign_only_in_the_draft():
    text = function(f"%0 = tosa.cast %x input_unsigned(true) : ({U}) -> {F}", f"%x: {U}")
    assert (check(text, "TOSA-1.0+FP").verdict, check(text, "TOSA-1.1+INT+FP").verdict) == ("violates", "conforms")
    assert rules(text.replace("true", "false").replace("ui8", "i8"), "TOSA-1.0+FP") == []


def _shape(name, sizes):
    count = len(sizes)
    return f"%{name} = tosa.const_shape values(dense<{sizes}> : tensor<{count}xindex>) : () -> !tosa.shape<{count}>\n"


@pytest.mark.parametrize(
    ("source", "sizes", "result", "verdict"),
    [
        ("3x4", [-1, 2], "6x2", "conforms"),
        ("3x4", [-1, 2], "2x6", "violates"),
        ("3x4", [-1, 5], "2x5", "violates"),
        ("3x4", [-1, -1], "6x2", "violates"),
        ("3x4", [-2, 2], "6x2", "violates"),
        ("?x4", [-1, 2], "?x2", "undecided"),
        ("3x4", [-1, 2], "?x2", "undecided"),
        ("*", [-1, 2], "6x2", "undecided"),
    ],
)
def test_reshape_infers_one_size(source, sizes, result, verdict):
    reshape = f"%0 = tosa.reshape %x, %s : (tensor<{source}xf32>, !tosa.shape<2>) -> tensor<{result}xf32>"
    report = check(function(_shape("s", sizes) + reshape, f"%x: tensor<{source}xf32>"))
    assert report.verdict == verdict
    assert verdict != "conforms" or [finding.rule for finding in report.findings] == ["mlir.inferred-dimension"]
    assert ("mlir.unknown-size" in [finding.rule for finding in report.findings]) == (source != "3x4")


@pytest.mark.parametrize(("size", "verdict"), [("?", "undecided"), ("3", "violates")])
def test_slice_takes_minus_one_only_for_an_unknown_size(size, verdict):
    type = f"tensor<{size}x4xf32>"
    cut = f"%0 = tosa.slice %x, %a, %n : ({type}, !tosa.shape<2>, !tosa.shape<2>) -> tensor<{size}x2xf32>"
    assert check(function(_shape("a", [0, 0]) + _shape("n", [-1, 2]) + cut, f"%x: {type}")).verdict == verdict
