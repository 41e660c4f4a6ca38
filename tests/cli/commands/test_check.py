import io
import os
import shlex
import sys

import pytest

from tests.cli import models
from tests.cli.models import FP, INT, ROOT
from tosa_validator.formats.tflite.builder import ModelBuilder

VERDICTS = {
    "int.tflite": ("conforms", 0),
    "float.tflite": ("violates", 1),
    "custom.tflite": ("unmappable", 1),
    "open.tflite": ("undecided", 1),
    "empty.tflite": ("error", 2),
}


def rows(text):
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "html"])
@pytest.mark.parametrize("file", VERDICTS)
def test_exit_status(command, file, form):
    assert command("check", file, "--target", INT, "--format", form).status == VERDICTS[file][1]


def test_several_files_give_the_highest_status(command):
    outcome = command("check", *reversed(VERDICTS), "--target", INT, "--format", "json")
    assert outcome.status == 2
    assert [(each["file"], each["verdict"]) for each in outcome.results] == [
        (file, VERDICTS[file][0]) for file in reversed(VERDICTS)
    ]
    assert outcome.results[0]["findings"][0]["kind"] == "unreadable"


def test_text_groups_findings_and_says_who_needs_what(command, folder):
    m = ModelBuilder()
    x = m.input("INT32", (4,))
    for at in range(3):
        m.op("ABS", [x], [m.output("INT32", (4,), name=f"y{at}")])
    (folder / "abs.tflite").write_bytes(m.build())
    lines = command("check", "abs.tflite", "--target", FP).out.splitlines()
    assert lines[0] == f"abs.tflite violates {FP}: 3 of 3 operators"
    assert lines[2].split() == ["#0", "ABS", '"y0"', "ABS.types"]
    assert "      and 2 more like it: ABS #1 #2" in lines
    assert lines[-4:-2] == [f"  requires {INT}", "      PRO-INT  ABS #0 #1 #2"]


def test_drafts_are_marked(command):
    assert "conforms to TOSA-1.1+INT (draft)" in command("check", "int.tflite", "-t", "TOSA-1.1+INT").out


def test_assumptions_are_shown(command, folder):
    (folder / "batch.tflite").write_bytes(models.open_batch())
    assert "?x4" in command("check", "batch.tflite").out
    assert "1 assumption" in command("check", "batch.tflite", "int.tflite").out


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(None, "no such file"), (b"", "empty"), (models.chain("INT32")[:100], "truncated"), (b"<html></html>", "HTML")],
    ids=["missing", "empty", "truncated", "foreign"],
)
def test_unreadable_file_gets_one_line(command, folder, contents, cause):
    if contents is not None:
        (folder / "bad.tflite").write_bytes(contents)
    outcome = command("check", "bad.tflite")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert outcome.err.startswith("bad.tflite: ")
    assert cause in outcome.err


def test_operators_and_where_to_cut(command):
    text = command("check", "custom.tflite", "--operators").out
    assert ["#1", "ADD", "conforms", "y1", "ADD"] in rows(text)
    assert ["#2", "Detect", "unmappable", "y2", "-"] in rows(text)
    assert text.endswith('      #0 to #1: 2 operators\n          cut after #1 ADD "y1"\n      #3: 1 operator\n')


def test_operators_of_unknown_shape_do_not_count_as_fitting(command):
    assert command("check", "open.tflite", "--operators").out.endswith("runs of operators that fit: none\n")


def test_folders_are_searched(command, folder):
    for name in "deep/er/a.TFLITE", ".hidden/b.tflite", "deep/notes.txt":
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(models.chain("INT32"))
    outcome = command("check", ".", "--target", INT)
    assert outcome.status == 2
    assert ["conforms", INT, "./deep/er/a.TFLITE"] in rows(outcome.out)
    assert ["violates", FP, "./float.tflite", "(ADD.types)"] in rows(outcome.out)
    assert outcome.out.endswith("6 files. conforms: 2, violates: 1, unmappable: 1, undecided: 1, error: 1\n")


def test_many_failures_get_a_row_each_and_no_more(command, folder):
    for number in range(20):
        (folder / f"more{number}.tflite").write_bytes(models.chain("FLOAT32"))
    lines = command("check", ".", "--target", INT).out.splitlines()
    assert sum("more7.tflite" in line for line in lines) == 1
    assert len(lines) < 35


def test_a_folder_without_models_does_not_pass(command, folder):
    (folder / "none").mkdir()
    outcome = command("check", "none")
    assert outcome.status == 2
    assert "no .tflite" in outcome.err


def test_jobs_change_nothing(command):
    argv = "check", ".", "-t", INT, "-t", FP, "-f", "json", "--constraints", ROOT / "examples/device_constraints.py"
    assert command(*argv, "--jobs", 2) == command(*argv)


def test_a_worker_that_dies_loses_only_its_file(command, folder):
    (folder / "fatal.py").write_text(
        "import os\n"
        "def fatal(node):\n"
        "    'Ends the process at a float.'\n"
        "    return node.outputs[0].dtype != 'fp32' or os._exit(1)\n"
        "CONSTRAINTS = [fatal]\n"
    )
    files = "int.tflite", "float.tflite", "custom.tflite"
    outcome = command("check", *files, "--jobs", 2, "--constraints", "fatal.py", "--format", "json")
    assert [result["verdict"] for result in outcome.results] == ["conforms", "error", "unmappable"]


