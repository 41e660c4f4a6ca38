"""ExecuTorch programs."""

from pathlib import Path

import pytest

from tests.formats.container_files import FP, INT, abs_graph, delegate, program
from tests.oracles import tosa_bytes
from tests.shared import SHARED, needs_shared
from tosa_validator import Graph, Region, Tensor, UnreadableError, validate
from tosa_validator.check.library import open_source
from tosa_validator.core import limits
from tosa_validator.formats.pte import reader
from tosa_validator.graph.constants import Splat

GOOD, BAD = delegate(abs_graph()), delegate(abs_graph("fp32"), INT)


def places(report):
    return [(finding.rule, finding.location and finding.location.part) for finding in report.findings]


@pytest.mark.parametrize("inline", [False, True], ids=["segments", "inline"])
def test_every_delegate_of_every_method_is_checked(inline):
    report = validate(program({"a": [GOOD], "b": [GOOD, BAD]}, inline=inline))
    assert (report.verdict, report.operator_count) == ("violates", 3)
    assert places(report) == [("ABS.types", "b/delegate1")]


def test_each_delegate_has_the_target_that_it_states_unless_one_is_given():
    data = program({"forward": [GOOD, delegate(abs_graph("fp32"), FP)]})
    report = validate(data)
    assert (report.verdict, report.requires) == ("conforms", "TOSA-1.0+INT+FP+8k")
    assert places(validate(data, FP)) == [("ABS.types", "forward/delegate0")]


def test_a_stated_target_that_we_lack_is_named_and_can_be_overridden():
    data = program({"forward": [delegate(abs_graph("fp32"), "TOSA-1.1+FP+random")]})
    with pytest.raises(UnreadableError, match=r"in forward/delegate0: .*'random' is an extension that our version"):
        validate(data)
    assert validate(data, FP).conforms


def test_operators_on_the_cpu_are_named_in_a_warning():
    report = validate(program({"forward": [GOOD]}, cpu=["aten::sin", "aten::topk"]))
    assert (report.verdict, places(report)) == ("conforms", [("pte.cpu-operators", "forward")])
    assert "aten::sin.out, aten::topk.out" in str(report)


def test_other_delegates_are_named_and_not_checked():
    others = [delegate(b"commands", backend="EthosUBackend"), *[delegate(b"xnn", None, "XnnpackBackend")] * 2]
    report = validate(program({"forward": [GOOD, *others]}))
    assert report.conforms
    assert "1 delegate is already compiled for Ethos-U" in str(report)
    assert "2 delegates are for the backend XnnpackBackend" in str(report)


@pytest.mark.parametrize("target", [None, INT])
@pytest.mark.parametrize("methods", [{}, {"forward": []}, {"forward": [delegate(b"c", backend="EthosUBackend")]}])
def test_a_program_with_nothing_to_check_never_conforms(methods, target):
    accept = ["file.nothing-to-check", "pte.other-delegate"]
    assert validate(program(methods), target, accept=accept).verdict == "undecided"


def test_a_graph_is_checked_whatever_its_backend_is_called():
    assert validate(program({"forward": [GOOD, delegate(abs_graph("fp32"), INT, "ArmBackend")]})).verdict == "violates"


DAMAGED = {
    "in b/delegate0: truncated": program({"a": [GOOD], "b": [delegate(abs_graph()[:100])]}),
    "neither TOSA nor VGF": program({"a": [GOOD, delegate(b"something else")]}),
    "VgfBackend holds is neither": program({"a": [GOOD, delegate(b"", backend="VgfBackend")]}),
    "calls delegate 1, and its method has 1": program({"a": [GOOD]}, calls=[0, 1]),
    "segment 1 at byte": program({"a": [GOOD]}, weights=bytes(64))[:-1],
    "does not say where segments start": program({"a": [GOOD]}).replace(b"eh00", b"xx00"),
    "in the format ET13": program({"a": [GOOD]}).replace(b"ET12", b"ET13"),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damage_is_named_though_the_rest_would_conform(cause):
    with pytest.raises(UnreadableError, match=cause):
        validate(DAMAGED[cause])


def test_the_number_of_graphs_is_limited(monkeypatch):
    monkeypatch.setattr(reader, "MAX_DELEGATED_GRAPHS", 2)
    assert validate(program({"a": [GOOD] * 2})).conforms
    with pytest.raises(UnreadableError, match="more than 2 delegated graphs"):
        validate(program({"a": [GOOD] * 3}))


def test_one_large_graph_cannot_be_checked_over_and_over():
    large = delegate(abs_graph() + bytes(limits.SPARE_WORK))
    with pytest.raises(UnreadableError, match="past a limit"):
        validate(program({"a": [large] * (limits.MAX_READ_FACTOR + 2)}))


@needs_shared
@pytest.mark.parametrize(("target", "verdict"), [(None, "conforms"), ("TOSA-1.0+INT+int4+8k", "violates")])
def test_a_vgf_delegate_is_checked(target, verdict):
    report = validate(SHARED / "field/executorch/conv_vgf.pte", target)
    assert report.verdict == verdict
    assert {operator.location.part for operator in report.operators} == {"forward/delegate0"}


def resident_kib(path):
    """Of this process's mapping of the file."""
    lines = Path("/proc/self/smaps").read_text().partition(str(path))[2].splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("Rss:"))


def test_the_pages_between_weights_are_given_back(tmp_path):
    weights = [Tensor("i8", (1 << 19,), Splat("i8", 1 << 19, index)) for index in range(100)]
    graph = tosa_bytes(Graph([Region("main", [], [], weights)]))
    (tmp_path / "large.pte").write_bytes(program({"forward": [delegate(graph)]}))
    source = open_source(tmp_path / "large.pte")
    assert source.parts
    assert resident_kib(tmp_path / "large.pte") < 24 * 1024  # of 50 MiB
