"""Each way in which a back end can fail has its own outcome, and only a right result passes."""

import json
import os
import select
import shutil

import numpy as np
import pytest

from tests.devices.graphs import op
from tests.engine.graphs import t
from tests.testing.cases import RIGHT, interpreter, script, shell, write_abs, write_case
from tosa_validator import Refusal, UsageError, assert_passes, suite_cases
from tosa_validator.testing.backends import CommandBackend, FunctionBackend
from tosa_validator.testing.running import run_case


@pytest.fixture
def case(tmp_path):
    return write_abs(tmp_path / "abs")


def verdict(case, backend, seconds=60):
    return run_case(case, FunctionBackend(backend) if callable(backend) else CommandBackend(backend, seconds)).verdict


def edit(case, **fields):
    case.description.write_text(json.dumps(json.loads(case.description.read_text()) | fields))


@pytest.mark.parametrize(
    ("body", "outcome", "cause"),
    [
        (RIGHT, "passed", ""),
        ("np.save(output, x)", "wrong", "far off"),
        ("np.save(output, np.abs(x).ravel())", "wrong", "wrong shape"),
        ("np.save(output, np.abs(x).astype(np.int64))", "wrong", "wrong type"),
        ("output.write_bytes(b'')", "no-output", "cannot be read"),
        ("os.mkfifo(output)", "no-output", "missing"),
        (f"{RIGHT}; sys.exit('error: no 2x3')", "refused", "error: no N"),
        (f"{RIGHT}; os.kill(os.getpid(), signal.SIGKILL)", "crashed", "SIGKILL"),
    ],
)
def test_a_command(case, tmp_path, body, outcome, cause):
    found = verdict(case, script(tmp_path, body))
    assert (found.outcome, cause in found.cause) == (outcome, True)


@pytest.mark.parametrize(
    ("status", "outcome"),
    [(0, "no-output"), (2, "refused"), (255, "refused"), (139, "crashed"), (245, "crashed"), (127, "crashed")],
)
def test_a_wrapper_s_status(case, status, outcome):
    assert verdict(case, shell(f"exit {status}")).outcome == outcome


def test_nothing_in_the_folder_gives_the_result_away(case, tmp_path):
    folder, fields = case.description.parent, json.loads(case.description.read_text())
    for name in fields["ofm_file"][0], "reference.npy":
        shutil.copy(folder / fields["expected_result_file"][0], folder / name)
    before = sorted(folder.iterdir())
    result = run_case(case, CommandBackend(shell('cat "$1"; cd "${1%/*}"; ls; rm *.tosa'), 60))
    assert result.outcome == "no-output"
    assert [word for word in result.printed.split() if word.endswith(".npy")] == fields["ifm_file"]
    assert "expected_result" not in result.printed
    assert sorted(folder.iterdir()) == before


def test_a_hang_ends_the_whole_group(case, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        assert verdict(case, shell(f"exec 3>{pipe}; sleep 100 & echo up >&3; wait"), seconds=3).outcome == "hung"
        assert reader.read(3) == b"up\n"
        # The pipe ends only once the last process that holds it has.
        assert select.select([reader], [], [], 30)[0] and reader.read(1) == b""


def test_both_ends_of_a_flood_are_kept(case):
    printed = run_case(case, CommandBackend(shell("echo first; yes | head -c 3000000; echo last"), 60)).printed
    assert (printed[:5], printed[-4:], len(printed) < 5000) == ("first", "last", True)


def test_a_file_s_name_is_never_run(tmp_path, monkeypatch):
    (odd := tmp_path / "a b;$(touch ran)'").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(odd))
    monkeypatch.chdir(tmp_path)
    assert verdict(write_abs(odd / "abs"), script(tmp_path, RIGHT)).outcome == "passed"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"ofm_name": [], "ofm_file": []}, "name an output"),
        ({"ofm_name": ["other"]}, "no output named"),
        ({"ifm_file": ["missing.npy"]}, "missing.npy"),
        ({"tosa_file": "missing.tosa"}, "no such file"),
        ({"ofm_file": ["../out.npy"]}, "outside its folder"),
        ({"ofm_file": ["graph.tosa"]}, "one name"),
        ({"expected_result_file": 3}, "expected_result_file"),
    ],
)
def test_a_damaged_case_does_not_pass(case, fields, detail):
    edit(case, **fields)
    found = verdict(case, interpreter)
    assert (found.outcome, detail in found.detail) == ("unusable", True)


