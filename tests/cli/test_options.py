"""An option that is declared is documented, read, and offered by the library too. Wrong usage is named."""

import inspect
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

import tosa_validator
from tosa_validator import __version__
from tosa_validator.check.options import CHECK_OPTIONS, CheckKeywords, Options
from tosa_validator.cli import commands
from tosa_validator.cli.command_line import parse
from tosa_validator.cli.commands import NAMES, Command, command_named
from tosa_validator.core.declared_options import Option, whole_number

PACKAGE = Path(tosa_validator.__file__).parent


def test_every_command_is_registered():
    assert {each.name for each in pkgutil.iter_modules(commands.__path__)} == set(NAMES)


def test_no_command_loads_numpy_before_it_runs():
    code = "import sys; from tosa_validator.cli.commands import *; [*map(command_named, NAMES)]; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True, cwd=PACKAGE.parent).split()


@pytest.mark.parametrize("name", NAMES)
def test_a_command_lists_and_reads_its_own_options(name):
    module = import_module(f"{commands.__name__}.{name}")
    own = {key: each for key, each in vars(module).items() if isinstance(each, Option) and key not in vars(commands)}
    shared = [*CHECK_OPTIONS.values(), commands.TARGET]
    assert set(own.values()) == {each for each in module.COMMAND.options if each not in shared}
    assert [key for key in own if f"arguments[{key}]" not in inspect.getsource(module)] == []


@pytest.mark.parametrize("name", CHECK_OPTIONS)
def test_an_option_of_a_check_is_offered_and_read(name):
    option = CHECK_OPTIONS[name]
    assert option.name == name
    assert name in CheckKeywords.__annotations__
    readers = [*(PACKAGE / "check").rglob("*.py"), *(PACKAGE / "compile").glob("*.py")]
    assert any(re.search(rf"options\.{name}\b", path.read_text()) for path in readers)


def test_a_flag_that_is_left_out_gives_the_library_s_default():
    assert parse(["check", "int.tflite"]).check_options() == Options()


@pytest.mark.parametrize(("name", "function"), [(n, each) for n in NAMES for each in command_named(n).library])
def test_the_library_has_the_options_of_its_command(name, function):
    parameters = inspect.signature(getattr(tosa_validator, function)).parameters
    options = {each.name for each in command_named(name).options if not each.command_only}
    assert set(parameters) - {"source"} == options


def test_the_library_refuses_an_option_of_another_command():
    with pytest.raises(TypeError, match="got an unexpected keyword argument 'accept'"):
        tosa_validator.export("int.tflite", "out.tosa", accept=["ADD.types"])


def test_a_new_command_brings_its_own_settings(command, folder, monkeypatch):
    size = Option("--size", "N", "a size", setting=True, convert=whole_number, default=1)
    module = ModuleType(f"{commands.__name__}.sized")
    module.COMMAND = Command("prints its size", {}, [commands.TARGET, size], library=[])
    module.run = lambda arguments: print(arguments[size], arguments.settings()) or 0
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for user in "command_line", "config":
        monkeypatch.setattr(f"tosa_validator.cli.{user}.NAMES", (*NAMES, "sized"))
    assert command("sized").out == "1 None\n"
    (folder / "pyproject.toml").write_text("[tool.tosa-validator]\nsize = 8")
    assert command("sized").out == "8 pyproject.toml: size = 8\n"
    assert command("sized", "--size", 2).out == "2 None\n"
    outcome = command("check", "int.tflite")
    assert (outcome.status, "size" in outcome.out) == (0, False)
    (folder / "pyproject.toml").write_text("[tool.tosa-validator]\nsize = -8")
    assert "pyproject.toml: size takes a whole number, not -8" in command("check", "int.tflite").err


def test_options_may_stand_between_paths_and_end_at_two_dashes():
    assert parse(["check", "a", "-t", "T", "b"]).typed["paths"] == ["a", "b"]
    typed = parse(["check", "--target=T", "--", "-odd.tflite"]).typed
    assert (typed["target"], typed["paths"]) == (["T"], ["-odd.tflite"])


@pytest.mark.parametrize("name", NAMES)
def test_help(command, name):
    outcome = command(name, "--help")
    assert outcome.status == 0
    assert all(option.flag in outcome.out for option in command_named(name).options)


def test_version(command):
    assert command("--version").out == f"tosa-validate {__version__}\n"


@pytest.mark.parametrize(
    ("argv", "advice"),
    [
        ([], "commands:"),
        (["chek", "int.tflite"], "did you mean check?"),
        (["int.tflite"], "run: tosa-validate check int.tflite"),
        (["--no-config", "check", "int.tflite"], "the command must come before --no-config"),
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
