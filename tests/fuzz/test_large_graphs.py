"""Graph files below 1 MiB that ask for much work. Most give one large thing very many uses."""

import pytest

from tests.capped import capped_verdict
from tests.formats.tosa.files import block, file_of, operator, shape, tensor
from tosa_validator import validate
from tosa_validator.core import limits

LONG_NAME = "n" * 300_000
FLAG = "tensor<i1>"


def text(lines, arguments="", aliases=""):
    return "\n".join([aliases, f"func.func @f({arguments}) {{", *lines, "return }"]).encode()


def constant(name, value, type):
    return f'{name} = "tosa.const"() <{{values = {value}}}> : () -> {type}'


def doubling_aliases():
    aliases = "#a0 = [1, 1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(200))
    return text(["%0 = tosa.transpose %x {perms = #a200} : (!t) -> !t"], "%x: !t", aliases + "!t = tensor<2xf32>")


def scattered_splats():
    aliases = "!d = tensor<4194304x1x1xi8>\n!i = tensor<4194304x1xi32>"
    scatter = "tosa.scatter %x, %c{}, %x : (!d, !i, !d) -> !d"
    lines = [f"{constant(f'%c{n}', 'dense<0> : !i', '!i')}\n{scatter.format(n)}" for n in range(2000)]
    return text(lines, "%x: !d", aliases)


def long_name_of_many_results():
    return text([f'%{LONG_NAME}:100000 = "a.b"() : () -> ({",".join(["i1"] * 100_000)})'])


def long_name_with_many_faults():
    attributes = ",".join(f"a{n}" for n in range(10_000))
    return text([f"%{LONG_NAME} = tosa.logical_not %x {{{attributes}}} : ({FLAG}) -> {FLAG}"], f"%x: {FLAG}")


def long_operation_with_many_faults():
    uses = ",".join(f"%{n}" for n in range(10_000))
    return text([f'"a.{LONG_NAME}"({uses}) : ({",".join(["i1"] * 10_000)}) -> ()'])


def many_dimensions():
    aliases = f"!t = tensor<{'9000000000000000000x' * 64}i8>"
    count = 110_000
    line = f"tosa.concat {','.join(['%x'] * count)} {{axis = 0 : i32}} : ({','.join(['!t'] * count)}) -> !t"
    return text([line], "%x: !t", aliases)


def long_region_name():
    return file_of(block(LONG_NAME, [], [tensor("x")], ["x"], ["x"] * 150_000))


def long_input_name():
    return file_of(block("main", [], [tensor(LONG_NAME)], [LONG_NAME] * 10_000, []))


def long_result_name():
    concat = operator("CONCAT", ["x"] * 10_000, [LONG_NAME], axis=0)
    return file_of(block("main", [concat], [tensor("x", (0,)), tensor(LONG_NAME)], ["x"], []))


def long_variable_name():
    variable = tensor("v", variable=True, variable_name=LONG_NAME)
    return file_of(block("main", [], [variable], [], ["v"] * 10_000))


def long_custom_name():
    custom = operator("CUSTOM", [], [], name=LONG_NAME, domain="d", attributes=b"a")
    return file_of(block("main", [custom] * 10_000))


def long_shape_given_often():
    given = operator("CONST_SHAPE", [], ["s"])
    return file_of(block("main", [given] * 25_000, shapes=[shape("s", 80_000, bytes(640_000))]))


def wide_shared_region():
    branch = block("branch", [], [tensor("x")], ["x"], ["x"] * 100_000)
    tensors = [tensor(f"y{n}", (n + 1,)) for n in range(3000)]
    ifs = [operator("COND_IF", ["c"], [f"y{n}"], then="branch", otherwise="branch") for n in range(3000)]
    return file_of(block("main", ifs, [tensor("c", (), "BOOL"), *tensors], ["c"], []), branch)


def shared_operands():
    concat = operator("CONCAT", ["x"] * 200_000, ["y"], axis=0)
    tensors = [tensor("x", (1,) * 64), tensor("y", (1,) * 64)]
    return file_of(block("main", [concat] * 9, tensors, ["x"], []))


def long_constant_added_often():
    aliases = f'!t = tensor<50000xi32>\n#c = dense<"0x{"01000000" * 50_000}"> : !t'
    lines = [f"{constant(f'%c{n}', '#c', '!t')}\ntosa.add %c{n}, %c{n} : (!t, !t) -> !t" for n in range(4000)]
    return text(lines, aliases=aliases)


VERDICTS = {
    doubling_aliases: "violates",
    scattered_splats: "conforms",
    long_constant_added_often: "undecided",
    long_name_of_many_results: "unmappable",
    long_name_with_many_faults: "conforms",
    long_operation_with_many_faults: "unmappable",
    many_dimensions: "error",
    long_region_name: "conforms",
    long_input_name: "violates",
    long_result_name: "violates",
    long_variable_name: "violates",
    long_custom_name: "conforms",
    long_shape_given_often: "violates",
    wide_shared_region: "violates",
    shared_operands: "error",
}


@pytest.mark.parametrize("build", VERDICTS)
def test_a_small_file_gets_a_verdict_within_the_caps(tmp_path, build):
    assert capped_verdict(build(), tmp_path) == VERDICTS[build]


def test_long_names_that_differ_only_at_the_end_stay_apart():
    x, y = LONG_NAME + "x", LONG_NAME + "y"
    report = validate(file_of(block("main", [operator("ABS", [x], [y])], [tensor(x), tensor(y)], [x], [y])))
    assert report.conforms
    assert len(report.operators[0].location.tensor) == limits.MAX_NAME_LENGTH
