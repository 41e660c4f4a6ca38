import flatbuffers
import pytest

from tests.formats.tflite.models import with_word
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.flatbuffer import FlatBuffer, Layout
from tosa_validator.formats.tflite.writer import Writer

RECORD = Layout("Record", "i@x?@q", {0: 7})


def finished(writer, root):
    writer.out.Finish(root)
    return bytes(writer.out.Output())


@pytest.fixture
def record():
    w = Writer()
    return finished(w, w.table("i@i?@q", None, w.string("name"), 99, True, w.vector("h", [1, -2]), -(2**40)))


def read(data):
    file = FlatBuffer(data)
    number, name, retired, flag, items, wide = file.root(RECORD)
    return number, file.string(name), retired, flag, file.vector(items, "h"), wide


def test_fields_defaults_and_deprecated_slots(record):
    assert read(record) == (7, "name", 0, True, (1, -2), -(2**40))


def test_slots_past_the_vtable_are_absent():
    w = Writer()
    assert read(finished(w, w.table("i", 3))) == (3, "", 0, False, (), 0)


@pytest.mark.parametrize(("codes", "expected"), [("", []), ("i", [3]), ("x", [0]), ("ii", [3, 4])])
def test_slots_past_the_layout_are_ignored(codes, expected):
    w = Writer()
    assert FlatBuffer(finished(w, w.table("iii", 3, 4, 5))).root(Layout("Short", codes)) == expected


def test_every_cut_is_reported_with_both_sizes(record):
    needed = record.index(b"name") + len(b"name\0")
    for size in range(needed):
        with pytest.raises(UnreadableError, match=rf"truncated.* has {size} bytes, but .* at byte \d+ needs \d+"):
            read(record[:size])


def test_a_string_needs_its_terminator(record):
    with pytest.raises(UnreadableError, match="lacks its terminator"):
        read(record.replace(b"name\0", b"names"))


def test_bytes_that_are_not_utf8_are_escaped(record):
    assert read(record.replace(b"name", b"\xc3\xa9\xffe"))[1] == "é\\xffe"


@pytest.mark.parametrize(("root", "fault"), [(0, "points at itself"), (18, "misaligned"), (2**32 - 4, "needs")])
def test_the_root_offset_is_checked(record, root, fault):
    with pytest.raises(UnreadableError, match=fault):
        read(with_word(record, 0, root))


def test_a_vtable_before_the_file_does_not_wrap_around(record):
    with pytest.raises(UnreadableError, match="has its vtable at byte -"):
        read(with_word(record, record[0], record[0] + 8))


@pytest.mark.parametrize(("distance", "fault"), [(0, "points at itself"), (2**20, "a field of the One table")])
def test_a_reference_is_checked_even_if_it_is_never_followed(distance, fault):
    w = Writer()
    with pytest.raises(UnreadableError, match=fault):
        FlatBuffer(finished(w, w.table("I", distance))).root(Layout("One", "@"))


def test_a_huge_count_is_refused_before_anything_is_allocated(record):
    position = FlatBuffer(record).root(RECORD)[4]
    with pytest.raises(UnreadableError, match=f"the vector at byte {position} needs 8,589,934,"):
        read(with_word(record, position, 2**32 - 1))


def test_a_blob_is_a_view_of_the_file():
    builder = flatbuffers.Builder()
    builder.Finish(builder.CreateByteVector(b"abc"))
    data = bytes(builder.Output())
    blob = FlatBuffer(data).blob(data[0])
    assert (blob, blob.obj) == (b"abc", data)


@pytest.mark.parametrize("method", [FlatBuffer.string, lambda file, at: file.vector(at, "B")])
def test_shared_offsets_exhaust_the_budget(method):
    w = Writer()
    file = FlatBuffer(finished(w, w.table("@", w.tables([w.string("x" * 4000)] * 4000))))
    positions = file.tables(*file.root(Layout("List", "@")))
    with pytest.raises(UnreadableError, match="past a limit"):
        for position in positions:
            method(file, position)
