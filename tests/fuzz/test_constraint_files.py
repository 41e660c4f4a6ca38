"""Constraint files that once raised something other than SpecError, or compiled to code that could not run."""

import pytest

from tests.tosa_language.test_expressions import SCOPE
from tosa_language.constraints import load_constraints
from tosa_language.errors import SpecError
from tosa_language.expressions import Compiler

RULE = "[ABS.rule]\nholds = '1 == 1'\nmeaning = 'm'\nmessage = 'm'\nhint = 'h'\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("families = 1", "a list of operators"),
        ("families.pools = 1", "a list of operators"),
        ("families.pools = [[1]]", "a list of operators"),
        (RULE + "each = [{only = 1}]", "`only` is a list"),
        (RULE + "each = [{only = [[1]]}]", "`only` is a list"),
        pytest.param(RULE + f"since = '{'1' * 5000}.0'", "`since` is a version", id="long version"),
        pytest.param("a = " + "[" * 100_000, "nested too deeply", id="deep array"),
        pytest.param("a = " + "1" * 5000, "digits", id="long number"),
    ],
)
def test_a_malformed_file_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "faulty.toml").write_text(text)
    with pytest.raises(SpecError, match=f"faulty.toml.*{cause}"):
        load_constraints(tmp_path)


def test_a_message_with_a_null_is_refused():
    with pytest.raises(SpecError, match="cannot be printed"):
        Compiler(SCOPE).message("a\0b")


@pytest.mark.parametrize("loop", ["all(x > 0 for x in input)", "size([x for x in input]) > 0"])
def test_the_name_of_a_loop_ends_with_it(loop):
    with pytest.raises(SpecError, match="nothing named x"):
        Compiler(SCOPE).certainly(f"{loop} and x > 0", False)


def test_lists_of_lists_cannot_double_the_code_without_end():
    nested = "[x for x in " * 17 + "input" + "]" * 17
    with pytest.raises(SpecError, match="nested too deeply"):
        Compiler(SCOPE).certainly(f"size({nested}) > 0", False)
