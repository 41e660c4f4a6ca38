"""The .vgf around the modules."""

import numpy as np
import pytest

from tests.formats.tosa.graphs import convolution
from tests.formats.vgf import files
from tests.formats.vgf.files import adding, assembled, module_of, vgf, words
from tests.oracles import run_reference
from tosa_validator import UsageError, export, validate
from tosa_validator.formats.vgf.reader import read_parts


def found(data):
    report = validate(data)
    return report.verdict, [(each.rule, each.location and each.location.part) for each in report.findings]


@pytest.mark.parametrize("version", [(0, 3), (0, 4), (0, 5)])
def test_each_version_gives_the_graph_its_weights(version):
    (part,) = read_parts(memoryview(vgf(adding(), version=version)))
    assert list(part.content.entries[0].nodes[0].inputs[1].data.values()) == list(range(40))


def test_a_finding_names_its_segment():
    assert found(vgf(adding(), adding((3, 20)))) == ("violates", [("ADD.broadcast", "graph1")])


def test_shaders_are_named_and_never_enough_to_conform():
    assert found(vgf(adding(), "blur", "blur")) == ("conforms", [("vgf.shader", "blur"), ("vgf.shader", "blur#2")])
    assert validate(vgf("blur")).verdict == validate(vgf()).verdict == "undecided"
    report = validate(assembled([(files.SHADER_ENTRY, 5, 1, *words("blur"))]))
    assert report.verdict == "undecided" and '"blur" is a shader' in str(report)


def test_a_graph_with_no_code_is_undecided():
    assert found(vgf(adding(), None)) == ("undecided", [("vgf.no-code", "graph1")])


def test_weights_that_are_too_short_violate():
    assert found(vgf(adding(weights=range(39)))) == ("violates", [("vgf.constant", None)])


@pytest.mark.parametrize("resources", [{0: (2, 21)}, {1: (40,)}])
def test_a_resource_must_have_the_shape_of_its_tensor(resources):
    assert found(vgf(adding(), resources=resources)) == ("violates", [("vgf.resource", None)])


def test_the_resources_say_which_dimensions_are_open():
    data = vgf(adding((-1, 20)))
    assert "--input-shape input_0=?x20" in str(validate(data))
    verdicts = [validate(data, input_shapes={"input_0": (batch, 20)}).verdict for batch in (2, 3)]
    assert verdicts == ["conforms", "violates"]
    with pytest.raises(UsageError, match=r"is \?x20, so it cannot be 2x1"):
        validate(data, input_shapes={0: (2, 1)})


def test_an_open_output_must_come_out_as_its_resource():
    data = vgf(adding((-1, 20)), resources={1: (3, 20)})
    assert validate(data, input_shapes={0: (2, 20)}).verdict == "violates"
    assert validate(vgf(adding((-1, 20)), resources={1: (2, 20)}), input_shapes={0: (2, 20)}).conforms


def test_a_segment_is_only_the_graph_that_it_runs():
    module = files.after_another_graph()
    (part,) = read_parts(memoryview(vgf(module)))
    assert [entry.name for entry in part.content.entries] == ["main"]
    assert validate(vgf(module), "TOSA-1.0+INT").conforms
    assert validate(module.spirv(), "TOSA-1.0+INT").verdict == "violates"


def test_the_export_computes_what_the_graph_does(tmp_path):
    graph = convolution()
    data = vgf(module_of(graph))
    assert export(data, tmp_path / "out.mlir").conforms and validate(tmp_path / "out.mlir").conforms
    export(data, tmp_path / "out.tosa")
    inputs = [np.random.default_rng(0).integers(-128, 128, each.shape, np.int8) for each in graph.entries[0].inputs]
    ((got,),), ((want,),) = (run_reference(each, [inputs]) for each in ((tmp_path / "out.tosa").read_bytes(), graph))
    assert want.any() and np.array_equal(got, want)
