"""The quick parser agrees with argparse wherever it gives an answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tosa_validator import __version__
from tosa_validator.cli.command_line import parse
from tosa_validator.cli.commands import COMMANDS, parse_plain

OPTIONS = COMMANDS["check"].options
WORDS = st.sampled_from(["a.tflite", "b c", "", "json", "double", "2", "check", "x=1", "-", "--", "-1", "--tar", "-h"])
FLAGS = st.sampled_from([flag for option in OPTIONS for flag in option.flags])


@settings(max_examples=16 * settings().max_examples)
@given(st.lists(st.one_of(st.tuples(WORDS), st.tuples(FLAGS), st.tuples(FLAGS, WORDS)), max_size=4))
def test_both_parsers_agree(groups):
    argv = ["check", *(word for group in groups for word in group)]
    if (plain := parse_plain(argv)) is not None:
        assert plain == parse(argv)


@pytest.mark.parametrize("option", OPTIONS, ids=lambda option: option.name)
def test_every_option_takes_the_quick_path(option):
    value = [] if option.is_switch else [option.choices[0] if option.choices else "value"]
    argv = ["check", "a", option.flags[0], *value, "b", option.flags[-1], *value]
    assert parse_plain(argv) == parse(argv)
    assert parse(argv).paths == ["a", "b"]


def test_other_spellings_go_to_argparse():
    argv = ["check", "--target=T", "--", "-odd.tflite"]
    assert parse_plain(argv) is None
    assert (parse(argv).target, parse(argv).paths) == (["T"], ["-odd.tflite"])


@pytest.mark.parametrize("name", COMMANDS)
def test_help(command, name):
    outcome = command(name, "--help")
    assert outcome.status == 0
    assert all(option.flags[-1] in outcome.out for option in COMMANDS[name].options)


def test_version(command):
    assert command("--version").out == f"tosa-validate {__version__}\n"


@pytest.mark.parametrize(
    ("argv", "advice"),
    [
        ([], "required: COMMAND"),
        (["chek", "int.tflite"], "did you mean check?"),
        (["int.tflite"], "run: tosa-validate check int.tflite"),
        (["check"], "required: PATH"),
        (["check", "int.tflite", "--format", "xml"], "invalid choice"),
        (["check", "int.tflite", "--jobs", "many"], "--jobs takes a whole number"),
        (["check", "int.tflite", "--target", "TOSA-1.0+INT+dubleround"], "doubleround"),
        (["check", "int.tflite", "--input-shape", "1x4"], "NAME=1x96x96x3"),
        (["check", "int.tflite", "--input-shape", "x=1x0"], "sizes from 1"),
        (["check", "int.tflite", "--input-shape", "x=1x?"], "sizes from 1"),
        (["check", "int.tflite", "--input-shape", "y=1x4"], "its inputs are 'x'"),
        (["check", "int.tflite", "--accept", "ADD.type"], "did you mean ADD.types?"),
        (["check", "int.tflite", "--config", "a", "--no-config"], "contradict"),
        (["suite", "-o", "out"], "needs a --target"),
    ],
)
def test_wrong_usage(command, argv, advice):
    outcome = command(*argv)
    assert (outcome.status, outcome.out) == (2, "")
    assert advice in outcome.err


def test_a_file_name_never_becomes_an_option(command, folder):
    (folder / "code.tflite").write_text("open('ran', 'w')")
    (folder / "--constraints=code.tflite").write_bytes((folder / "int.tflite").read_bytes())
    outcome = command("check", "--constraints=code.tflite", "int.tflite", "-f", "json")
    assert [result["file"] for result in outcome.results] == ["./--constraints=code.tflite", "int.tflite"]
    (folder / "--constraints").touch()
    outcome = command("check", "--constraints", "code.tflite", "int.tflite")
    assert (outcome.status, "both an option and a file" in outcome.err) == (2, True)
    assert not (folder / "ran").exists()
