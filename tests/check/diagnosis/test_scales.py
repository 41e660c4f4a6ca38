"""A tensor that its scale has destroyed is put down to what the model really does."""

import pytest

from tests.check.diagnosis.models import SCORES, Chain, masked, offset


def joined(scale, *, scores=True, moved=False, own_scale=1 / 256):
    """A head whose small values take the scale of large ones, as a converter writes it."""
    chain = Chain()
    image, shared = chain.x, {"scale": scale, "zero_point": -128}
    boxes = chain.then("RELU", details=shared).x
    chain.x = image
    chain.then("LOGISTIC", details=SCORES) if scores else chain.then("RELU", details={"scale": own_scale})
    chain.then("QUANTIZE", details=shared)
    if moved:
        chain.then("RESHAPE", None, chain.m.constant([1, 8]), details=shared)
    return chain.then("CONCATENATION", None, boxes, shape=(1, 16), details=shared, axis=1)


def causes(chain):
    return [cause for cause in chain.check().causes if cause.id == "destroyed-tensor"]


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(
    ("pixels", "left"), [(640, "one value"), (320, "2 values"), (96, "4 values"), (32, "9 values")]
)
def test_scores_that_share_the_scale_of_boxes(pixels, left, moved):
    (cause,) = causes(joined(pixels / 255, moved=moved))
    assert f"leaves the scores only {left}" in cause.summary
    assert [each.operator for each in cause.culprits] == ["CONCATENATION"]
    assert "mask" not in cause.summary + cause.advice


def test_a_huge_shared_scale_is_reported_once():
    (cause,) = causes(joined(100.0))
    assert len(cause.findings) == 1


@pytest.mark.parametrize("scale", [1 / 255, 1.3 / 255, 4 / 255])
def test_normalized_boxes_leave_the_scores_alone(scale):
    assert not causes(joined(scale))


def test_other_values_count_only_where_the_model_gives_them_out():
    (cause,) = causes(joined(2.5, scores=False))
    assert "Scores" not in cause.summary and "only one value" in cause.summary
    assert not causes(joined(2.5, scores=False).then("RELU"))
    assert not causes(joined(2.5, scores=False, own_scale=0.5))
    assert causes(joined(2.5).then("RELU"))


def test_a_mask_is_blamed_only_before_a_softmax():
    (cause,) = causes(masked(4e6))
    assert "mask" in cause.summary and "Mask" in cause.advice
    report = offset(4e6).check()
    assert [cause.id for cause in report.causes] == ["destroyed-tensor"]
    assert "mask" not in report.to_json().lower()
