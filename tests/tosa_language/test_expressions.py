"""The constraint language's compiler."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codegen.importing.importer import import_xml
from codegen.project import Project
from tests.codegen.small_spec import ROOT, XML
from tosa_language.errors import SpecError
from tosa_language.expressions import RESERVED, Compiler
from tosa_language.scope import Scope

SPEC = import_xml(XML.encode())
SCOPE = Scope(SPEC.operators[0], Project(ROOT).supplement.vocabulary(SPEC), RESERVED)


def failure(text):
    return Compiler(SCOPE).certainly(text, False)


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ("0 <= gap < W", "gap < 0 or gap >= W"),
        ("not (N == 1 and W != 2)", "N == 1 and W != 2"),
        ("N == 1 or power_of_two(W)", "N != 1 and power_of_two(W) is False"),
        ("in_t in ['i8', 'i16']", "in_t not in ('i8', 'i16')"),
        ("gap in [1, 2]", "among(gap, (1, 2)) is False"),
        ("input != output", "same(call.values('input'), call.values('output'))"),
        ("shape_of(input) == [N, W]", "differ(call.shapes['input'], (N, W))"),
        ("all(x > gap for x in input)", "any((x <= gap for x in call.values('input')))"),
    ],
)
def test_a_failure_is_stated_without_negating_anything_that_could_be_unknown(holds, fails):
    assert failure(holds) == fails


@pytest.mark.parametrize(
    "text",
    ["open('x')", "gap.real > 1", "gap is 1", "gap + 1", "gap > 1.5", "H > 1", "input < output", "input + 1 > 0",
     "gap in 1", "(lambda: 1)() > 0", "fits(gap)", "all(gap > 0 for gap in input)", "-" * 900 + "1 > 0", "\0"],
)  # fmt: skip
def test_what_is_not_in_the_language_is_refused(text):
    with pytest.raises(SpecError):
        failure(text)


ATOMS = st.sampled_from(["N", "gap", "in_t", "input", "x", "1", "True", "'i8'", "[]", "()", "*N", "1.5", "N.a"])
FORMS = ["{} + {}", "{} < {}", "{} == {}", "{} in {}", "{} and not {}", "{}[{}]", "[{}, {}]", "fits({}, {})"]
FORMS += ["rank({}) > least({})", "all({} for x in {})", "[{} for x in {}]", "sum({} for x in {})", "({}) / ({})"]
EXPRESSIONS = st.recursive(
    ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=6
)


@given(EXPRESSIONS | st.text(max_size=20))
def test_any_text_compiles_to_known_names_or_is_refused(text):
    try:
        code = [failure(text), Compiler(SCOPE).message(text)]
    except SpecError:
        return
    names = {node.id for each in code for node in ast.walk(ast.parse(each)) if isinstance(node, ast.Name)}
    assert names <= RESERVED | {"N", "W", "gap", "in_t", "x"}
