import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tosa_rules import VERSIONS, TargetError, parse_target, widest_target


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("tosa-1.0+8K+Int16+fp+int", "TOSA-1.0+INT+FP+int16+8k"),
        ("TOSA-1.0.2+PRO-INT+EXT-INT16+none", "TOSA-1.0+INT+int16"),
        (" 1.0 + FP + cf + var ", "TOSA-1.0+FP+variable+controlflow"),
        ("TOSA-1.00+INT+int16", "TOSA-1.0+INT+int16"),
        ("TOSA-1.1.0+FP+mxfp", "TOSA-1.1+FP+mx-common+mx-fp4e2m1+mx-fp6e2m3+mx-fp6e3m2+mx-fp8e4m3+mx-fp8e5m2+mx-int8"),
        ("TOSA-1.1-draft+FP+mx_common", "TOSA-1.1+FP+mx-common"),
        ("Ethos-U85+FP", "TOSA-1.0+INT+FP+int16+int4+controlflow+doubleround+inexactround+8k"),
        ("ethos-u65-512", "TOSA-1.0+INT+int16+int4+doubleround+inexactround+8k"),
    ],
)
def test_spellings(text, canonical):
    assert str(parse_target(text)) == canonical
    assert parse_target(text) == parse_target(canonical)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("TOSA-1.0+INT+doublround", "did you mean 'doubleround'"),
        ("TOSA-1.0+INT+EXT-IN16", "did you mean 'int16'"),
        ("ethos-u58", "did you mean 'ethos-u85'"),
        ("TOSA-0.80+BI", "not a version"),
        ("", "not a version"),
        ("TOSA-1.0+INT+int64", "TOSA-1.1 has"),
        ("TOSA-1.0+FP+mxfp", "no 'mxfp'; TOSA-1.1 has"),
        ("TOSA-1.1.0+FP+random", "'random' is an extension that our version"),
        ("TOSA-1.1.0+FP+blockscale_ue5m3", "'blockscale_ue5m3' is an extension that our version"),
        ("TOSA-1.10+INT", "not a version"),
        ("TOSA-1.0+8k", "no profile"),
        ("TOSA-1.0+INT+bf16", "EXT-BF16 extends PRO-FP"),
        ("TOSA-1.0+INT+8k+none", "one level"),
    ],
)
def test_mistakes(text, said):
    with pytest.raises(TargetError, match=said):
        parse_target(text)


def test_equality_counts_every_part():
    texts = ["TOSA-1.0+INT", "TOSA-1.0+INT+8k", "TOSA-1.0+INT+int4", "TOSA-1.1+INT"]
    assert len({parse_target(text) for text in texts * 2}) == len(texts)
    assert pickle.loads(pickle.dumps(parse_target("ethos-u85"))) == parse_target("ethos-u85")


def test_offers():
    target = parse_target("TOSA-1.0+INT")
    assert target.offers("CONV2D", "i8", "i32")
    assert target.offers("SELECT", "i8")
    assert not target.offers("CONV2D", "i16")
    assert not target.offers("CAST", "i8", "fp32")
    assert not target.offers("MATMUL_T", "i8")


def test_another_version_keeps_what_it_can():
    assert str(parse_target("TOSA-1.1+INT+int64+int4+8k").at_version("1.0")) == "TOSA-1.0+INT+int4+8k"


WORDS = [word for version in VERSIONS for word in str(widest_target(version)).split("+")] + ["8k", "ethos-u85", "1.0.²"]


@given(
    st.sampled_from(["TOSA-1.0+INT+", "1.1+FP+", ""]),
    st.lists(st.sampled_from(WORDS) | st.text(max_size=8), max_size=5),
)
def test_any_text_is_a_target_or_a_target_error(head, words):
    try:
        target = parse_target(head + "+".join(words))
    except TargetError as error:
        assert "\n" not in str(error)
    else:
        assert parse_target(str(target)) == target
