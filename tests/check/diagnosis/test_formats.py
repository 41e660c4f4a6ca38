"""Causes are data, in every format."""

import json
import pickle
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.check.diagnosis.models import DEVICE, Chain, float_io, float_section
from tosa_validator import Report, UnreadableError
from tosa_validator.check.diagnosis.kinds import KINDS
from tosa_validator.cli.main import run
from tosa_validator.report.renderers.registry import RENDERERS


def test_the_text_leads_with_the_cause_and_ends_with_the_command():
    chain = float_io("image")
    chain.x.name = "scores"
    lines = str(chain.check()).splitlines()
    assert lines[2] == "  The model is int8 throughout, but its input and output are float."
    assert lines[3].startswith('      #1 QUANTIZE "image", #3 DEQUANTIZE "scores"  ')
    assert lines[-2].endswith("set to tf.int8, or run:")
    assert lines[-1] == "      tosa-validate fix model.tflite --target ethos-u85 -o model_fixed.tflite"


def test_the_rules_of_causes_and_of_findings_stand_in_one_column():
    report = float_io("image").check()
    bare = Report(report.file, report.target, report.findings)
    assert [len(re.search(r"(?m)^(.*  )\w+\.types", str(each))[1]) for each in (report, bare)] == [72, 72]


def test_causes_survive_json_and_pickling():
    report = float_section().dequantize().check()
    assert len(report.causes) == 2
    assert Report.from_json(report.to_json()) == pickle.loads(pickle.dumps(report)) == report


def test_a_stored_report_may_lack_causes_but_not_point_outside_its_findings():
    result = float_io().check().to_dict()
    result["causes"][0]["findings"] = [99]
    with pytest.raises(UnreadableError, match="a cause names a finding"):
        Report.from_dict(result)
    older = {key: value for key, value in result.items() if key not in ("causes", "macs", "failing_macs")}
    assert Report.from_dict(older).causes == ()


def test_sarif_and_junit_carry_the_ids():
    reports = [float_io().check()]
    (sarif,) = json.loads(RENDERERS["sarif"].render(reports))["runs"]
    assert {result["properties"]["cause"] for result in sarif["results"]} == {"float-io"}
    assert sarif["artifacts"][0]["properties"]["checks"][0]["causes"] == reports[0].to_dict()["causes"]
    junit = ElementTree.fromstring(RENDERERS["junit"].render(reports))
    assert junit.find(".//property").attrib == {"name": "cause", "value": "float-io"}
    assert reports[0].causes[0].command in junit.find(".//failure").text


def test_a_name_in_a_cause_stays_text():
    report = Chain("INT64", "<b>\x1b[2J\n").then("CAST", "INT32").check()
    assert "\x1b" not in str(report)
    assert "The input &quot;&lt;b&gt;\\x1b[2J\\n&quot; is int64" in RENDERERS["html"].render([report])


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_explain_knows_each_cause(kind, capsys):
    assert run(["explain", kind.id]) == 0
    assert kind.meaning in capsys.readouterr().out


def test_a_model_that_fits_does_not_load_the_diagnosis(tmp_path):
    (tmp_path / "m.tflite").write_bytes(Chain(signature=(-1, 8)).dense().build())
    code = f"import sys, tosa_validator; assert tosa_validator.validate(sys.argv[1], {DEVICE!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "m.tflite"], text=True)
    assert "check.checking" in loaded
    assert "diagnosis" not in loaded
