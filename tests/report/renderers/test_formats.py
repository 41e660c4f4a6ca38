import json
from importlib.resources import files
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from lxml import etree

from tosa_validator import Cause, Finding, Location, Report, validate
from tosa_validator.core.findings import VERDICT_OF_KIND
from tosa_validator.report import json_writer as json_report
from tosa_validator.report.operators import STATUSES
from tosa_validator.report.renderers import html as html_report
from tosa_validator.report.renderers import junit as junit_report
from tosa_validator.report.renderers import sarif as sarif_report

REPORT_TESTS = Path(__file__).parents[1]
OUR_SCHEMA = json.loads(files("tosa_validator").joinpath("report.schema.json").read_text())
RENDERERS = {
    "text": lambda reports: "\n".join(map(str, reports)),
    "json": json_report.render,
    "sarif": sarif_report.render,
    "junit": junit_report.render,
    "html": html_report.render,
}


def closed(schema):
    """The schema with no room for fields that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema else inner


def test_json_follows_the_published_schema(reports):
    Draft202012Validator.check_schema(OUR_SCHEMA)
    Draft202012Validator(closed(OUR_SCHEMA)).validate(json.loads(json_report.render([*reports.values()])))


def test_the_schema_lists_every_kind_and_status():
    definitions = OUR_SCHEMA["$defs"]
    assert definitions["finding"]["properties"]["kind"]["enum"] == list(VERDICT_OF_KIND)
    assert definitions["operator"]["properties"]["status"]["enum"] == list(STATUSES)


def test_sarif(reports):
    log = json.loads(sarif_report.render([*reports.values()]))
    Draft202012Validator(json.loads((REPORT_TESTS / "sarif.schema.json").read_text())).validate(log)
    (run,) = log["runs"]
    results = {result["ruleId"]: result for result in reversed(run["results"])}
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    assert rules.keys() == results.keys()
    assert "shortDescription" in rules["ADD.types"]
    assert results["ADD.types"]["level"] == "error"
    assert results["mlir.unheard-of"]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "some%20folder/graph.mlir"},
        "region": {"startLine": 12, "startColumn": 5, "endLine": 12, "endColumn": 13},
    }
    assert r"\[a\](b){{0}}" in results["file.unreadable"]["message"]["text"]
    assert not run["invocations"][0]["executionSuccessful"]


def test_an_accepted_finding_is_no_sarif_result_since_github_would_open_an_alert():
    accepted = Finding("MUL.types", "illegal", "wrong", accepted=True)
    left = Finding("ADD.types", "illegal", "wrong")
    report = Report("model.tflite", None, [accepted, left], causes=[Cause("float-io", "", (), (left,), "")])
    (run,) = json.loads(sarif_report.render([report]))["runs"]
    (check,) = run["artifacts"][0]["properties"]["checks"]
    assert [result["ruleId"] for result in run["results"]] == ["ADD.types"]
    assert [finding["rule"] for finding in check["accepted"]] == ["MUL.types"]
    assert check["causes"][0]["findings"] == [0]


def test_sarif_fingerprints_tell_findings_apart_and_outlast_an_edit():
    def fingerprints(*indices):
        findings = [Finding("ADD.types", "illegal", "wrong", "", Location(index, "ADD", "sum")) for index in indices]
        (run,) = json.loads(sarif_report.render([Report("model.tflite", None, findings)]))["runs"]
        assert all(len(result["partialFingerprints"]) == 1 for result in run["results"])
        return [result["partialFingerprints"]["tosaValidatorFinding/v1"] for result in run["results"]]

    assert len(set(fingerprints(0, 1))) == 2
    assert fingerprints(0, 1) == fingerprints(5, 9)


def test_a_column_counts_characters_and_marks_the_operator():
    line = 'func.func @"\u4e2d\xe9"(%x: tensor<1xi8>) { %0 = tosa.abs %x : (tensor<1xi8>) -> tensor<1xi8> return }'
    (run,) = json.loads(sarif_report.render([validate(line.encode())]))["runs"]
    region = run["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == "tosa.abs"


def test_junit(reports):
    root = etree.fromstring(junit_report.render([*reports.values()]).encode())
    etree.RelaxNG(file=str(REPORT_TESTS / "junit.rng")).assertValid(root)
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["8", "5", "1"]
    assert (len(root.findall(".//failure")), len(root.findall(".//error"))) == (5, 1)
    assert "<script>" in root.find(".//failure[@type='unmappable']").text


@pytest.mark.parametrize("form", RENDERERS)
def test_every_format_shows_what_qualifies_a_verdict(reports, form):
    def rendered(name):
        return RENDERERS[form]([reports[name]])

    assert "Detect" in rendered("accepted")
    assert "accepted" in rendered("accepted")
    assert "user.never" in rendered("user")
    assert "?x4" in rendered("conforms")
    assert "draft" in rendered("violates")


@pytest.mark.parametrize("form", RENDERERS)
def test_no_format_passes_a_control_character_on(reports, form):
    assert RENDERERS[form]([reports["hostile"], reports["error"]]).replace("\n", "").isprintable()


def test_many_findings_stay_on_one_screen():
    findings = [Finding(f"rule.{n % 40}", "illegal", f"is {n}", "Mend it.", Location(n, "ADD")) for n in range(4000)]
    lines = str(Report("model", "TOSA-1.0+INT", findings, operator_count=4000)).splitlines()
    assert lines[0] == "model violates TOSA-1.0+INT: 4,000 of 4,000 operators"
    assert len(lines) <= 50
    assert "rule.39" in lines[-3]
