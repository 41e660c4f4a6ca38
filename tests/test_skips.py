import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shared import NO_SHARED, SHARED


@pytest.mark.parametrize(
    ("ci", "source", "passes"),
    [
        ("", "def test(): pytest.skip('no tool')", True),
        ("1", "def test(): pytest.skip('no tool')", False),
        ("1", "pytest.importorskip('no_such_module')", False),
        ("1", f"def test(): pytest.skip({NO_SHARED!r})", not SHARED.is_dir()),
    ],
)
def test_an_unexpected_skip_fails_under_ci(tmp_path, ci, source, passes):
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    environment = os.environ | {"CI": ci, "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-m", "pytest", "-p", "tests.skips"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert (done.returncode == 0, "No test may skip" not in done.stdout) == (passes, passes)