def test_a_wrong_expected_file_is_blamed_on_the_case(case):
    edit(case, expected_result_file=json.loads(case.description.read_text())["ifm_file"])
    assert "expected file is not" in verdict(case, interpreter).detail


def test_a_refusal_for_want_of_a_file_is_no_pass(case):
    edit(case, expected_failure=True, tosa_file="missing.tosa")
    assert verdict(suite_cases(case.description.parent)[0], shell("exit 1")).outcome == "unusable"


@pytest.mark.parametrize(("body", "outcome"), [("exit 1", "passed"), ("true", "accepted"), ("kill -9 $$", "crashed")])
def test_an_illegal_case_of_arm_s(case, body, outcome):
    edit(case, expected_failure=True)
    assert verdict(suite_cases(case.description.parent)[0], shell(body)).outcome == outcome


def changed(change):
    return lambda file, inputs: [change(array) for array in interpreter(file, inputs).values()]


@pytest.mark.parametrize(("factor", "outcome"), [(1 + 2**-23, "passed"), (1 + 2**-12, "wrong")])
def test_floats_are_held_to_their_bounds(tmp_path, factor, outcome):
    case = write_case(tmp_path / "exp", op("EXP", [t("fp32", 3)]), [np.array([2, 3, 4], np.float32)])
    found = verdict(case, changed(lambda y: y * np.float32(factor)))
    assert found.outcome == outcome
    assert outcome == "passed" or found.first_wrong.low < np.exp(2) < found.first_wrong.high < found.first_wrong.value


@pytest.mark.parametrize(("offset", "outcome"), [(0, "passed"), (1, "unjudged")])
def test_a_result_with_no_bounds_passes_only_if_it_is_ours(tmp_path, offset, outcome):
    case = write_case(tmp_path / "two", op("EXP", [op("EXP", [t("fp32", 2)])]), [np.array([0.3, 1], np.float32)])
    assert verdict(case, changed(lambda y: y + offset)).outcome == outcome


@pytest.mark.parametrize(
    ("dtype", "change", "cause"),
    [
        ("i8", lambda y: y[::-1], "wrong places"),
        ("i8", lambda y: y * 0, "every value is the same"),
        ("i8", lambda y: y ^ 1, "off by one"),
        ("i8", lambda y: np.where(y == 127, -128, y), "wrap"),
        ("i8", lambda y: np.where(y == 20, 127, y), "clipped"),
        ("i8", lambda y: np.append(y[:5], y[:3]), "end of an axis"),
        ("fp32", lambda y: np.where(y == 3, np.nan, y), "NaN"),
        ("fp32", lambda y: np.where(y == 3, np.inf, y), "infinity"),
        ("fp32", lambda y: y * np.float32(1.001), "less accurate"),
    ],
)
def test_the_likely_cause(tmp_path, dtype, change, cause):
    values = np.array([3, 127, 20, -9, 40, 50, 60, 70], np.int8 if dtype == "i8" else np.float32)
    case = write_case(tmp_path / "copy", op("IDENTITY", [t(dtype, 8)]), [values])
    assert cause in verdict(case, changed(change)).cause


def raising(error):
    def backend(file, inputs):
        raise error

    return backend


@pytest.mark.parametrize(
    ("backend", "message"),
    [
        (raising(Refusal("not today")), "refused a legal graph: not today"),
        (raising(KeyError("slip")), "crashed: it raised KeyError"),
        (raising(SystemExit(0)), "crashed"),
        (lambda file, inputs: None, "gave no result"),
        (lambda file, inputs: [], "gave no result"),
        (lambda file, inputs: list(inputs.values()), r"at \[0, 1\] it is -2, and must be 2"),
        (changed(lambda y: y.astype(float)), "wrong type"),
    ],
)
def test_a_function_fails_its_test(case, backend, message):
    with pytest.raises(AssertionError, match=message):
        assert_passes(case, backend)


def test_a_known_failure_passes_its_test_until_it_is_mended(case, tmp_path):
    (known := tmp_path / "known.txt").write_text("refused abs\n")
    assert_passes(case, interpreter)
    assert_passes(case, raising(Refusal()), known_failures=known)
    with pytest.raises(AssertionError, match="no longer fails"):
        assert_passes(case, interpreter, known_failures=known)


@pytest.mark.parametrize("backend", [None, "", "true", "true '{desc}", "no-such-program {desc}"])
def test_a_wrong_back_end_is_wrong_usage(case, backend):
    with pytest.raises(UsageError):
        assert_passes(case, backend)
