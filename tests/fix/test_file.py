"""All that a fix does not change survives it, as LiteRT's own reader of the schema sees the two files."""

import io
import os
import subprocess
import sys
import threading
import zipfile

import numpy as np
import pytest

import tosa_validator as tv
from tests.cli.models import ROOT
from tests.fix.fixing import INT, fixed, fixed_alike, float_io, main_of, quantized, then
from tests.formats.tflite.models import branching, patched
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.reader import read_model
from tosa_validator.formats.tflite.schema.options import FIELDS, TABLE_OF
from tosa_validator.formats.tflite.table_reader import read_tables
from tosa_validator.formats.tflite.table_tree import Blob, Table
from tosa_validator.formats.tflite.writer import Writer


def unpacked(data):
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated", reason="needs the project's `oracles` extra")
    return plain(schema.ModelT.InitFromPackedBuf(data, 0))


def plain(value):
    if isinstance(value, list | np.ndarray):
        return [plain(item) for item in value]
    return {name: plain(field) for name, field in vars(value).items()} if hasattr(value, "__dict__") else value


def written(root):
    return b"".join(Writer().pieces(root))


def with_metadata(m, *names):
    root, _ = read_tables(m.build())
    root["description"] = "made by hand"
    root["metadata"] = [Table("Metadata", name=name, buffer=len(root["buffers"]) + at) for at, name in enumerate(names)]
    root["buffers"] += [Table("Buffer", data=Blob(f"<{name}>".encode())) for name in names]
    return written(root)


def every_options_table():
    m = ModelBuilder()
    for builtin, table in TABLE_OF.items():
        kinds = {name: kind for name, (_, kind, _, _) in FIELDS[table].items()}
        values = {name: "text" if kind == "string" else [1, 2] if kind[0] == "[" else 1 for name, kind in kinds.items()}
        m.op(builtin, [], []).options = values
    return m


@pytest.mark.parametrize("model", [every_options_table, branching, float_io])
def test_tables_are_written_as_they_were_read(model):
    data = model().build()
    assert unpacked(written(read_tables(data)[0])) == unpacked(data)


def test_a_debug_index_of_zero_survives():
    """Its default is -1, so zero must be written."""
    data = patched(float_io(), "SubGraph", {5: 0})
    assert read_tables(written(read_tables(data)[0]))[0]["subgraphs"][0]["debug_metadata_index"] == 0


def test_custom_options_sparsity_and_blockwise_scales_survive():
    m = float_io()
    scales = m.constant(np.ones((2, 2), np.float16), name="scales")
    blocks = m.constant(np.ones((2, 64), np.int8), "INT4", name="blocks", blockwise=(scales, None, 32))
    sparse = m.constant(np.eye(4, dtype=np.int8), sparsity=(1, 2), scale=1.0, name="sparse")
    m.custom("Vendor", [blocks, sparse], [m.output("INT32", (1,))], options=b"\xff\0opaque")
    data, _ = fixed(m, accept_custom="Vendor")
    old, new = (unpacked(each)["subgraphs"][0] for each in (m.build(), data))
    assert bytes(new["operators"][-1]["customOptions"]) == b"\xff\0opaque"
    assert new["tensors"][-2] == old["tensors"][-2] != {}
    assert main_of(data).operators[-1].inputs[0].blockwise.scales.name == "scales"
    (signature,) = read_model(data).signatures
    assert (signature.key, signature.inputs["x"].name, signature.outputs["y"].name) == ("serve", "image", "scores")


def test_metadata_survives_and_what_is_stale_is_named():
    names = "min_runtime_version", "TFLITE_METADATA", "mine", "OfflineMemoryAllocation"
    data, changes = fixed_alike(with_metadata(float_io(), *names))
    model = unpacked(data)
    assert model["description"] == b"made by hand"
    kept = {entry["name"].decode(): bytes(model["buffers"][entry["buffer"]]["data"]) for entry in model["metadata"]}
    assert kept == {name: f"<{name}>".encode() for name in names[:3]}
    assert [change.name for change in changes if change.kind == "metadata"] == list(names[1:])


