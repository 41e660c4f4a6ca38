"""Aliases, and element types that store the same bits: we take a text if and only if tosa-opt parses it."""

from itertools import product

import pytest

from tests.formats.mlir.texts import FLAG, F, check, function
from tests.oracles import run_arm_tool
from tosa_validator import UnreadableError

UNARY = f"!f = ({F}) -> {F}\n"
YIELDING = f"{{\n^bb0(%a: {F}):\ntosa.yield %a : {F}\n}}"
ALIASED = {
    "custom": UNARY + function("%0 = tosa.abs %x : !f"),
    "generic": UNARY + function('%0 = "tosa.abs"(%x) : !f\n%1 = "tosa.abs"(%0) : !f'),
    "of an alias": f"!t = {F}\n!g = (!t) -> (!t)\n!f = !g\n" + function("%0 = tosa.abs %x : !f"),
    "function": UNARY + f'"func.func"() <{{function_type = !f, sym_name = "main"}}> ({{\n^bb0(%x: {F}):\n'
    f'"func.return"(%x) : ({F}) -> ()\n}}) : () -> ()',
    "branch": UNARY
    + function(f"%0 = tosa.cond_if %c (%a = %x) : {FLAG} !f {YIELDING} else {YIELDING}", f"%c: {FLAG}, %x: {F}"),
    "loop": f"!f = ({FLAG}) -> {FLAG}\n"
    + function(
        f"%0 = tosa.while_loop (%a = %c) : !f {{\ntosa.yield %a : {FLAG}\n}} "
        f"do {{\n^bb0(%a: {FLAG}):\ntosa.yield %a : {FLAG}\n}}",
        f"%c: {FLAG}",
    ),
    "properties": UNARY + "#p = {axis = 0 : i32}\n" + function('%0 = "tosa.reverse"(%x) <#p> : !f'),
    "undefined": function("%0 = tosa.abs %x : !f"),
    "no function": f"!f = {F}\n" + function("%0 = tosa.abs %x : !f"),
    "too few operands": UNARY + function("%0 = tosa.add %x, %x : !f"),
    "another type": UNARY + function("%0 = tosa.abs %x : !f", "%x: tensor<3xf32>"),
}
# `A`, `B` and `C` stand for element types.
MIXED = {
    "bitwise": function(
        "%0 = tosa.bitwise_and %x, %y : (tensor<2xA>, tensor<2xB>) -> tensor<2xC>", "%x: tensor<2xA>, %y: tensor<2xB>"
    ),
    "equal": function(
        "%0 = tosa.equal %x, %y : (tensor<2xA>, tensor<2xB>) -> tensor<2xi1>", "%x: tensor<2xA>, %y: tensor<2xB>"
    ),
    "concat": function(
        '%0 = "tosa.concat"(%x, %y) {axis = 0 : i32} : (tensor<2xA>, tensor<2xB>) -> tensor<4xC>',
        "%x: tensor<2xA>, %y: tensor<2xB>",
    ),
    "identity": function("%0 = tosa.identity %x : (tensor<2xA>) -> tensor<2xB>", "%x: tensor<2xA>"),
    "gather": function(
        "%0 = tosa.gather %x, %i : (tensor<1x2x2xA>, tensor<1x2xB>) -> tensor<1x2x2xC>",
        "%x: tensor<1x2x2xA>, %i: tensor<1x2xB>",
    ),
    "branch": function(
        f"%0 = tosa.cond_if %c (%a = %x) : {FLAG} (tensor<2xA>) -> tensor<2xC> {{\n^bb0(%a: tensor<2xB>):\n"
        "tosa.yield %a : tensor<2xB>\n} else {\n^bb0(%a: tensor<2xA>):\ntosa.yield %a : tensor<2xA>\n}",
        f"%c: {FLAG}, %x: tensor<2xA>",
    ),
    "loop": function(
        f"%0:2 = tosa.while_loop (%f = %c, %a = %x) : ({FLAG}, tensor<2xA>) -> ({FLAG}, tensor<2xC>) {{\n"
        f"tosa.yield %f : {FLAG}\n}} do {{\n^bb0(%f: {FLAG}, %a: tensor<2xB>):\n"
        f"tosa.yield %f, %a : {FLAG}, tensor<2xB>\n}}",
        f"%c: {FLAG}, %x: tensor<2xA>",
    ),
}


def conforms(text):
    try:
        return check(text).conforms
    except UnreadableError:
        return False


def parsed_by_tosa_opt(texts):
    # It knows quantized types only once something has loaded the TOSA dialect.
    marked = [
        "#first = #tosa.nan_mode<IGNORE>\n" + text.replace("main", f"case_{number}_")
        for number, text in enumerate(texts)
    ]
    printed = run_arm_tool("tosa-opt", "--split-input-file", stdin="\n// -----\n".join(marked).encode()).stdout
    return [f"case_{number}_".encode() in printed for number in range(len(texts))]


def test_aliases():
    expected = dict(zip(ALIASED, parsed_by_tosa_opt(list(ALIASED.values())), strict=True))
    assert {name: conforms(text) for name, text in ALIASED.items()} == expected
    assert sum(expected.values()) == 7


def test_a_long_function_type_cannot_be_used_without_end():
    alias = f"!f = () -> ({', '.join(['tensor<i8>'] * 5000)})\n"
    with pytest.raises(UnreadableError, match="function types spelt out"):
        check(alias + function('"other.op"() : !f\n' * 5000))


@pytest.mark.parametrize("name", MIXED)
def test_element_types_that_store_the_same_bits(name):
    elements = product(["i32", "ui32", "si32", "!quant.uniform<i32:f32, 0.5>"], repeat=3)
    texts = sorted({MIXED[name].replace("A", a).replace("B", b).replace("C", c) for a, b, c in elements})
    expected = parsed_by_tosa_opt(texts)
    assert [text for text, is_parsed in zip(texts, expected, strict=True) if conforms(text) != is_parsed] == []
    assert set(expected) == {True, False}
