"""The built-in devices say what Vela does."""

from random import Random

import pytest

from tests.devices.boundaries import BOUNDARIES
from tests.devices.graphs import file_of, graph
from tests.devices.vela import compiled
from tosa_rules import PRESETS, parse_target
from tosa_validator import validate
from tosa_validator.devices.lookup import device_named
from tosa_validator.suite.generator import tables_of
from tosa_validator.suite.single import legal_case

FILES = [(device, rule, *(file_of(graph(each)) for each in sides)) for device, rule, *sides in BOUNDARIES]


def accelerator(device):
    return device_named(device).accelerator


def refusals(data, device):
    """The rules for which it does not compile at all."""
    errors = [finding.rule for finding in validate(data, device).findings if finding.kind != "warning"]
    return [rule for rule in errors if "miscompiled" not in rule]


@pytest.fixture(scope="module")
def vela_compiles(tmp_path_factory):
    jobs = list(dict.fromkeys((data, accelerator(device)) for device, _, *sides in FILES for data in sides))
    return dict(zip(jobs, compiled(tmp_path_factory.mktemp("vela"), jobs), strict=True))


@pytest.mark.parametrize(("device", "rule", "inside", "outside"), FILES, ids=[rule for _, rule, *_ in FILES])
def test_a_limit_lies_where_vela_stops(device, rule, inside, outside, vela_compiles):
    assert [refusals(data, device) for data in (inside, outside)] == [[], [rule]]
    assert [bool(vela_compiles[data, accelerator(device)]) for data in (inside, outside)] == [True, False]


@pytest.mark.parametrize("device", PRESETS)
def test_every_limit_has_a_boundary(device):
    limits = {limit.rule.id for limit in device_named(device).limits if not limit.rule.id.endswith(".operator")}
    assert {rule for rule in limits if "miscompiled" not in rule} == {
        rule for each, rule, *_ in FILES if each == device
    }


@pytest.mark.parametrize("device", ["ethos-u55", "ethos-u85"])
def test_vela_has_the_operators_that_the_device_has(device, tmp_path):
    """A random legal node of each: what conforms compiles, and an operator that the device lacks does not."""
    cases = [legal_case(table, parse_target(device), Random(table.name)) for table in tables_of("1.0")]
    reports = {data: validate(data, device) for case in cases if case and (data := case.to_bytes())}
    jobs = [(data, accelerator(device)) for data in reports]
    wrong = []
    for report, compiles in zip(reports.values(), compiled(tmp_path, jobs), strict=True):
        is_lacking = any(finding.rule.endswith(".operator") for finding in report.findings)
        if (report.conforms and not compiles) or (is_lacking and compiles):
            wrong.append(([each.location.operator for each in report.operators], compiles))
    assert wrong == []
