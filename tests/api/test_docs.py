"""The examples in the manual run."""

import re
import subprocess
import sys

import pytest

from tests.cli.models import ROOT
from tosa_validator.cli.commands import COMMANDS
from tosa_validator.cli.config import load_config
from tosa_validator.cli.main import run


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def with_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    subprocess.run([sys.executable, ROOT / "examples/build_models.py"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    "code",
    blocks("library.md", "python") + blocks("fix.md", "python") + blocks("verify.md", "python"),
    ids=lambda code: code.split("\n")[0].split("import")[1],
)
def test_library(code, with_models, monkeypatch):
    monkeypatch.chdir(with_models)
    names = {}
    exec(code, names)
    for name in names:
        if name.startswith("test_"):
            names[name]()


@pytest.mark.parametrize(
    "sample",
    [
        sample
        for page in ("README.md", "docs/command-line.md", "docs/fix.md", "docs/verify.md")
        for sample in re.findall(r"```\n\$ tosa-validate (.*?)```", (ROOT / page).read_text(), re.DOTALL)
    ],
    ids=lambda sample: sample.partition("\n")[0],
)
def test_sample_output(sample, with_models, monkeypatch, capsys):
    monkeypatch.chdir(with_models)
    arguments, _, shown = sample.partition("\n")
    run(arguments.split())
    output = capsys.readouterr().out
    ending = shown.removeprefix("...\n")
    assert (output if ending == shown else output[-len(ending) :]) == ending


def test_settings(tmp_path):
    (tmp_path / "pyproject.toml").write_text(blocks("ci.md", "toml")[0])
    config = load_config(str(tmp_path / "pyproject.toml"))
    assert [device.target for device in config.devices] == [config.device("ethos-u85").target]


def test_every_command_and_option_is_documented():
    page = (ROOT / "docs/command-line.md").read_text()
    for name, command in COMMANDS.items():
        assert f"## {name}\n" in page
        assert all(option.flags[-1] in page for option in command.options)
