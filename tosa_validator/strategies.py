"""Hypothesis strategies for TOSA graphs whose verdict is known, to test a compiler, a driver or a validator.

>>> @given(legal_graphs("TOSA-1.0+INT+8k"))
... def test_compiles(case):
...     my_compiler.compile(case.to_bytes())
"""

from collections.abc import Callable
from random import Random

import tosa_rules
from tosa_rules import Target
from tosa_rules.tables import OperatorTable
from tosa_validator.core.errors import UsageError, require_type
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import device_named
from tosa_validator.suite.case import Case
from tosa_validator.suite.for_device import case_for
from tosa_validator.suite.generator import tables_named
from tosa_validator.suite.single import illegal_case, legal_case
from tosa_validator.suite.structure import graph_boundaries

try:
    from hypothesis import strategies as st
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "tosa_validator.strategies needs hypothesis: pip install hypothesis", name=error.name
    ) from error

__all__ = ["Case", "illegal_graphs", "legal_graphs", "targets"]

# How many random nodes are offered to a device before it is taken to have none of the kind.
_TRIES = 60
_SEEDS = st.integers(0, (1 << 64) - 1)


def targets(version: str | None = None) -> st.SearchStrategy[str]:
    """Any target of a version (`1.0`), or of any version, in its canonical spelling."""
    if version not in (None, *tosa_rules.VERSIONS):
        raise UsageError(f"{version!r} is not a version; they are {', '.join(tosa_rules.VERSIONS)}")
    return st.sampled_from([version] if version else tosa_rules.VERSIONS).flatmap(_targets_of)


@st.composite
def _targets_of(draw: st.DrawFn, version: str) -> str:
    tables = tosa_rules.specification(version)
    profiles = draw(st.sets(st.sampled_from(tables.profiles), min_size=1))
    possible = [name for name, extended in tables.extensions.items() if profiles.intersection(extended)]
    # One draw for all, which is much quicker than one each.
    coins = draw(st.binary(min_size=len(possible), max_size=len(possible)))
    extensions = [name for name, coin in zip(possible, coins, strict=True) if coin % 2]
    return str(Target(version, [*profiles, *extensions], draw(st.sampled_from(list(tables.levels)))))


def legal_graphs(target: str, operator: str | None = None) -> st.SearchStrategy[Case]:
    """Graphs of one operator that conform to the target, over all of its type rows."""
    device = device_named(target)
    parsed = device.target
    tables = [table for table in _tables(parsed, operator) if any(parsed.meets(row.needs) for row in table.rows)]
    if not tables:
        raise UsageError(f"{parsed} has no type row of {operator}")
    tables = [table for table in tables if not device.limits_of(table.name) or _on_device(table, device, Random(0))]
    if not tables:
        raise UsageError(f"no graph of {operator} alone was found that {device} takes")
    return _cases(tables, lambda table, random: _on_device(table, device, random))


def _on_device(table: OperatorTable, device: Device, random: Random, rule: str | None = None) -> Case | None:
    """A case that is legal in TOSA, and that the device takes or else refuses for the `rule`."""
    for _ in range(_TRIES):
        case = legal_case(table, device.target, random)
        if case is None or (case := case_for(case, device.breaches, device.spelling, rule)):
            return case
    return None


def illegal_graphs(target: str, rule: str | None = None) -> st.SearchStrategy[Case]:
    """Graphs that break one rule at the target: the one with this id, or else any rule of any operator."""
    device = device_named(target)
    parsed = device.target
    require_type(rule, str | None, "a rule is named by its id")
    if limit := next((each for each in device.limits if each.rule.id == rule and each.operator), None):
        tables = _tables(parsed, limit.operator)
        if _on_device(tables[0], device, Random(0), rule) is None:
            raise UsageError(f"no graph of one operator was found that breaks {rule}")
        return _cases(tables, lambda table, random: _on_device(table, device, random, rule))
    if rule is not None and rule.startswith("graph."):
        return _breaking_graph_rule(parsed, rule)
    tables = _tables(parsed, None if rule is None else rule.partition(".")[0])
    if rule is not None and illegal_case(tables[0], parsed, Random(0), rule) is None:
        raise _unbreakable(parsed, rule)
    return _cases(tables, lambda table, random: illegal_case(table, parsed, random, rule))


def _cases(
    tables: list[OperatorTable], make: Callable[[OperatorTable, Random], Case | None]
) -> st.SearchStrategy[Case]:
    # Hypothesis prints the result of `builds` or `map` as the call that made it, and that of `composite` as it is.
    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        return make(draw(st.sampled_from(tables)), Random(draw(_SEEDS))) or draw(st.nothing())

    return cases()


def _breaking_graph_rule(target: Target, rule: str) -> st.SearchStrategy[Case]:
    def cases() -> list[Case]:
        breaking = (each.outside for each in graph_boundaries(target) if each.rule == rule)
        return [each.as_case(target, rule) for each in breaking if each.file()]

    if not cases():
        raise _unbreakable(target, rule)
    # A graph of its own each time, since a test may change it.
    return _cases(_tables(target, "IDENTITY"), lambda table, random: cases()[0])


def _unbreakable(target: Target, rule: str) -> UsageError:
    return UsageError(f"no .tosa file violates {target} by breaking {rule!r}; `tosa-validate explain` lists the rules")


def _tables(target: Target, name: str | None) -> list[OperatorTable]:
    return tables_named(target.version, () if name is None else [name])
