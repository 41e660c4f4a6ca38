"""No output replaces a file that the run reads."""

import sys

import pytest

from tests.cli.models import INT
from tosa_validator import OutputError, export, fix_model

FILES = {
    "board.toml": f'target = "{INT}"',
    "named.toml": f'target = "{INT}"',
    "settings.toml": '[tool.tosa-validator.targets]\nother = "named.toml"',
    "pyproject.toml": '[project]\nname = "app"',
    "rules.py": "from imported_rules import CONSTRAINTS",
    "imported_rules.py": 'def fine(node):\n    "It holds."\n    return True\nCONSTRAINTS = [fine]',
}
CASES = [
    ("board.toml", "--target board.toml"),
    ("named.toml", "--config settings.toml"),
    ("settings.toml", "--config settings.toml"),
    ("pyproject.toml", ""),
    ("rules.py", "--constraints rules.py"),
    ("imported_rules.py", "--constraints rules.py"),
]


@pytest.fixture(autouse=True)
def files(folder, monkeypatch):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    monkeypatch.syspath_prepend(folder)
    yield
    sys.modules.pop("imported_rules", None)
    assert {name: (folder / name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize(("file", "flags"), CASES)
def test_a_report(command, file, flags):
    outcome = command("check", "int.tflite", "-o", file, *flags.split())
    assert (outcome.status, f"cannot write {file}: it is the input" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("verb", "output", "file", "flags"),
    [*(("export", "out.tosa", *case) for case in CASES[:4]), *(("fix", "out.tflite", *case) for case in CASES)],
)
def test_an_output_that_is_a_link(command, folder, verb, output, file, flags):
    (folder / output).symlink_to(file)
    outcome = command(verb, "int.tflite", "-o", output, *flags.split())
    assert (outcome.status, "it is the input" in outcome.err) == (2, True)


@pytest.mark.parametrize(("write", "output"), [(export, "out.tosa"), (fix_model, "out.tflite")])
def test_the_library(folder, write, output):
    (folder / output).symlink_to("board.toml")
    with pytest.raises(OutputError, match=r"it is the input board\.toml"):
        write("int.tflite", output, "board.toml")
