import gc
import io
import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tosa_validator
from tests.cli import models
from tests.cli.models import FP, INT, ROOT, chain
from tests.report.reports import samples
from tosa_validator import (
    ConformanceError,
    Graph,
    Node,
    Region,
    Report,
    Tensor,
    UnreadableError,
    UsageError,
    assert_conforms,
    export,
    validate,
)
from tosa_validator.formats.tflite.builder import ModelBuilder


def test_each_kind_of_source(tmp_path):
    data = chain("FLOAT32")
    path = tmp_path / "model.tflite"
    path.write_bytes(data)
    with path.open("rb") as file:
        sources = [path, str(path), file, data, bytearray(data), memoryview(data), io.BytesIO(data)]
        reports = [validate(source, INT) for source in sources]
    assert {(report.verdict, report.requires) for report in reports} == {("violates", FP)}
    assert [report.file for report in reports] == [str(path)] * 3 + ["<bytes>"] * 4


def test_a_graph_built_in_memory():
    x, y, z = Tensor("fp32", (4,)), Tensor("fp32", (4,)), Tensor("fp32", (5,), name="z")
    report = validate(Graph([Region("main", [x], [Node("ABS", [x], [y]), Node("EXP", [y], [z])], [z])]), FP)
    assert [(each.location.operator, each.status, each.reads_from) for each in report.operators] == [
        ("ABS", "conforms", ()),
        ("EXP", "violates", (0,)),
    ]


@pytest.mark.parametrize("source", [b"", b"not a model", chain("INT32")[:90], "missing.tflite", io.BytesIO()], ids=type)
def test_unreadable_input(source):
    with pytest.raises(UnreadableError):
        validate(source)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "ethos-u58"}, "ethos-u85"),
        ({"target": ["ethos-u85"]}, "a target is a string"),
        ({"rounding": "up"}, '"double" or "single"'),
        ({"input_shapes": {"x": (1, -4)}}, "sizes from 1"),
        ({"signature": "serve"}, "no signature"),
        ({"accept": ["nothing.known"]}, "nothing.known"),
        ({"source": 3}, "not int"),
        ({"source": io.StringIO()}, "mode 'rb'"),
    ],
)
def test_wrong_arguments(options, message):
    with pytest.raises(UsageError, match=message):
        validate(**{"source": chain("INT32")} | options)


@pytest.mark.parametrize("shape", ["1x9", [1, 9], np.array([1, 9])], ids=type)
def test_input_shapes(shape):
    (operator,) = validate(models.open_width(), input_shapes={"x": shape}).operators
    assert operator.nodes == ("ADD(i32[1,9], i32[1,9]) -> i32[1,9]",)


def test_a_report_on_one_signature_says_so():
    m = ModelBuilder()
    for key, subgraph, type in ("whole", m, "INT32"), ("real", m.subgraph(), "FLOAT32"):
        x = subgraph.input(type, (4,))
        subgraph.op("ADD", [x, x], [subgraph.output(type, (4,))])
        m.signature(key, subgraph)
    assert validate(m.build(), INT).verdict == "violates"
    report = validate(m.build(), INT, signature="whole")
    assert [operator.status for operator in report.operators] == ["conforms", "unchecked"]
    assert 'only the signature "whole"' in str(report)


def test_accepting_changes_the_verdict_but_not_the_requirement():
    report = validate(chain("FLOAT32"), INT, accept="ADD.types")
    assert (report.verdict, report.requires, report.operators[0].status) == ("conforms", FP, "accepted")
    report = validate(chain("Detect", "INT32"), INT, accept_custom=["Detect"])
    assert (report.verdict, report.requires) == ("conforms", None)


def test_what_follows_an_accepted_operator_is_still_checked():
    m = ModelBuilder()
    y = m.tensor("FLOAT32", (4,))
    m.custom("Detect", [m.input("INT32", (4,))], [y])
    m.op("ADD", [y, y], [m.output("FLOAT32", (4,))])
    assert validate(m.build(), INT, accept_custom=["Detect"]).verdict == "violates"


def test_what_was_not_checked_cannot_be_accepted():
    assert validate(models.open_width(), accept=["mapping.unknown-dimension"]).verdict == "undecided"


def test_reports_load_again():
    for report in samples().values():
        for copy in Report.from_json(report.to_json()), Report.from_dict(report.to_dict()), pickled(report):
            assert copy == report
            assert str(copy) == str(report)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def test_a_damaged_report_is_unreadable():
    result = validate(chain("FLOAT32"), INT).to_dict()
    damaged = [result | {key: 1.5} for key in result] + [result | {"verdict": "conforms"}, result | {"findings": [{}]}]
    texts = [json.dumps({"schema": 1, "results": [each]}) for each in damaged]
    for text in [*texts, "", "[]", "[" * 100_000, b"\xff", '{"schema": 2}', '{"schema": 1, "results": []}']:
        with pytest.raises(UnreadableError):
            Report.from_json(text)


def test_threads():
    work = [(chain(*steps), target) for steps in (["INT32"] * 9, ["FLOAT32", "Detect"]) for target in (INT, FP)] * 8
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda job: validate(*job), work)) == [validate(*job) for job in work]


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_a_report_does_not_hold_its_file_open(tmp_path):
    path = tmp_path / "large.tflite"
    m = ModelBuilder()
    m.op("ADD", [m.input("INT32", (1 << 18,)), m.constant(np.ones(1 << 18, np.int32))], [m.output("INT32", (1 << 18,))])
    path.write_bytes(m.build())
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    report = validate(path)
    gc.collect()
    assert report.conforms
    assert len(os.listdir("/proc/self/fd")) == before


def test_assert_conforms():
    assert assert_conforms(chain("INT32"), INT).requires == INT
    with pytest.raises(AssertionError, match=r"(?s)violates.*ADD\.types.*requires"):
        assert_conforms(chain("FLOAT32"), INT)


def test_export(tmp_path):
    path = tmp_path / "graph.tosa"
    with pytest.raises(ConformanceError, match="nothing was written") as raised:
        export(chain("FLOAT32"), path, INT)
    assert pickled(raised.value).report.requires == FP
    assert not path.exists()
    assert export(chain("FLOAT32"), path).requires == validate(path).requires == FP


def test_the_package_is_lazy_and_has_all_that_it_lists():
    assert all(hasattr(tosa_validator, name) for name in tosa_validator.__all__)
    assert not hasattr(tosa_validator, "valdate")
    script = "import sys, tosa_validator; print(*sorted(name for name in sys.modules if name.startswith('tosa_val')))"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout
    assert loaded.split() == ["tosa_validator", "tosa_validator.version"]


def test_a_report_is_true_only_if_it_conforms():
    assert validate(chain("INT32"), INT)
    assert not validate(chain("FLOAT32"), INT)


@pytest.mark.parametrize(
    ("operand", "cause"),
    [
        (Tensor("i32", (None,)), "-1 for an unknown size"),
        (Tensor("i32", (2.0,)), "a shape is a tuple"),
        (Tensor("i32", (2,), [1, 2]), "literal"),
        (None, "list of Tensor"),
    ],
)
def test_a_graph_of_the_wrong_objects_is_wrong_usage(operand, cause):
    result = Tensor("i32", (2,))
    with pytest.raises(UsageError, match=cause):
        validate(Graph([Region("main", [], [Node("ABS", [operand], [result])], [result])]))
