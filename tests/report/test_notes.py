"""A note asks for no action, so no format shows or counts it as a warning."""

import json

import pytest

from tosa_validator import Report, validate
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.report.diff import compare
from tosa_validator.report.renderers import html, junit, sarif, text_page


def classifier(**options):
    m = ModelBuilder()
    scores = m.output("INT8", (1, 10), scale=1 / 256, zero_point=-128)
    m.op("SOFTMAX", [m.input("INT8", (1, 10), scale=0.1)], [scores], beta=1.0)
    return validate(m.build(), "ethos-u55", **options)


def test_a_close_form_is_a_note_in_terms_that_schema_1_always_had():
    (entry,) = classifier().to_dict()["findings"]
    assert (entry["rule"], entry["kind"], entry["severity"]) == ("mapping.close-form", "warning", "note")
    assert not entry["accepted"]


@pytest.mark.parametrize("accept", [[], ["mapping.close-form"]])
def test_a_note_reads_back(accept):
    report = classifier(accept=accept)
    assert Report.from_json(report.to_json()) == report


def test_no_format_calls_it_a_warning_or_accepted():
    reports = [classifier(), classifier()]
    page = html.render(reports).partition("</style>")[2]
    for shown in (str(reports[0]), text_page.render(reports, in_full=True), junit.render(reports), page):
        assert "note: SOFTMAX takes a quicker form" in shown
        assert "warning" not in shown and "accepted" not in shown
    (run,) = json.loads(sarif.render(reports[:1]))["runs"]
    assert run["results"][0]["level"] == run["tool"]["driver"]["rules"][0]["defaultConfiguration"]["level"] == "note"


def test_a_stored_report_in_which_it_was_a_warning_has_not_changed():
    stored = classifier().to_dict()
    stored["findings"][0]["severity"] = "warning"
    old = Report.from_dict(stored)
    changes = compare(old, classifier())
    assert (old.findings[0].severity, changes.came, changes.went) == ("warning", [], [])
