"""A user's type checker knows each closed set of strings."""

import json
from typing import get_args

from mypy import api

from tests.cli.models import ROOT
from tosa_validator import FindingKind, OperatorStatus, Severity, Verdict
from tosa_validator.core.findings import VERDICT_OF_KIND

# Each with a value that it can have.
FIELDS = {
    "report.verdict": "conforms",
    "report.findings[0].kind": "illegal",
    "report.findings[0].severity": "note",
    "report.causes[0].severity": "warning",
    "report.operators[0].status": "unchecked",
    "report.vela[0].choice": "model",
    "report.vela[0].placements[0].on": "npu",
    "fixed.changes[0].kind": "cut",
    "verified.verdict": "agrees",
}
OPENING = """import tosa_validator as tv
def use(report: tv.Report, fixed: tv.FixResult, verified: tv.Verification) -> None:"""


def test_mypy_refuses_a_misspelt_value(tmp_path, monkeypatch):
    right = [f"    print({field} == {value!r})" for field, value in FIELDS.items()]
    right.append("    tv.validate(b'', rounding='single')")
    wrong = [line.replace("')", "s')") for line in right]
    (tmp_path / "user.py").write_text("\n".join([OPENING, *right, *wrong]))
    monkeypatch.setenv("MYPYPATH", str(ROOT))
    monkeypatch.chdir(tmp_path)
    printed = api.run(["--strict", "--follow-imports=silent", "user.py"])[0]
    refused = [int(line.split(":")[1]) for line in printed.splitlines() if ": error:" in line]
    assert refused == [3 + len(right) + at for at in range(len(wrong))], printed


def test_the_types_have_the_values_of_the_json_format():
    definitions = json.loads((ROOT / "tosa_validator/report.schema.json").read_text())["$defs"]
    fields = {
        Verdict: ("result", "verdict"),
        FindingKind: ("finding", "kind"),
        Severity: ("finding", "severity"),
        OperatorStatus: ("operator", "status"),
    }
    for alias, (owner, field) in fields.items():
        assert set(get_args(alias)) == set(definitions[owner]["properties"][field]["enum"])
    assert set(get_args(FindingKind)) == set(VERDICT_OF_KIND)
