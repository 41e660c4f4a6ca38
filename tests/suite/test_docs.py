"""The examples of docs/conformance-suite.md run."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.suite.conftest import TARGET

PAGE = (Path(__file__).parents[2] / "docs" / "conformance-suite.md").read_text()
AGAINST_A_TOOL, WITH_STRATEGIES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_command_writes_as_many_graphs_as_the_page_shows(suite):
    legal, illegal = suite[1]
    assert f"wrote {legal:,} legal and {illegal:,} illegal graphs for {TARGET}" in PAGE


def test_the_pytest_example_fails_a_tool_that_accepts_everything(suite, cases, tmp_path):
    shutil.copytree(suite[0], tmp_path / "suite")
    one_of_each_kind = {case.get("kind"): case for case in cases}.values()
    (tmp_path / "suite" / "cases.jsonl").write_text("\n".join(map(json.dumps, one_of_each_kind)))
    (tmp_path / "test_conformance.py").write_text(AGAINST_A_TOOL)
    (tmp_path / "my-compiler").write_text('#!/bin/sh\ntest -s "$1"\n')
    (tmp_path / "my-compiler").chmod(0o755)
    environment = {**os.environ, "PATH": str(tmp_path), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert "1 failed, 2 passed" in result.stdout


def test_the_strategies_example_passes():
    example = {}
    exec(WITH_STRATEGIES, example)
    example["test_accepts"]()
    example["test_refuses"]()
