import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import zipfile

import pytest

from tests.formats.tflite.models import branching, convolution
from tosa_validator.core.errors import UnreadableError
from tosa_validator.formats.registry import identify
from tosa_validator.formats.tflite.reader import read_model

MODEL = convolution().build()


def zipped(member):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(member, "not a model")
    return packed.getvalue()


def test_flatbuffers_go_by_their_identifier():
    assert identify(MODEL).name == "tflite"
    assert identify(b"\x10\0\0\0TOSA").name == "tosa"


@pytest.mark.parametrize(
    "text",
    [
        "module {}",
        "\ufeff\n// A comment\r\n  // and another\nfunc.func @main() {}",
        "//  TOSA graph\nmodule {}",
        '"builtin.module"() ({}) : () -> ()',
        "#loc1 = loc(unknown)\nmodule {}",
        "!image = tensor<4xi8>\nmodule {}",
        "{-# dialect_resources: {} #-}",
        "// padding\n" * 50_000 + "module {}",
    ],
    ids=lambda text: repr(text[:16]),
)
def test_mlir_text(text):
    assert identify(text.encode()).name == "mlir"


FOREIGN = {
    "is empty": b"",
    "has 5 of the 8 bytes": MODEL[:5],
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "git annex get": b"/annex/objects/SHA256E-s1--00.tflite\n",
    "HTML page": b"\n\n<!DOCTYPE html>\n<html></html>",
    "XML document": b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>',
    "holds no TFLite model": zipped("labels.txt"),
    "a Keras model:": zipped("model.weights.h5"),
    "PyTorch model": zipped("archive/data.pkl"),
    "gzip": gzip.compress(MODEL),
    "bzip2": bz2.compress(MODEL),
    "xz": lzma.compress(MODEL),
    "tar archive": tarfile.TarInfo("model.tflite").tobuf(),
    "pickle": pickle.dumps({"weights": [1]}),
    "HDF5": b"\x89HDF\r\n\x1a\n\0\0",
    "ONNX model": b"\x08\x08\x12\x07pytorch\x1a\x052.1.0",
    "SavedModel": b"\x08\x01\x12\xd2\xa3\x01\n\x8f\x02",
    "GraphDef": b"\n8\n\x05input\x12\x0bPlaceholder*\x0b",
    "bundled with test data": b"\x3c\0\0\0BP08eh00",
    "ExecuTorch's weights": b"\x3c\0\0\0FT01FH01",
    "safetensors": b'\x40\0\0\0\0\0\0\0{"a":{}}',
    "tosa-opt FILE": b"ML\xefR\x0dMLIR21\0",
    "older than version 3": MODEL.replace(b"TFL3", b"TFL2"),
    "4 bytes before it": len(MODEL).to_bytes(4, "little") + MODEL,
    "saved as UTF-16": MODEL.decode("latin-1").encode("utf-16"),
    "save it as UTF-8": "module {}".encode("utf-16"),
    "JSON": b'{\n  "version": 3}',
    "zero bytes": bytes(64),
    "text that is not MLIR: it starts 'Not Found'": b"Not Found\n",
    "it starts 'modules": b"modules are listed below",
    "bytes 4 to 7 are 05 06 07 08": bytes(range(1, 20)),
}


@pytest.mark.parametrize("cause", FOREIGN)
def test_other_files_are_named_in_one_line(cause):
    with pytest.raises(UnreadableError) as error:
        identify(FOREIGN[cause]).read(FOREIGN[cause])
    assert cause in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "spoil", [lambda data: data.replace(b"\n", b"\r\n"), lambda data: data.decode(errors="replace").encode()]
)
def test_a_text_mode_transfer_is_named(spoil):
    with pytest.raises(UnreadableError, match="text-mode transfer"):
        read_model(spoil(branching().build()))
