"""`tosa-validate test`."""

import json
import shlex
from unittest import SkipTest
from xml.etree import ElementTree

import lxml.html
import pytest

from tests.devices.graphs import graph, op
from tests.engine.graphs import t
from tests.testing.cases import RIGHT, script, shell, write_abs
from tosa_validator import assert_passes, suite_cases
from tosa_validator.formats.registry import graph_bytes

MARKUP = "<script>alert(1)</script> ]]> &amp;"
REFUSING = shell("exit 1")


@pytest.fixture(autouse=True)
def suite(folder):
    for name in "one", "two[2]":
        write_abs(folder / "suite" / name)


def test_a_right_back_end_passes(command, folder):
    outcome = command("test", "suite", "--backend", script(folder, RIGHT))
    assert (outcome.status, outcome.out) == (0, "2 of 2 cases passed\n")


def test_failures_are_grouped_and_can_be_repeated(command, folder):
    outcome = command("test", "suite", "--backend", script(folder, "np.save(output, x)"), "--time-limit", 50)
    assert outcome.status == 1
    assert "ABS: 2 cases gave a wrong result" in outcome.out
    assert "at [0, 1] it is -2, and must be 2" in outcome.out
    [line] = [line for line in outcome.out.splitlines() if "tosa-validate test" in line]
    assert "--time-limit 50" in line
    assert "0 of 1 case passed" in command(*shlex.split(line)[1:]).out


def test_only_news_fails(command, folder):
    def status(backend, *flags):
        return command("test", "suite", "--backend", backend, *flags).status

    known = "--known-failures", "known.txt"
    assert status(REFUSING, "--write-known-failures", "known.txt") == 1
    assert [status(each, *known) for each in (REFUSING, shell("kill -9 $$"))] == [0, 1]
    mended = command("test", "suite", "--backend", script(folder, RIGHT), "--case", "two[2]", *known)
    assert (mended.status, "No longer failing" in mended.out) == (1, True)
    status(script(folder, RIGHT), "--case", "t*", "--write-known-failures", "known.txt")
    assert (folder / "known.txt").read_text().splitlines()[1:] == ["refused   one"]


def test_the_list_keeps_its_comments_and_loses_cases_that_are_gone(command, folder):
    (folder / "known.txt").write_text("# Ours\nwrong one  # see the tracker\n\nhung gone\n")
    lists = "--known-failures", "known.txt", "--write-known-failures", "known.txt"
    report = json.loads(command("test", "suite", "--backend", REFUSING, *lists, "-f", "json").out)
    assert (report["stale"], report["cases"][0]["known"]) == (["gone"], "wrong")
    assert (folder / "known.txt").read_text() == "# Ours\nrefused   one  # see the tracker\n\nrefused   two[2]\n"


def test_a_case_has_one_known_outcome(command, folder):
    (folder / "known.txt").write_text("wrong one\nrefused one\n")
    assert (
        "line 2 gives one a second"
        in command("test", "suite", "--backend", REFUSING, "--known-failures", "known.txt").err
    )


def test_an_illegal_graph_that_can_have_no_inputs_is_no_pass(command, folder):
    (folder / "huge.tosa").write_bytes(graph_bytes(graph(op("ABS", [t("i8", 1 << 30)]))))
    (folder / "cases.jsonl").write_text('{"file": "huge.tosa", "expect": ["violates"]}')
    assert "none of the cases could be run" in command("test", ".", "--backend", REFUSING).err
    with pytest.raises(SkipTest):
        assert_passes(suite_cases(".")[0], REFUSING)


def test_the_back_end_s_text_stays_text(command, folder):
    backend = shell(f"printf 'error: {MARKUP} \\033[2J \\000 \\377'; exit 1")
    outcome = command("test", "suite", "--backend", backend, "-o", "r.json", "-o", "r.xml", "-o", "r.html")
    assert "\x1b" not in outcome.out
    assert MARKUP in json.loads((folder / "r.json").read_text())["cases"][0]["printed"]
    junit = ElementTree.parse(folder / "r.xml")
    assert (junit.getroot().get("failures"), MARKUP in junit.find(".//failure").text) == ("2", True)
    page = lxml.html.fromstring((folder / "r.html").read_bytes())
    assert not page.xpath("//script")
    assert [each.text_content() for each in page.xpath("//th | //td")] == ["", "i32", "ABS", "0/2"]
    assert MARKUP in page.get_element_by_id(page.xpath("//td/a/@href")[0][1:]).text


def test_json_has_the_first_wrong_element(command, folder):
    outcome = command("test", "suite", "--backend", script(folder, "np.save(output, x)"), "--case", "one", "-f", "json")
    [case] = json.loads(outcome.out)["cases"]
    assert case["first_wrong"] == {"index": [0, 1], "value": -2, "reference": 2, "low": 2, "high": 2}


def test_shrunk_and_failed_cases_are_kept(command, folder):
    outcome = command("test", "suite", "--backend", REFUSING, "--shrink", "--keep", "kept")
    assert "#0 ABS(i32[1,1]) -> i32[1,1]" in outcome.out
    kept = sorted(path.parent.relative_to(folder / "kept").as_posix() for path in folder.glob("kept/*/*/desc.json"))
    assert kept == ["failed/one", "failed/two[2]", "shrunk/one"]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["missing"], "not a folder"),
        (["suite", "--case", "three"], "no case has a name"),
        (["suite", "--only", "illegal"], "no illegal case"),
        (["suite", "--time-limit", "0"], "above 0"),
        (["suite", "--known-failures", "missing.txt"], "no such file"),
        (["suite", "--write-known-failures", "int.tflite"], "must be text"),
        (["suite", "--write-known-failures", "suite/one/desc.json"], "line 1 must be"),
        (["suite", "-o", "suite/one/desc.json"], "it is the input"),
        (["suite", "-o", "report.sarif"], "not sarif"),
        (["suite", "-o", "a.txt", "--write-known-failures", "a.txt"], "twice"),
        (["suite", "--keep", "suite"], "not a new or empty folder"),
    ],
)
def test_wrong_usage(command, argv, message):
    outcome = command("test", *argv, "--backend", REFUSING)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


LEGAL = '{"file": "one/graph.tosa", "expect": ["conforms"]}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no case"),
        ("[1]", "line 1 is not a case"),
        (LEGAL.replace('["conforms"]', '"conforms"'), "line 1 is not a case"),
        (LEGAL, "none of the cases can be run"),
        (LEGAL + LEGAL.replace("conforms", "violates"), "none of the legal cases has inputs"),
    ],
)
def test_a_list_of_cases_that_any_back_end_would_pass(command, folder, text, message):
    (folder / "suite/cases.jsonl").write_text(text)
    outcome = command("test", "suite", "--backend", REFUSING)
    assert (outcome.status, message in outcome.err) == (2, True)


@pytest.mark.parametrize("format", ["tosa", "mlir"])
def test_an_illegal_graph_comes_with_all_its_files(command, folder, format):
    command("suite", "-t", "TOSA-1.0+INT+8k", "--operator", "ABS", "--size", "quick", "-f", format, "-o", "own")
    has_files = shell(f'cd "${{1%/*}}" && ls input_0.npy graph.tosa graph.{format}')
    outcomes = [
        set(json.loads(command("test", "own", "--only", "illegal", "--backend", each, "-f", "json").out)["counts"])
        for each in (has_files, REFUSING)
    ]
    assert outcomes == [{"accepted", "skipped"}, {"passed", "skipped"}]
    assert "No legal case passed" in command("test", "own", "--only", "illegal", "--backend", REFUSING).out
