import json
from dataclasses import dataclass

import pytest

from tests.cli import models
from tosa_validator.cli.main import run


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def results(self):
        return json.loads(self.out)["results"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working directory, with a model for each verdict under an integer target."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "int.tflite").write_bytes(models.chain("INT32", "INT32"))
    (tmp_path / "float.tflite").write_bytes(models.chain("FLOAT32", "FLOAT32", "FLOAT32"))
    (tmp_path / "custom.tflite").write_bytes(models.chain("INT32", "INT32", "Detect", "INT32"))
    (tmp_path / "open.tflite").write_bytes(models.open_width())
    (tmp_path / "empty.tflite").write_bytes(b"")
    return tmp_path


@pytest.fixture
def command(capsys):
    def command(*argv):
        try:
            status = run([str(word) for word in argv])
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *capsys.readouterr())

    return command
