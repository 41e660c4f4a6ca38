import pytest

from tests.cli.models import FP, INT, chain


@pytest.fixture
def diff(command, folder):
    def diff(old, new, *options):
        (folder / "old.tflite").write_bytes(old)
        (folder / "new.tflite").write_bytes(new)
        return command("diff", "old.tflite", "new.tflite", *options)

    return diff


def test_a_new_finding_is_a_regression(diff):
    outcome = diff(chain("INT32"), chain("INT32", "Detect"))
    assert outcome.status == 1
    assert '1 finding came:\n\n  #1 Detect "y1"' in outcome.out
    assert "operators: Detect +1" in outcome.out


def test_a_finding_that_went_is_not(diff):
    outcome = diff(chain("INT32", "Detect"), chain("INT32"))
    assert outcome.status == 0
    assert "1 finding went" in outcome.out


def test_a_finding_that_moved_is_the_same_finding(diff):
    outcome = diff(chain("Detect"), chain("INT32", "Detect"))
    assert outcome.status == 0
    assert "came" not in outcome.out


def test_one_more_of_the_same_is_a_regression(diff):
    outcome = diff(chain("Detect"), chain("Detect", "Detect"))
    assert outcome.status == 1
    assert '1 finding came:\n\n  #1 Detect "y1"' in outcome.out


def test_how_the_requirement_moved(diff):
    small, large = chain("FLOAT32"), chain("FLOAT32", "Detect")
    assert diff(small, large, "--accept-custom", "Detect").status == 1
    outcome = diff(chain("INT32"), chain("INT32", "FLOAT32"))
    assert "it needs PRO-FP" in outcome.out
    assert outcome.status == 1
    outcome = diff(chain("INT32", shape=(1,) * 7), chain("INT32"))
    assert outcome.status == 0
    assert f"TOSA-1.0+INT -> {INT}" in outcome.out
    assert "no longer needs more than level 8K" in outcome.out


def test_saved_reports_are_paired_by_file(command, folder):
    command("check", "int.tflite", "float.tflite", "custom.tflite", "-t", INT, "-o", "old.json")
    assert command("diff", "old.json", "old.json").out == "no regression\n"
    (folder / "int.tflite").write_bytes(chain("FLOAT32"))
    command("check", "float.tflite", "int.tflite", "open.tflite", "-t", INT, "-o", "new.json")
    outcome = command("diff", "old.json", "new.json")
    assert outcome.status == 1
    assert f"{INT} -> {FP}" in outcome.out
    assert "added: open.tflite is undecided" in outcome.out
    assert "removed: custom.tflite" in outcome.out
    assert outcome.out.endswith("regressions in 2 of 3 results\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_model_is_checked_against_the_target_of_a_saved_report(command, folder, encoding):
    (folder / "old.json").write_text(command("check", "int.tflite", "-t", INT, "-f", "json").out, encoding)
    assert f"new: float.tflite violates {INT}" in command("diff", "old.json", "float.tflite").out


def test_what_cannot_be_compared(command, folder):
    (folder / "other.json").write_text('{"name": 1}')
    command("check", "int.tflite", "float.tflite", "-o", "two.json")
    for argv, message in [
        (["int.tflite", "empty.tflite"], "empty.tflite: "),
        (["other.json", "int.tflite"], "other.json: not a report"),
        (["two.json", "custom.tflite"], "no file and target in common"),
        (["two.json", "two.json", "-t", INT], "cannot change a saved report"),
    ]:
        outcome = command("diff", *argv)
        assert (outcome.status, outcome.out) == (2, "")
        assert message in outcome.err
