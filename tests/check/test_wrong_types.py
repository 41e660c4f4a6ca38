"""An argument of the wrong type is a UsageError, and a kept exception holds no file open."""

import gc
import inspect
import io
import os

import pytest

import tosa_validator as tv
from tests.cli.models import INT, chain
from tosa_validator import strategies

MODEL = chain("INT32")
JUNK = [
    None,
    5,
    2.5,
    True,
    b"x",
    "x",
    [],
    [5],
    [[5]],
    (None,),
    {5: 5},
    {"x": None},
    {"x"},
    object(),
    io.StringIO(),
]


def with_node(op="ABS", attributes=None, origin=None, dtype="i32", name="x", **graph):
    x, y = tv.Tensor(dtype, (1,), name=name), tv.Tensor("i32", (1,))
    return tv.Graph([tv.Region("main", [x], [tv.Node(op, [x], [y], attributes, origin)], [y])], **graph)


def keywords_of(function):
    return inspect.getfullargspec(function).kwonlyargs


CALLS = {
    "source": lambda junk: tv.validate(junk),
    "target": lambda junk: tv.validate(MODEL, junk),
    **{
        name: lambda junk, name=name: tv.validate(MODEL, **{name: junk})
        for name in keywords_of(tv.validate)
    },
    "output": lambda junk: tv.export(MODEL, junk),
    **{
        f"export {name}": lambda junk, name=name: tv.export(MODEL, "out.tosa", **{name: junk})
        for name in keywords_of(tv.export)
    },
    "fix source": lambda junk: tv.fix_model(junk, "out.tflite"),
    "fix output": lambda junk: tv.fix_model(MODEL, junk),
    **{
        f"fix {name}": lambda junk, name=name: tv.fix_model(MODEL, "out.tflite", **{name: junk})
        for name in keywords_of(tv.fix_model)
    },
    "verify source": lambda junk: tv.verify_model(junk),
    **{
        # With a float target the model does not conform, so no runtime starts.
        f"verify {name}": lambda junk, name=name: tv.verify_model(MODEL, "TOSA-1.0+FP", **{name: junk})
        for name in keywords_of(tv.verify_model)
    },
    "operator": lambda junk: tv.supports(junk, INT),
    "supports target": lambda junk: tv.supports("ABS", junk),
    "operand": lambda junk: tv.supports("CONV2D", INT, input=junk),
    "attribute": lambda junk: tv.supports("CONV2D", INT, stride=junk),
    "offered operator": lambda junk: tv.offered_by(junk),
    "version": lambda junk: tv.offered_by("ABS", junk),
    "literal type": lambda junk: tv.literal(junk, (1,), [1]),
    "literal shape": lambda junk: tv.literal("i8", junk, [1]),
    "literal values": lambda junk: tv.literal("i8", (1,), junk),
    "constraint": lambda junk: tv.constraint(junk),
    "origin": lambda junk: tv.constraint("ABS", origin=junk),
    "from_json": lambda junk: tv.Report.from_json(junk),
    "from_dict": lambda junk: tv.Report.from_dict(junk),
    "kind": lambda junk: tv.Finding("user.mine", junk, "it is wrong"),
    **{
        f"graph {name}": lambda junk, name=name: str(tv.validate(with_node(**{name: junk})))
        for name in ("op", "attributes", "origin", "dtype", "name", "variables", "version", "target", "findings")
    },
    "strategy target": lambda junk: strategies.legal_graphs(junk),
    "strategy operator": lambda junk: strategies.legal_graphs(INT, junk),
    "strategy rule": lambda junk: strategies.illegal_graphs(INT, junk),
    "strategy version": lambda junk: strategies.targets(junk),
}  # fmt: skip


@pytest.mark.parametrize("name", CALLS)
def test_only_our_own_errors_come_out(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused, foreign = 0, []
    for junk in JUNK:
        try:
            CALLS[name](junk)
        except tv.ValidatorError:
            refused += 1
        except Exception as error:
            foreign.append((junk, error))
    assert foreign == []
    assert refused or name == "attribute"


@pytest.mark.parametrize(
    ("content", "call"),
    [
        (MODEL[:40], tv.validate),
        (MODEL, lambda path: tv.validate(path, signature="absent")),
        (MODEL, lambda path: tv.fix_model(path, path.with_name("cut.tflite"), cut_after=[99])),
        (MODEL, lambda path: tv.export(path, path / "out.tosa")),
        (chain("FLOAT32"), lambda path: tv.export(path, path.with_suffix(".tosa"), INT)),
    ],
    ids=["unreadable", "usage", "raised in a closure", "output", "conformance"],
)
def test_a_kept_exception_holds_no_descriptor(tmp_path, content, call):
    path = tmp_path / "large.tflite"
    path.write_bytes(content.ljust(1 << 20, b"\xff"))
    gc.collect()
    before = len(os.listdir("/dev/fd"))
    with pytest.raises(tv.ValidatorError) as kept:
        call(path)
    assert len(os.listdir("/dev/fd")) == before, kept.value


def test_an_error_that_the_caller_is_handling_keeps_its_frames():
    def fail(clue):
        raise KeyError

    try:
        fail(clue=7)
    except KeyError as handled:
        with pytest.raises(tv.UnreadableError):
            tv.validate(MODEL[:40])
        assert handled.__traceback__.tb_next.tb_frame.f_locals == {"clue": 7}
