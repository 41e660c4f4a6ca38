"""Spellings that MLIR takes, and mistakes that it refuses."""

import pytest

from tests.formats.mlir.texts import F, check, constant, function, read, rules

I8 = "tensor<2xi8>"


def reduce_max(attributes):
    return function(f'%0 = "tosa.reduce_max"(%x) {{{attributes}}} : ({F}) -> tensor<1xf32>')


def pool(kernel="i64", acc="f32"):
    image, zero = "tensor<1x2x2x1xf32>", "tensor<1xf32>"
    return function(
        f'%z = "tosa.const"() <{{values = dense<0.0> : {zero}}}> : () -> {zero}\n'
        f'%0 = "tosa.avg_pool2d"(%x, %z, %z) {{kernel = array<{kernel}: 1, 1>, stride = array<i64: 1, 1>, '
        f"pad = array<i64: 0, 0, 0, 0>, acc_type = {acc}}} : ({image}, {zero}, {zero}) -> {image}",
        f"%x: {image}",
    )


def clamp(type):
    return function(f"%0 = tosa.clamp %x {{min_val = 0 : {type}, max_val = 5 : {type}}} : ({I8}) -> {I8}", f"%x: {I8}")


def module(body):
    return f"module {{\n{body}\n}}\n"


DECLARE = f"tosa.variable @v = dense<1> : {I8}\n"
READ = function(f"%0 = tosa.variable_read @v : {I8}")


@pytest.mark.parametrize(
    "enum",
    ["#tosa.nan_mode<IGNORE> : i32", "#tosa<nan_mode<IGNORE>>", "#tosa<nan_mode <IGNORE>> : i32"],
)
def test_spellings_of_an_enum(enum):
    text = reduce_max(f"nan_mode = {enum}, axis = 0 : i32")
    assert read(text).entries[0].nodes[0].attributes["nan_mode"] == "IGNORE"


def test_a_type_in_the_opaque_spelling():
    assert check(constant("dense<1>", "tensor<2x!tosa<mxint8>>"), "TOSA-1.1+FP+mxfp").conforms


@pytest.mark.parametrize(("value", "values"), [("dense<[- 1, 2]>", [-1, 2]), ("dense<-\n3>", [-3, -3])])
def test_a_minus_may_stand_apart(value, values):
    assert list(read(constant(value, I8)).entries[0].nodes[0].outputs[0].data.values()) == values
    assert read(reduce_max("axis = - 1 : i32")).entries[0].nodes[0].attributes["axis"] == -1


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (reduce_max("axis = 0 : i32"), reduce_max("axis = 0 : ui16")),
        (reduce_max("axis = 0 : i32"), reduce_max("axis = 0 : si32")),
        (reduce_max("axis = 0 : i32"), reduce_max("axis = 0 : i32, nan_mode = #tosa.resize_mode<IGNORE>")),
        (pool(), pool(kernel="i16")),
        (pool(), pool(acc="ui32")),
        (clamp("i8"), clamp("ui8")),
    ],
    ids=["narrow", "signed", "another enum", "array", "accumulator", "bound"],
)
def test_an_attribute_has_its_own_type(right, wrong):
    assert (rules(right), rules(wrong)) == ([], ["mlir.attribute"])


@pytest.mark.parametrize("element", ["ui8", "!quant.uniform<i8:f32, 0.5>"])
def test_a_value_is_used_at_the_type_that_it_has(element):
    other = f"tensor<2x{element}>"
    used = function(f"%0 = tosa.identity %x : ({other}) -> {other}", f"%x: {I8}")
    returned = f"func.func @f(%x: {I8}) -> {other} {{\nreturn %x : {I8}\n}}"
    variable = module(DECLARE + READ.replace(I8, other))
    assert [rules(text) for text in (used, returned, variable)] == [["mlir.type-mismatch"]] * 3


@pytest.mark.parametrize(
    "text",
    [
        module(DECLARE) + module(READ),
        module(READ) + module(DECLARE),
        module(DECLARE + module(READ)),
        module(DECLARE) + READ,
    ],
    ids=["earlier", "later", "outer", "top level"],
)
def test_a_variable_of_another_module_is_not_declared(text):
    assert rules(text) == ["graph.variable-undeclared"]


def test_two_modules_may_each_have_a_variable_of_one_name():
    assert check(module(DECLARE + READ) * 2).conforms


def test_the_warnings_that_tosa_translate_prints_are_passed_over():
    assert check(reduce_max("axis = 0 : i32") + "WARNING: TOSA file created with version of SerLib\n").conforms


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_comment_hides_nothing_after_its_line(ending):
    wrong = f"%0 = tosa.abs %x : ({F}) -> tensor<5x5xf32>"
    expected = rules(function(wrong))
    assert expected
    assert rules(f"// first{ending}" + function(f"// second{ending}{wrong}")) == expected
