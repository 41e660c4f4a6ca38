"""A file of several parts has one report, with the worst verdict and findings that name the part."""

import pytest

from tests.engine.graphs import add, region, t
from tosa_validator import Graph, Report, UsageError
from tosa_validator.check.checking import check
from tosa_validator.check.exporting import export_source
from tosa_validator.check.library import device_of
from tosa_validator.check.options import Options
from tosa_validator.check.sources import Source
from tosa_validator.formats.parts import Part
from tosa_validator.report.renderers.registry import RENDERERS


def adding(dtype, shape=(2,), target=None):
    x = t(dtype, *shape)
    return Graph([region(add(x, x, t(dtype, *shape)))], target=target)


def report_on(*parts, target=None):
    return check(Source("bundle", parts), device_of(target), Options())[0]


def test_the_worst_verdict_counts_and_its_finding_names_the_part():
    report = report_on(Part(adding("i32"), "encoder"), Part(adding("fp32"), "decoder"), target="TOSA-1.0+INT+8k")
    assert (report.verdict, report.requires) == ("violates", "TOSA-1.0+INT+FP+8k")
    assert [(each.rule, each.location.part) for each in report.findings] == [("ADD.types", "decoder")]
    assert [(each.location.part, each.status) for each in report.operators] == [
        ("encoder", "conforms"),
        ("decoder", "violates"),
    ]
    assert [each.part for each in report.needs["PRO-FP"]] == ["decoder"]
    assert Report.from_json(report.to_json()) == report
    assert all("decoder" in renderer.render([report]) for renderer in RENDERERS.values())


def test_the_requirement_has_the_loosest_level_of_any_part():
    assert report_on(Part(adding("i32"), "a"), Part(adding("i32", (1,) * 7), "b")).requires == "TOSA-1.0+INT"


def test_each_part_is_held_to_the_target_that_it_states():
    first, second = adding("i32", target="TOSA-1.0+INT"), adding("fp32", target="TOSA-1.0+FP")
    report = report_on(Part(first, "a"), Part(second, "b"))
    assert (report.verdict, report.target) == ("conforms", "TOSA-1.0+INT")
    assert report.assumptions == ("b is for TOSA-1.0+FP, and was checked against that",)


def test_a_file_with_nothing_to_check_never_conforms():
    report = report_on(Part(None, "compiled"))
    assert (report.verdict, report.findings[0].rule, report.requires) == ("undecided", "file.nothing-to-check", None)


def test_two_graphs_are_not_exported_as_one(tmp_path):
    source = Source("bundle", [Part(adding("i32"), "a"), Part(adding("i32"), "b")])
    with pytest.raises(UsageError, match="has 2 parts"):
        export_source(source, tmp_path / "out.tosa", None, Options())
    assert not list(tmp_path.iterdir())