def test_several_targets_give_a_matrix(command):
    outcome = command("check", "int.tflite", "float.tflite", "-t", INT, "-t", "TOSA-1.0+INT+FP")
    assert outcome.status == 1
    assert ["conforms", "conforms", "int.tflite"] in rows(outcome.out)
    assert ["violates", "conforms", "float.tflite"] in rows(outcome.out)
    assert ["[2]", "TOSA-1.0+INT+FP"] in rows(outcome.out)


def test_standard_input(command, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(models.chain("FLOAT32"))))
    results = command("check", "-", "-t", INT, "-t", FP, "-f", "json").results
    assert [(each["file"], each["verdict"]) for each in results] == [("-", "violates"), ("-", "conforms")]


def test_input_shape_is_for_the_files_in_which_that_input_is_open(command, folder):
    assert command("check", "open.tflite", "--input-shape", "x=1x9").status == 0
    (folder / "batch.tflite").write_bytes(models.open_batch())
    outcome = command("check", "int.tflite", "open.tflite", "batch.tflite", "--input-shape", "x=1x9", "-f", "json")
    assert [each["verdict"] for each in outcome.results] == ["conforms", "conforms", "error"]
    assert outcome.err == "batch.tflite: the input 'x' is ?x4, so it cannot be 1x9\n"


def test_an_input_shape_that_no_file_has_is_refused(command):
    outcome = command("check", "int.tflite", "float.tflite", "--input-shape", "mistyped=1x4")
    assert outcome.status == 2
    assert "'mistyped'" in outcome.err


@pytest.mark.parametrize(("name", "start"), [("r.json", "{"), ("r.xml", "<?xml"), ("r.html", "<!doc"), ("r", "int.")])
def test_the_output_suffix_picks_the_format(command, folder, name, start):
    outcome = command("check", "int.tflite", "-o", name)
    assert (outcome.status, outcome.out, outcome.err) == (0, "", f"wrote {name} (conforms: 1)\n")
    assert (folder / name).read_text().startswith(start)


def test_accepted_custom_operator_stays_visible(command):
    assert command("check", "custom.tflite", "--accept-custom", "Other").status == 1
    outcome = command("check", "custom.tflite", "--accept-custom", "Detect")
    assert outcome.status == 0
    assert "with 1 finding accepted" in outcome.out
    assert "1 accepted" in command("check", "custom.tflite", "int.tflite", "--accept-custom", "Detect").out


def test_constraints_from_a_file(command, folder):
    (folder / "wide.tflite").write_bytes(models.chain("INT32", shape=(2048, 1024)))
    outcome = command("check", "wide.tflite", "--constraints", ROOT / "examples/device_constraints.py")
    assert outcome.status == 1
    assert "user.fits-buffer" in outcome.out
    (folder / "none.py").write_text("")
    assert "must set CONSTRAINTS" in command("check", "int.tflite", "--constraints", "none.py").err
    assert "cannot run missing.py" in command("check", "int.tflite", "--constraints", "missing.py").err


def test_names_stay_text_in_a_terminal(command, folder):
    name = os.fsdecode(b"\x1b[2J\xff.tflite")
    (folder / name).write_bytes(models.hostile())
    outcome = command("check", name, "empty.tflite", name + ".missing", "--operators", "--target", INT)
    assert (outcome.out + outcome.err).replace("\n", "").isprintable()
    assert r"\x1b[2J\xff.tflite is unmappable" in outcome.out
    assert r"\x1b[31m\x07\n\r\u202e" in outcome.out


def test_one_cure_for_several_kinds_of_operator_is_said_once(command, folder):
    m = ModelBuilder()
    x = m.input("INT32", (4,))
    for operator, operands in ("ABS", [x]), ("MAXIMUM", [x, x]), ("MINIMUM", [x, x]):
        m.op(operator, operands, [m.output("INT32", (4,))])
    (folder / "mixed.tflite").write_bytes(m.build())
    text = command("check", "mixed.tflite", "--target", FP).out
    assert text.count("hint:") == 1
    assert "and 2 more like it: MAXIMUM #1, MINIMUM #2\n      also under MAXIMUM.types, MINIMUM.types\n" in text


def test_summary_tells_an_unknown_requirement_from_none(command):
    found = rows(command("check", "empty.tflite", "open.tflite", "custom.tflite").out)
    assert [row[:2] for row in found if row[-1:] and row[-1].startswith("(")] == [
        ["error", "unknown"],
        ["undecided", "unknown"],
        ["unmappable", "no"],
    ]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("undefined", "line 1: NameError"),
        ("import sys\nsys.exit(0)", "line 2: SystemExit"),
        ('def rule(node):\n  "No."\n  return node.attributes["pad"]\nCONSTRAINTS = [rule]', "line 3: KeyError: 'pad'"),
    ],
)
def test_constraints_that_fail_to_run_give_no_verdict(command, folder, code, cause):
    (folder / "mine.py").write_text(code)
    outcome = command("check", "int.tflite", "--constraints", "mine.py")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert f"mine.py, {cause}" in outcome.err


def test_help_and_a_mistyped_option(command):
    assert command("help", "check").out == command("check", "--help").out != ""
    assert "did you mean --target?" in command("check", "int.tflite", "--targt", INT).err


@pytest.mark.parametrize("codes", [["Detect"], ["it's mine", "Detect"], ["A", "B", "C"]])
def test_the_flags_advised_for_custom_operators_work_as_printed(command, folder, codes):
    (folder / "model.tflite").write_bytes(models.chain("INT32", *codes, "INT32"))
    flags = command("check", "model.tflite").out.rpartition(", pass ")[2].removesuffix(".\n")
    assert command("check", "model.tflite", *shlex.split(flags)).status == 0
