"""LiteRT-LM and MediaPipe bundles."""

import mmap
import zipfile

import numpy as np
import pytest

from tests.formats.container_files import (
    INT,
    MODEL_SECTION,
    TOKENIZER_SECTION,
    WEIGHTS_SECTION,
    abs_graph,
    abs_model,
    litertlm,
    task,
)
from tests.formats.tflite.models import Patched
from tests.shared import SHARED, needs_shared
from tosa_validator import UnreadableError, validate
from tosa_validator.check.library import open_source
from tosa_validator.core import limits
from tosa_validator.formats.tflite.builder import ModelBuilder
from tosa_validator.formats.tflite.layouts import layout_of

GOOD, BAD = abs_model(), abs_model("FLOAT32")


def section(data, role=None):
    return MODEL_SECTION, role, data


def failing(data):
    return {finding.location.part for finding in validate(data, INT).findings if finding.severity == "error"}


def test_each_model_of_a_litertlm_bundle_is_checked_under_its_role():
    words = TOKENIZER_SECTION, None, b"words"
    data = litertlm(words, section(GOOD, "embedder"), section(BAD, "decoder"), section(BAD, "decoder"), section(BAD))
    assert failing(data) == {"decoder", "decoder#2", "section4"}


def test_a_section_of_an_unknown_type_is_checked_if_it_is_a_model_and_otherwise_named():
    assert failing(litertlm(section(GOOD), (99, None, BAD))) == {"section1"}
    assert [each.rule for each in validate(litertlm(section(GOOD), (99, None, b"?"))).findings] == [
        "bundle.unknown-section"
    ]


@needs_shared
def test_a_real_litertlm_bundle_has_only_its_models_as_parts():
    parts = open_source(SHARED / "field/litert-torch/hf_llama_model.litertlm").parts
    assert [part.name for part in parts] == ["tf_lite_prefill_decode", "tf_lite_embedder"]


def test_a_litertlm_bundle_with_no_model_never_conforms():
    assert validate(litertlm((TOKENIZER_SECTION, None, b"words"))).verdict == "undecided"


def test_weights_in_their_own_section_are_joined_to_their_model():
    m = ModelBuilder()
    m.op("ADD", [m.tensor("INT32", (2,)), m.input("INT32", (2,))], [m.output("INT32", (2,))])
    only_the_first = iter([1, 0, 0])
    external = {
        8: lambda w: w.tables([w.write(layout_of("ExternalBufferGroup"), w.string("tflite_weights"))]),
        9: lambda w: w.tables([w.write(layout_of("ExternalBuffer"), 1, 0, 4, 8)]),
    }
    model = section(m.build(Patched(("Model", external), ("Tensor", {10: lambda _: next(only_the_first)}))), "decoder")
    data = litertlm(model, (WEIGHTS_SECTION, "decoder", b"....12345678"))
    assert validate(data).conforms
    assert open_source(data).parts[0].content.subgraphs[0].tensors[0].data == b"12345678"
    assert validate(litertlm(model, (WEIGHTS_SECTION, "embedder", bytes(12)))).verdict == "undecided"
    with pytest.raises(UnreadableError, match="past the end of the weights"):
        validate(litertlm(model, (WEIGHTS_SECTION, "decoder", bytes(11))))


@pytest.mark.parametrize("padding", [0, 2, 4])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_models_in_an_archive_are_found_by_content_at_any_depth(compression, padding):
    inner = task({"weights.bin": BAD, "good.tflite": GOOD}, compression)
    members = {"TF_LITE_A": BAD, "hand.task": inner, "labels.txt": b"module", "__MACOSX/._a.tflite": b"\0\5\26\7"}
    assert failing(bytes(padding) + task(members, compression)) == {"TF_LITE_A", "hand.task/weights.bin"}


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_member_does_not_hide_another_of_its_name():
    assert failing(task([("a", BAD), ("a", GOOD), ("a", BAD)])) == {"a", "a#3"}


@pytest.mark.parametrize("members", [{"graph": abs_graph()}, {"graph.mlir": b"module {}"}])
def test_a_graph_in_an_archive_is_not_passed_over(members):
    assert validate(task({"a.tflite": GOOD, **members})).verdict == "undecided"


def nested(depth):
    return task({"a": nested(depth - 1) if depth > 1 else GOOD})


def encrypted(data):
    at = data.rindex(b"PK\1\2") + 8
    return data[:at] + b"\1" + data[at + 1 :]


TWO_ARCHIVES = task({"a.task": task({"a": GOOD}), "b.task": task({"b": BAD})})
REFUSED = {
    "in b: truncated": litertlm(section(GOOD), section(BAD[:100], "b")),
    "in b: not a TFLite model": litertlm(section(GOOD), section(b"", "b")),
    "section 1 at byte": litertlm(section(GOOD), (WEIGHTS_SECTION, None, bytes(9)))[:-1],
    "version 2.7": litertlm(section(GOOD), version=2),
    "more than 64 models": litertlm(*[section(GOOD)] * 65),
    "in b.tflite: truncated": task({"a": GOOD, "b.tflite": BAD[:100]}),
    "in TF_LITE_B: a Git LFS pointer": task({"a": GOOD, "TF_LITE_B": b"version https://git-lfs.github.com/spec/v1"}),
    "in b.task: truncated": task({"a": GOOD, "b.task": task({"b": BAD})[:-30]}),
    "leaves out the first": TWO_ARCHIVES[: TWO_ARCHIVES.index(b"b.task")],
    "in b: it is encrypted": encrypted(task({"a": GOOD, "b": BAD})),
    "another method than deflate": task({"a": GOOD}, zipfile.ZIP_BZIP2),
    "nested more than 4 deep": nested(5),
    "holds more than 64 models": task({str(index): GOOD for index in range(65)}),
    "list of members is over": task({f"{index:050000}": b"" for index in range(50)}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_named_though_the_rest_would_conform(cause):
    with pytest.raises(UnreadableError, match=cause):
        validate(REFUSED[cause])


@pytest.mark.parametrize(
    ("limit", "enough", "cause"),
    [("MAX_EXPANDED_BYTES", 2 * len(GOOD), "zip -0"), ("MAX_ZIP_MEMBERS", 3, "more than 2 members")],
)
def test_limits_are_for_the_whole_bundle(monkeypatch, limit, enough, cause):
    data = task({"a": GOOD, "b": GOOD, "labels.txt": bytes(5000)}, zipfile.ZIP_DEFLATED)
    monkeypatch.setattr(limits, limit, enough)
    assert validate(data).conforms
    monkeypatch.setattr(limits, limit, enough - 1)
    with pytest.raises(UnreadableError, match=cause):
        validate(data)


@pytest.mark.parametrize("bundle", [lambda model: litertlm(section(model)), lambda model: task({"odd": model})])
def test_weights_are_views_of_the_file(tmp_path, bundle):
    m = ModelBuilder()
    weights = np.zeros(1 << 18, np.int32)
    m.op("ADD", [m.constant(weights), m.input("INT32", weights.shape)], [m.output("INT32", weights.shape)])
    (tmp_path / "bundle").write_bytes(bundle(m.build()))
    (part,) = open_source(tmp_path / "bundle").parts
    assert isinstance(part.content.subgraphs[0].tensors[0].data.obj, mmap.mmap)