def with_archive(data):
    file = io.BytesIO(data)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("vocabulary.txt", "word\n" * 99, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def test_an_appended_archive_counts_from_the_start_of_the_new_file():
    data, _ = fixed_alike(with_archive(float_io().build()))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert [archive.read(name) for name in archive.namelist()] == [b"cat\ndog\n", b"word\n" * 99]
    assert data[int.from_bytes(data[-6:-2], "little") :].startswith(b"PK\1\2")


def test_a_damaged_archive_is_not_passed_on():
    with pytest.raises(tv.UnreadableError, match=r"zip archive .* Bad CRC-32"):
        fixed(with_archive(float_io().build()).replace(b"cat", b"cot"))


def test_other_appended_bytes_survive():
    data, changes = fixed(float_io().build() + b"signed by us")
    assert data.endswith(b"signed by us")
    assert changes[-1].message.startswith("The data after the model (12 bytes) was kept but has moved")


def test_weights_outside_the_flatbuffer_stay_outside_and_aligned():
    m = ModelBuilder()
    weights = np.arange(-50, 51, dtype=np.int8)
    m.outputs.append(then(m, "ADD", [quantized(m, m.input("FLOAT32", (101,))), m.constant(weights, scale=0.05)]))
    root, _ = read_tables(m.build())
    root["buffers"][1] = Table("Buffer", offset=root["buffers"][1]["data"], size=101)
    data, _ = fixed_alike(written(root))
    buffer = unpacked(data)["buffers"][1]
    assert (buffer["data"], buffer["offset"] % 16, data[buffer["offset"] :]) == (None, 0, weights.tobytes())


def test_a_field_from_a_newer_schema_is_not_lost_in_silence():
    class Newer(Writer):
        def write(self, layout, *values):
            return self.table(layout.codes + "i", *values, 5 if layout.name == "Tensor" else None)

    with pytest.raises(tv.UnreadableError, match="a field of its Tensor table is newer"):
        fixed(float_io().build(Newer()))


def test_a_file_that_turns_out_wrong_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("tosa_validator.fix.fixing.rewrite", lambda data, *others: others[-1].write(data))
    with pytest.raises(tv.OutputError, match="the fixed model breaks"):
        tv.fix_model(float_io().build(), tmp_path / "out.tflite", INT)
    assert not list(tmp_path.iterdir())


def test_a_pipe_can_be_the_output(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.tflite")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    tv.fix_model(with_archive(float_io().build()), pipe, INT)
    reader.join()
    assert tv.validate(received[0], INT).conforms
    assert zipfile.ZipFile(io.BytesIO(received[0])).read("labels.txt") == b"cat\ndog\n"


_MEASURED = r"""
import re, sys
from tosa_validator import fix_model

def peak():
    return int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]) >> 10

before = peak()
assert fix_model(*sys.argv[1:]).changes
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
def test_memory_does_not_grow_with_the_weights(tmp_path):
    m, layer = ModelBuilder(), bytes(2048 * 2048)
    x = quantized(m, m.input("FLOAT32", (1, 2048)))
    for _ in range(40):
        weights = m.tensor("INT8", (2048, 2048), scale=0.01, data=layer)
        x = then(m, "FULLY_CONNECTED", [x, weights, m.constant(np.ones(2048, np.int32), scale=0.0005)])
    m.outputs.append(x)
    paths = tmp_path / "large.tflite", tmp_path / "fixed.tflite"
    paths[0].write_bytes(m.build())
    said = subprocess.run([sys.executable, "-c", _MEASURED, *paths, INT], capture_output=True, check=True, cwd=ROOT)
    assert paths[1].stat().st_size > 160 << 20
    assert int(said.stdout) < 64
    for path in paths:
        path.unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_file_is_not_renamed_while_it_is_mapped_which_windows_forbids(tmp_path, monkeypatch):
    m = ModelBuilder()
    x = m.input("INT8", (1 << 20,), scale=0.5)
    m.outputs.append(then(m, "MAXIMUM", [x, m.constant(np.ones(1 << 20), "INT8", scale=0.5)]))
    replace, mapped = os.replace, []

    def watching(old, new):
        with open("/proc/self/maps") as maps:
            mapped.append(old in maps.read())
        replace(old, new)

    monkeypatch.setattr(os, "replace", watching)
    tv.fix_model(m.build(), tmp_path / "fixed.tflite", INT)
    assert mapped == [False]
