"""What a file is when we cannot read it: the things that arrive in place of a model."""

from __future__ import annotations

import re

from tosa_validator.formats.source import Window

# Only this much of each end of a file is looked at.
_SAMPLE = 1 << 16
_SHORTEST_HEADER = 8
# With fewer line ends than this, they could all follow a carriage return by chance.
_TELLING_LINE_ENDS = 2

_TO_TFLITE = "convert it to .tflite"
_FROM_ONNX = f"{_TO_TFLITE} with onnx2tf"
_FROM_TENSORFLOW = f"{_TO_TFLITE} with tf.lite.TFLiteConverter"
_FROM_GRAPH_DEF = f"{_TO_TFLITE} with tf.compat.v1.lite.TFLiteConverter"
_FROM_PYTORCH = f"{_TO_TFLITE} with litert-torch, or lower it to .pte with ExecuTorch"
_TRANSFER = "damaged by a text-mode transfer ({}): copy it again as binary, and mark it `binary` in .gitattributes"

# A pattern for the start of the file, and what it shows. The first match counts.
_OPENINGS = (
    (rb"version https://(git-lfs|hawser)", "a Git LFS pointer, not the file itself: run `git lfs pull`"),
    (rb"/annex/objects/|(\.\./)*\.git/annex/", "a git-annex pointer, not the file itself: run `git annex get`"),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*(<!doctype html|<html|<head|<body|<!--)",
        "an HTML page, perhaps from a failed download: fetch the raw file",
    ),
    (rb"(\xef\xbb\xbf)?\s*<(\?xml|Error>)", "an XML document, perhaps from a failed download: fetch the raw file"),
    (rb"\x1f\x8b", "a gzip archive: unpack it first"),
    (rb"BZh\d1AY", "a bzip2 archive: unpack it first"),
    (rb"\xfd7zXZ\0", "an xz archive: unpack it first"),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive: unpack it first"),
    (rb"7z\xbc\xaf", "a 7-Zip archive: unpack it first"),
    (rb".{257}ustar", "a tar archive: unpack it first"),
    (rb"ML\xefR", "MLIR bytecode: turn it into text with `tosa-opt FILE -o graph.mlir`"),
    (rb"\x89HDF\r?\n", f"a Keras model in HDF5: {_FROM_TENSORFLOW}"),
    (rb".{4}BP\d\d", "an ExecuTorch program bundled with test data: check the .pte file that it was made from"),
    (rb".{4}FT\d\d", "ExecuTorch's weights, which hold no graph: check the .pte file that goes with them"),
    (rb".{4}ORTM", f"an ONNX Runtime model: take the .onnx file that it was made from, and {_FROM_ONNX}"),
    (rb".{4}CIR0", "a Circle model: check the .tflite file that it was made from"),
    (rb"GGUF", f"a GGUF model: {_TO_TFLITE}"),
    (rb'.{4}\0{4}\{\s*"', "safetensors weights, which hold no graph"),
    (rb"\x93NUMPY", "a NumPy array, which holds no graph"),
    (rb"\x80[\x02-\x05]", f"a Python pickle, perhaps a PyTorch model: {_FROM_PYTORCH}"),
    (rb"\x08\x01\x12[\x80-\xff]{0,4}[\0-\x7f]\n", f"a TensorFlow SavedModel: {_FROM_TENSORFLOW}"),
    (rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]", f"an ONNX model: {_FROM_ONNX}"),
    (
        rb"\n.{1,3}\n.{1,200}\x12.(Placeholder|Const|NoOp)",
        f"a TensorFlow GraphDef: {_FROM_GRAPH_DEF}",
    ),
    (rb"\xff\xfe.{8}T\0F\0L\0003\0", _TRANSFER.format("it was saved as UTF-16")),
    (rb"\xff\xfe|\xfe\xff", "UTF-16 text: if it is MLIR, save it as UTF-8"),
    (rb".{4}TFL[0-2]", "a TFLite model in a schema older than version 3: convert it again"),
    (rb".{8}(TFL3|TOSA)", "a flatbuffer with 4 bytes before it, perhaps its size: remove them"),
    (rb"\s*[{\[]\s*[\"{]", "JSON text: if it describes a flatbuffer, compile it with `flatc --binary`"),
)
_ZIP_MEMBERS = (
    (b"model.weights.h5", f"a Keras model: {_FROM_TENSORFLOW}"),
    (b"data.pkl", f"a PyTorch model: {_FROM_PYTORCH}"),
    (b"archive_format", f"a program saved by torch.export: {_FROM_PYTORCH}"),
    (b"saved_model.pb", f"a zip archive of a TensorFlow SavedModel: {_FROM_TENSORFLOW}"),
)


def describe(data: Window) -> str:
    """One line about a file that is in none of our formats."""
    if not len(data):
        return "the file is empty"
    head = bytes(data[:_SAMPLE])
    if re.match(rb".{5,12}(TFL3|TOSA|ET12)", head, re.DOTALL) and (damage := transfer_damage(data)):
        return damage
    if len(data) < _SHORTEST_HEADER:
        return f"truncated: the file has {len(data)} of the {_SHORTEST_HEADER} bytes that a header alone needs"
    for pattern, text in _OPENINGS:
        if re.match(pattern, head, re.DOTALL):
            return text
    if not head.strip(b"\0"):
        return "the file starts with nothing but zero bytes, perhaps from an unfinished download"
    if _is_text(head):
        return f"text that is not MLIR: it starts {head.decode(errors='replace').strip()[:40]!r}"
    return f"not a TFLite model, a TOSA graph or MLIR text: bytes 4 to 7 are {head[4:8].hex(' ')}, not TFL3 or TOSA"


def describe_zip(data: Window) -> str:
    """One line about an archive in which no model was found."""
    ends = bytes(data[:_SAMPLE]) + data[-_SAMPLE:]
    return next((text for member, text in _ZIP_MEMBERS if member in ends), "a zip archive that holds no TFLite model")


def transfer_damage(data: Window) -> str | None:
    """The signs, in a flatbuffer that could not be read, that something took it for text."""
    head = bytes(data[:_SAMPLE])
    if b"\0" not in head:
        return None
    if head.count(b"\n") == head.count(b"\r\n") >= _TELLING_LINE_ENDS:
        return _TRANSFER.format("every LF became CR LF")
    if b"\xef\xbf\xbd" in head and b"\xff" not in head:
        return _TRANSFER.format("bytes that are not UTF-8 were replaced")
    return None


def _is_text(head: bytes) -> bool:
    return re.search(rb"[\0-\x08\x0e-\x1f]", head) is None
