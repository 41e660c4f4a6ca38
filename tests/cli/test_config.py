import pytest

from tests.cli.models import FP, INT
from tests.oracles import need_arm_tools
from tosa_validator import Report
from tosa_validator.report.renderers.registry import RENDERERS

SETTINGS = f"""
[tool.tosa-validator]
target = "board"
accept-custom = ["Detect"]

[tool.tosa-validator.targets]
board = "{INT}"
desktop = "{FP}"

[tool.tosa-validator.input-shapes]
x = "1x4"
of_another_model = [1, 2, 3]
"""


def target_used(command, *argv):
    return command("check", "int.tflite", "--format", "json", *argv).results[0]["target"]


@pytest.mark.parametrize("text", [SETTINGS, "\ufeff" + SETTINGS.lstrip(), SETTINGS.replace("\n", "\r\n")])
def test_settings_apply(command, folder, text):
    (folder / "pyproject.toml").write_bytes(text.encode())
    results = command("check", "open.tflite", "custom.tflite", "float.tflite", "--format", "json").results
    assert [(each["target"], each["verdict"]) for each in results] == [(INT, "conforms")] * 2 + [(INT, "violates")]
    assert results[1]["findings"][0]["accepted"]


def test_the_command_line_wins(command, folder):
    (folder / "pyproject.toml").write_text(SETTINGS)
    (folder / "other.toml").write_text('[tool.tosa-validator]\ntarget = "TOSA-1.0+INT"')
    assert target_used(command, "--target", "desktop") == FP
    assert target_used(command, "--config", "other.toml") == "TOSA-1.0+INT"
    assert "+FP+" in target_used(command, "--no-config")
    assert "did you mean desktop?" in command("check", "int.tflite", "--target", "desktp").err
    assert "board" in command("targets").out


@pytest.mark.parametrize(
    "text",
    [
        '[tool."tosa-validator"]\ntarget = "{}"',
        "[ tool . 'tosa-validator' ]\ntarget = '{}'",
        '[tool]\ntosa-validator = {{ target = "{}" }}',
        'tool.tosa-validator.target = ["{}"]',
    ],
)
def test_each_way_to_write_the_table_is_found(command, folder, text):
    (folder / "pyproject.toml").write_text(text.format(INT))
    assert target_used(command) == INT


def test_the_nearest_file_with_our_table_is_taken(command, folder, monkeypatch):
    (folder / "pyproject.toml").write_text(SETTINGS)
    (folder / "part").mkdir()
    (folder / "part/pyproject.toml").write_text('[project]\ndependencies = ["tosa-validator"]')
    monkeypatch.chdir("part")
    assert command("check", "../float.tflite").out.startswith(f"../float.tflite violates {INT}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('traget = "x"', "unknown key 'traget' in [tool.tosa-validator]; did you mean target?"),
        ("accept_custom = []", "did you mean accept-custom?"),
        ('constraints = "mine.py"', "unknown key 'constraints'"),
        ("target = 1", "target must be a string or a list of strings"),
        ('target = "TOSA-1.0+IN"', "INT"),
        ("targets = []", "targets must be a table"),
        ("targets.board = 1", "a target is a string"),
        ('rounding = "both"', "rounding must be"),
        ('accept = ["ADD.typos"]', "did you mean ADD.types?"),
        ("input-shapes.x = [1, 2.5]", "the shape of 'x'"),
        ("input-shapes.x = [true]", "the shape of 'x'"),
        ("input-shapes.x = 4", "the shape of 'x'"),
        ("target = ", "line 2"),
    ],
)
def test_a_wrong_setting_is_named(command, folder, line, message):
    (folder / "pyproject.toml").write_text(f"[tool.tosa-validator]\n{line}\n")
    outcome = command("check", "int.tflite")
    assert (outcome.status, outcome.out) == (2, "")
    assert "pyproject.toml: " in outcome.err
    assert message in outcome.err


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (SETTINGS.encode("utf-16"), "saved as UTF-8"),
        *(
            (f'[{name}]\ntarget = "ethos-u85"'.encode(), f"the table is [tool.tosa-validator], not [{name}]")
            for name in ("tool.tosa_validator", "tool.tosa-validate", "tool.TOSA-Validator", "tosa-validator")
        ),
        (b"[tool.tosa-validator]\ntarget = []", "empty list"),
    ],
    ids=["utf-16", "underscore", "command", "capitals", "no-tool", "no-target"],
)
def test_settings_are_never_overlooked(command, folder, contents, message):
    (folder / "pyproject.toml").write_bytes(contents)
    outcome = command("check", "float.tflite")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_broken_file_of_another_project_is_passed_over(command, folder):
    (folder / "pyproject.toml").write_text("[project")
    assert command("check", "int.tflite").status == 0


@pytest.fixture
def parent(folder, monkeypatch):
    """The path of the settings, which are in the folder above the working directory."""
    text = SETTINGS.replace('target = "board"', 'target = "board"\nrounding = "single"\nexact = false')
    (folder / "pyproject.toml").write_text(text)
    (folder / "below").mkdir()
    monkeypatch.chdir(folder / "below")
    return str(folder / "pyproject.toml")


def test_a_report_has_the_settings_that_took_effect(command, parent):
    def used(*argv):
        outcome = command("check", *argv, "--format", "json")
        assert Report.from_json(outcome.out).to_json() == outcome.out
        return outcome.results[0]["settings"]

    usual = {"target": "board", "targets.board": INT, "rounding": "single"}
    assert used("../int.tflite") == {"file": parent, "values": usual}
    assert used("../open.tflite")["values"] == usual | {"input-shapes.x": "1x4"}
    assert used("../open.tflite", "--input-shape", "x=1x8")["values"] == usual
    assert used("../custom.tflite", "--accept-custom", "Other")["values"] == usual | {"accept-custom": ["Detect"]}
    assert used("../int.tflite", "-t", "desktop", "--rounding", "single")["values"] == {"targets.desktop": FP}
    assert used("../int.tflite", "-t", INT, "--rounding", "single") is used("../int.tflite", "--no-config") is None


@pytest.mark.parametrize(
    "line",
    [
        *(f"check ../int.tflite --format {name}" for name in RENDERERS),
        "check ../int.tflite ../open.tflite",
        "export ../int.tflite -o out.tosa",
        "export ../float.tflite -o out.tosa",
        "fix ../open.tflite -o out.tflite",
        "verify ../int.tflite",
        "diff ../int.tflite ../int.tflite",
        "explain ADD",
    ],
)
def test_every_report_names_the_settings(command, parent, line):
    if line.startswith("verify"):
        need_arm_tools()
    printed = command(*line.split()).out
    assert parent in printed and "targets.board" in printed
    assert "of_another_model" not in printed
    assert ("input-shapes.x" in printed) == ("open.tflite" in line)
