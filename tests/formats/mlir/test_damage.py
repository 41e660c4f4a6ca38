"""Bad text gets a position, and a small file cannot ask for much work."""

import random
import re

import pytest

from tests.checking import checked
from tests.formats.mlir.texts import FLAG, FORMS, F, check, function, read, written
from tosa_validator import validate
from tosa_validator.core import limits
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.mlir import operation_parser, reader

POSITION = re.compile(r"line \d+, column \d+: ")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"%0 = tosa.abs %x ({F}) -> {F}", "line 2, column 18: expected `:`, but found '('"),
        (f"%0 tosa.abs %x : ({F}) -> {F}", "line 2, column 4: expected `=`, but found 'tosa.abs'"),
        (f"%0 = tosa.abs %x : ({F}) -> tensor<2xfp32>", "line 2, column 48: expected a type, but found 'fp32'"),
        (f"%0 = tosa.abs %x, %x : ({F}) -> {F}", "line 2, column 6: 2 operands, but types for 1"),
        (f"%0:2 = tosa.abs %x : ({F}) -> {F}", "line 2, column 8: 2 results, but types for 1"),
        (f"%0 = abs %x : ({F}) -> {F}", "line 2, column 6: expected an operation with its dialect"),
        (f"%0 = tosa.abs %x : (!t) -> {F}", "line 2, column 21: the type alias !t is not defined"),
        (f"%0 = tosa.abs %x {{a = #b}} : ({F}) -> {F}", "line 2, column 23: the alias #b is not defined"),
        (f"%0 = tosa.abs %x {{a, a}} : ({F}) -> {F}", "line 2, column 22: the attribute 'a' is given twice"),
        (f'%0 = tosa.abs %x {{a = "\\q"}} : ({F}) -> {F}', "line 2, column 24: unknown escape"),
        ('%0 = "tosa.abs(%x)', "line 2, column 6: expected a string that ends on its line"),
        (f"%0 = tosa.abs %x : ({F}) -> {F} loc(a]", "line 2, column 58: expected `)`, but found ']'"),
        ("\x1b[0m", "line 2, column 1: expected an operation, but found '\\x1b'"),
    ],
)
def test_a_syntax_error_gives_its_position(body, message):
    with pytest.raises(UnreadableError) as error:
        read(function(body))
    assert str(error.value).startswith(message)


def test_a_file_with_no_graph_does_not_conform():
    with pytest.raises(UnreadableError, match="no function that has a body"):
        check("module {\n}\n")


def test_bytecode_gets_the_command_that_turns_it_into_text():
    with pytest.raises(UnreadableError, match=r"bytecode.*tosa-opt"):
        validate(b"ML\xefR\x0dMLIR22.0.0git\x00" + bytes(40))


@pytest.mark.parametrize("form", FORMS)
def test_a_module_that_is_cut_short_is_an_error(form):
    text = FORMS[form]
    for end in range(0, text.rindex("\n}") + 1, 7):
        with pytest.raises(UnreadableError, match=POSITION):
            read(text[:end])


def _nested(depth):
    opening = "".join(
        f"tosa.cond_if %c{level} (%a = %c{level}) : {FLAG} ({FLAG}) -> () {{ ^bb0(%c{level + 1}: {FLAG}):\n"
        for level in range(depth)
    )
    return function(opening + f"}} else {{ ^bb0(%e: {FLAG}): }}\n" * depth, f"%c0: {FLAG}")


def test_deep_regions_meet_the_rule_before_the_limit():
    assert check(_nested(250)).verdict == "conforms"
    assert validate(written(read(_nested(250)))).verdict == "conforms"
    assert check(_nested(limits.MAX_NESTING)).verdict == "violates"


@pytest.mark.parametrize(
    "text",
    [
        f"module {{ {_nested(limits.MAX_NESTING + 1)} }}",
        "module {" * 100_000,
        '"a.b"() ({' * 100_000,
        "#a = " + "[" * 100_000,
        "#a = " + "{b = " * 100_000,
        f"!t = tensor<{'1x' * 100_000}f32>",
        "!t = !tosa.shape<999999999>",
    ],
    ids=range(7),
)
def test_nesting_and_rank_are_limited(text):
    with pytest.raises(UnreadableError, match="past a limit"):
        read(text)


@pytest.mark.parametrize("opening", ["#a = loc(", "#a = dense<[", "!t = tuple<", "!t = tensor<", "!t = (", "a.b ("])
def test_other_brackets_nest_without_recursion(opening):
    with pytest.raises(UnreadableError, match=POSITION):
        read(opening + opening.rpartition(" ")[2] * 50_000)


def test_size_and_operations_are_limited(monkeypatch):
    text = function(f"tosa.abs %x : ({F}) -> {F}\n" * 10)
    monkeypatch.setattr(operation_parser, "MAX_OPERATORS", 10)
    with pytest.raises(UnreadableError, match="past a limit: more than 10 operations"):
        read(text)
    monkeypatch.setattr(reader, "MAX_MLIR_BYTES", 100)
    with pytest.raises(UnreadableError, match="past a limit: more than 100 bytes"):
        read(text)


def test_aliases_are_not_expanded():
    doubling = "#a0 = [1]\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(200))
    report = check(doubling + function(f"%0 = tosa.transpose %x perms(#a200) : ({F}) -> {F}"))
    assert [finding.rule for finding in report.findings] == ["mlir.attribute"]


def test_a_huge_shape_costs_nothing():
    type = f"tensor<{'9223372036854775807x' * limits.MAX_RANK}i8>"
    assert check(function(f"%0 = tosa.const values(dense<1> : {type}) : () -> {type}")).verdict == "violates"
    for values in ("[1]", '"0x0102"'):
        with pytest.raises(UnreadableError, match="calls for"):
            read(function(f"%0 = tosa.const values(dense<{values}> : {type}) : () -> {type}"))


def mutate(text, rng):
    """Half of the changes put a token in place of one of its own kind, so that many results still parse."""
    tokens = re.findall(rb'"[^"\n]*"|tensor<[^<>]*>|[%#!@^]?[\w.]+|\s+|.', text)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        alike = [token for token in tokens if token[:1] == tokens[at][:1] or (token + tokens[at]).isdigit()]
        other = [b"", rng.choice(tokens), rng.randbytes(1), b"-1", b"9" * 30, tokens[at] * 2]
        tokens[at] = rng.choice(alike if rng.random() < 0.5 else other)
    return b"".join(tokens)


@pytest.mark.parametrize("form", FORMS)
def test_mutants_get_a_position_or_findings(form):
    rng = random.Random(form)
    outcomes = set()
    for _ in range(500):
        try:
            graph = read(mutate(FORMS[form].encode(), rng))
        except UnreadableError as error:
            assert POSITION.match(str(error)) and str(error).isprintable()
            outcomes.add("error")
        else:
            outcomes.add("findings" if checked(graph).findings else "clean")
    assert outcomes == {"error", "findings", "clean"}
