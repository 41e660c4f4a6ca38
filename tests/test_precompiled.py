"""The command imports from the wheel's one file of compiled code, but never in place of a source that differs."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tosa_validator import precompiled


@pytest.fixture(params=[[], ["rules", "rules.conv"]], ids=["when asked for", "common"])
def installed(tmp_path, request):
    """An installation in which the compiled code of `rules.conv` can be told from its source."""
    root = tmp_path / "site"
    for package in "tosa_validator", "rules":
        (root / package).mkdir(parents=True)
        (root / package / "__init__.py").write_text("")
    shutil.copy(precompiled.__file__, root / "tosa_validator")
    (root / "rules" / "conv.py").write_text("print('source')")
    packed = precompiled.pack({"rules/__init__.py": b"", "rules/conv.py": b"print('packed')"}, request.param)
    (root / "tosa_validator" / precompiled.FILE_NAME).write_bytes(packed)
    return root


def imported_from(*folders):
    program = "from tosa_validator import precompiled; precompiled.install(); import rules.conv"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders))}
    ran = subprocess.run([sys.executable, "-BSPc", program], env=environment, capture_output=True, text=True)
    return (ran.stdout or ran.stderr.splitlines()[-1]).strip()


def test_an_untouched_module_comes_from_the_file(installed):
    assert imported_from(installed) == "packed"


def test_the_file_of_another_python_is_passed_over(installed):
    packed = installed / "tosa_validator" / precompiled.FILE_NAME
    packed.rename(packed.with_name("modules.cpython-39.bin"))
    assert imported_from(installed) == "source"


def test_a_source_of_another_size_wins(installed):
    (installed / "rules" / "conv.py").write_text("print('edited at once')")
    assert imported_from(installed) == "edited at once"


def test_a_source_that_was_written_later_wins(installed):
    os.utime(installed / "rules" / "conv.py", (time.time() + 3600,) * 2)
    assert imported_from(installed) == "source"


def test_a_deleted_module_is_gone(installed):
    (installed / "rules" / "conv.py").unlink()
    assert "No module named 'rules.conv'" in imported_from(installed)


def test_regenerated_rules_earlier_on_the_path_win(installed, tmp_path):
    checkout = Path(shutil.copytree(installed / "rules", tmp_path / "checkout" / "rules")).parent
    assert imported_from(checkout, installed) == "source"
