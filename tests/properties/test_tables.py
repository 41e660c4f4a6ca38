"""The tables agree with themselves, and the versions with each other."""

import re
from itertools import pairwise

import pytest

import tosa_rules
from tests.properties.judging import all_features, is_whole
from tosa_rules import Target
from tosa_rules.tables import NO_TYPE
from tosa_validator.core.rules import operator_rules
from tosa_validator.graph.packing import BITS
from tosa_validator.suite.generator import tables_of

versions = pytest.mark.parametrize("version", tosa_rules.VERSIONS)


@versions
def test_each_type_variable_is_bound(version):
    enums = tosa_rules.specification(version).enums
    for table in tables_of(version):
        for argument in table.arguments:
            for name in filter(None, (argument.type, argument.column, argument.scale_type)):
                # A constraint of its own may bind one, as for RESCALE's multiplier.
                is_constrained = f"{table.name}.{argument.rule('type')}" in operator_rules(table)
                known = (*table.columns, *BITS, *enums, "tensor_size")
                assert name in known or is_constrained, f"{table.name}: {name} of {argument.name}"


@versions
def test_each_row_has_a_type_or_a_number_for_each_column(version):
    for table in tables_of(version):
        assert table.rows
        for row in table.rows:
            assert len(row.types) == len(table.columns)
            assert all(cell in (*BITS, NO_TYPE, "tensor_size") or cell.isdecimal() for cell in row.types), table


@versions
def test_each_row_and_enum_value_is_reachable_under_some_target(version):
    tables = tosa_rules.specification(version)
    members = [member for enum in tables.enums.values() for member in enum.values() if member.needs]
    for needy in (*(row for table in tables_of(version) for row in table.rows), *members):
        assert needy.needs
        for together in needy.needs:
            assert together and together <= all_features(version)
            assert is_whole(Target(version, together.union(tables.profiles)))


@versions
def test_each_extension_has_a_profile(version):
    tables = tosa_rules.specification(version)
    for extension, profiles in tables.extensions.items():
        assert profiles and set(profiles) <= set(tables.profiles), extension


@versions
def test_each_limit_names_a_real_argument_and_a_limit_of_every_level(version):
    levels = tosa_rules.specification(version).levels
    for table in tables_of(version):
        names = {name for each in table.arguments for name in (each.name, *each.elements, *_words(each.shape))}
        for limit in table.limits:
            assert limit.argument in {argument.name for argument in table.arguments}
            assert _words(limit.value) - {"length"} <= names, f"{table.name}: {limit.value}"
            assert all(levels["none"][limit.limit] >= level[limit.limit] >= 1 for level in levels.values())


def _words(expression):
    return set(re.findall(r"[A-Za-z_]\w*", expression))


def _signatures(table, rows):
    """By argument rather than by column, since a later version may split a column."""
    signatures = {}
    for row in rows:
        types = dict(zip(table.columns, row.types, strict=True))
        typed = ((each.name, types.get(each.column or each.type)) for each in table.arguments)
        signatures.setdefault(frozenset((name, dtype) for name, dtype in typed if dtype), []).extend(row.needs)
    return signatures


@pytest.mark.parametrize(("old", "new"), list(pairwise(tosa_rules.VERSIONS)))
def test_each_row_survives_in_the_next_version_and_needs_no_more(old, new):
    for table in tables_of(old):
        later = tosa_rules.operator(new, table.name)
        before = _signatures(table, table.rows)
        after = _signatures(later, [row for row in later.rows if row.since <= old])
        assert before.keys() == after.keys(), table.name
        for signature, needs in before.items():
            for together in needs:
                assert any(each <= together for each in after[signature]), f"{table.name}: {dict(signature)}"
