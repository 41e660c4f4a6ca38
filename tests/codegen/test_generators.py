"""`generate` and `check` over every kind of generated file."""

import shutil

import pytest

from codegen.__main__ import main
from codegen.generators import GENERATORS, Generator
from tests.codegen.small_spec import ROOT, snapshot


def test_every_kind_of_file_is_checked_and_mended(tmp_path, capsys):
    if any(each.missing_packages() for each in GENERATORS):
        pytest.skip("needs the project's `oracles` extra")
    for folder in ("spec", "docs", "tosa_rules", "tosa_validator"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    before = snapshot(tmp_path)
    damage = {
        "tosa_rules/versions.py": "missing",
        "tosa_validator/mapping/index.py": "missing",
        "tosa_validator/formats/tflite/schema/__init__.py": "stale",
        "tosa_validator/formats/tflite/schema/extra.py": "orphaned",
        "tosa_validator/formats/tosa/schema.py": "missing",
        "docs/operators.md": "stale",
    }
    for name, state in damage.items():
        (tmp_path / name).write_text("not Python")
        if state == "missing":
            (tmp_path / name).unlink()
    assert main(["--root", str(tmp_path), "check"]) == 1
    assert dict(line.strip().split(": ") for line in capsys.readouterr().out.splitlines()[1:]) == damage
    assert main(["--root", str(tmp_path), "generate"]) == 0
    assert snapshot(tmp_path) == before


def test_a_table_of_the_manual_follows_the_code_and_the_rest_of_its_page_stays(tmp_path, capsys):
    for folder in ("spec", "docs", "tosa_rules", "tosa_validator"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    page, limits = tmp_path / "docs/limits.md", tmp_path / "tosa_validator/core/limits.py"
    before = page.read_text()
    limits.write_text(limits.read_text().replace("MAX_RANK = 64", "MAX_RANK = 1234"))
    assert main(["--root", str(tmp_path), "generate", "--only", "manual"]) == 0
    assert page.read_text() == before.replace("`MAX_RANK` | 64", "`MAX_RANK` | 1,234") != before
    page.write_text("The table has no place.")
    assert main(["--root", str(tmp_path), "check", "--only", "manual"]) == 2
    assert "must both exist: limits" in capsys.readouterr().err


@pytest.mark.parametrize(("ci", "status"), [("", 0), ("1", 2)])
def test_a_missing_package_is_named_and_fails_under_ci(monkeypatch, capsys, ci, status):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr("codegen.__main__.GENERATORS", [Generator("table", "unused", needs=("no_such_package",))])
    assert main(["check"]) == status
    assert "table needs no_such_package" in capsys.readouterr().err
