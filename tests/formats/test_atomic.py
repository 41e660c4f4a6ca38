import errno
import os
import stat

import pytest

from tosa_validator.core.errors import OutputError
from tosa_validator.formats.atomic import replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and POSIX permissions")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def write(path, inputs=()):
    with replacing(path, inputs) as file:
        file.write(b"new")


def test_a_new_file_has_the_usual_permissions(old):
    new = old.with_name("n" * 250)
    write(new, [old, old.with_name("missing")])
    assert (new.read_bytes(), new.stat().st_mode) == (b"new", old.stat().st_mode)
    assert set(old.parent.iterdir()) == {old, new}


def test_a_file_is_replaced_only_at_the_end_and_keeps_its_permissions(old):
    old.chmod(0o640)
    with replacing(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", 0o640)


def test_a_symbolic_link_stays_one(old):
    link = old.with_name("link")
    link.symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert old.read_bytes() == b"new"


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left on device"), OutputError)],
)
def test_a_failure_leaves_nothing(old, raised, seen):
    for path in (old, old.with_name("new")):
        with pytest.raises(seen), replacing(path) as file:
            file.write(b"half")
            raise raised
    assert list(old.parent.iterdir()) == [old]
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_refused_under_any_name(old, link):
    other = old.with_name("other")
    link(old, other)
    for output, source in ((old, old), (other, old), (old, other)):
        with pytest.raises(OutputError, match="it is the input"):
            write(output, [source])
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("missing/out", "missing does not exist"),
        ("", "is a directory"),
        ("new/", "cannot write"),
        ("old/out", "not a directory"),
        ("a\0b", "not a file name"),
    ],
)
def test_a_path_that_cannot_be_written(old, name, words):
    with pytest.raises(OutputError, match=words):
        write(f"{old.parent}/{name}")
    assert list(old.parent.iterdir()) == [old]


def test_a_pipe_is_written_to(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_a_closed_pipe_is_one_line():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb"), pytest.raises(OutputError, match="broken pipe"):
        write(f"/dev/fd/{writer}")


def test_a_descriptor_that_leads_to_a_file_is_written_to(old):
    with old.open("ab") as redirected:
        link = old.with_name("stdout")
        link.symlink_to(f"/dev/fd/{redirected.fileno()}")
        write(link)
    assert old.read_bytes() == b"oldnew"
