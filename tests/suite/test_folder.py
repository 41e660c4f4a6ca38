"""A suite is written whole or not at all, and never over anything."""

import errno
from pathlib import Path

import pytest

from tosa_validator.core.errors import OutputError
from tosa_validator.devices.lookup import device_named
from tosa_validator.suite.folder import SuiteOptions, write_suite


def write(folder, progress=lambda done, total: None):
    return write_suite(device_named("TOSA-1.0+INT"), folder, SuiteOptions(operators=["CLZ"], full=False), progress)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_empty_folder_is_filled_and_stays_the_same_folder(tmp_path):
    before = tmp_path.stat().st_ino
    write(tmp_path)
    assert names(tmp_path) == ["cases.jsonl", "illegal", "legal"]
    assert tmp_path.stat().st_ino == before


@pytest.mark.parametrize("name", ["notes.txt", ".hidden"])
def test_a_folder_that_is_not_empty_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(OutputError, match="the folder is not empty"):
        write(tmp_path)
    assert names(tmp_path) == [name]


@pytest.mark.parametrize(
    ("path", "said"),
    [("file", "it is not a folder"), ("dangling", "it is not a folder"), ("file/in", "not a directory")],
)
def test_what_is_not_a_folder_is_refused(tmp_path, path, said):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    with pytest.raises(OutputError, match=said):
        write(tmp_path / path)
    assert names(tmp_path) == ["dangling", "file"]
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize("name", ["", "a\0b"])
def test_what_is_not_a_name_is_refused(name):
    with pytest.raises(OutputError, match="not a folder's name"):
        write(name)


@pytest.mark.parametrize("within", [".", "new/folder"])
def test_an_interruption_leaves_nothing(tmp_path, within):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / within, interrupt)
    assert names(tmp_path) == []


@pytest.mark.parametrize("method", ["write_bytes", "rename"])
def test_a_full_disk_leaves_nothing(tmp_path, monkeypatch, method):
    original = getattr(Path, method)

    def failing(path, argument):
        if path.name == "cases.jsonl":
            raise OSError(errno.ENOSPC, "No space left on device")
        return original(path, argument)

    monkeypatch.setattr(Path, method, failing)
    with pytest.raises(OutputError, match="no space left on device"):
        write(tmp_path / "suite")
    assert names(tmp_path) == []


def test_mlir_leaves_out_a_branch_that_is_missing(tmp_path):
    options = SuiteOptions(format="mlir", operators=["COND_IF"], full=False)
    write_suite(device_named("TOSA-1.0+INT+cf+8k"), tmp_path, options, lambda *_: None)
    assert list(tmp_path.glob("illegal/COND_IF.*.mlir"))
    assert not (tmp_path / "illegal/COND_IF.then-graph-value.mlir").exists()
