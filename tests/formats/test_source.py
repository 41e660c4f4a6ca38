import mmap
import os
import threading

import pytest

from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats import source
from tosa_validator.formats.source import load


def test_a_small_file_is_read_and_a_large_one_mapped(tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"")
    assert load(path) == b""
    path.write_bytes(b"x" * 2**20)
    assert isinstance(load(path), mmap.mmap)
    assert load(str(path))[-2:] == b"xx"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "no such file"),
        ("dangling", "a link to a file that is missing"),
        ("loop", "too many levels"),
        (".", "a folder"),
        ("saved", "SavedModel"),
        ("saved/saved_model.pb/below", "not a directory"),
        ("nul\0", "null byte"),
        (os.devnull, "a device"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, cause):
    (tmp_path / "dangling").symlink_to("missing")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / "saved_model.pb").touch()
    with pytest.raises(UnreadableError, match=cause):
        load(tmp_path / name)


def test_permission(tmp_path):
    (tmp_path / "secret").touch(mode=0)
    user = os.geteuid()
    os.seteuid(user or 65534)  # Root may read anything.
    try:
        with pytest.raises(UnreadableError, match="permission denied"):
            load(tmp_path / "secret")
    finally:
        os.seteuid(user)


def test_a_pipe_is_read_to_its_end():
    reader, writer = os.pipe()

    def send():
        with open(writer, "wb") as pipe:
            pipe.write(b"y" * 2**20)

    threading.Thread(target=send, daemon=True).start()
    assert load(f"/dev/fd/{reader}") == b"y" * 2**20
    os.close(reader)


def test_a_pipe_has_a_limit(monkeypatch):
    monkeypatch.setattr(source, "MAX_PIPED_BYTES", 10)
    reader, writer = os.pipe()
    os.write(writer, b"y" * 11)
    os.close(writer)
    with pytest.raises(UnreadableError, match="past a limit"):
        load(f"/dev/fd/{reader}")
    os.close(reader)


def test_a_named_pipe_without_a_writer_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert load(tmp_path / "pipe") == b""
