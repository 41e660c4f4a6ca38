"""What each fuzzer runs and starts from. A harness catches only the exception that is documented for bad input."""

import io
import json
import re
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from codegen.project import Project
from codegen.rules.checks import build_check
from tests.formats.container_files import sample_litertlms, sample_programs, sample_tasks
from tests.formats.mlir.texts import FORMS
from tests.formats.tflite.models import branching, calling, convolution
from tests.formats.tflite.samples import SAMPLES, sample_model
from tests.formats.tosa.graphs import EXAMPLES
from tests.formats.vgf.files import sample_modules, sample_vgfs
from tests.mapping.recurrent_models import integer_lstm
from tests.npu.models import compiled_samples
from tests.npu.streams import hand_written_files
from tests.oracles import worker
from tosa_language.constraints import load_constraints
from tosa_language.errors import SpecError
from tosa_rules import PRESETS, VERSIONS, TargetError, parse_target, widest_target
from tosa_validator import Graph, Report, Tensor, UnreadableError, validate
from tosa_validator.check.checking import check
from tosa_validator.check.exporting import stated_graph
from tosa_validator.check.library import device_of, open_source
from tosa_validator.check.options import Options
from tosa_validator.core.errors import UsageError
from tosa_validator.devices.lookup import device_named
from tosa_validator.formats.registry import Writer, writer_for
from tosa_validator.graph.traversal import located_nodes
from tosa_validator.npu.arena import dtype_of
from tosa_validator.npu.errors import FaultyFile, NotModelled
from tosa_validator.npu.executor import Executor
from tosa_validator.suite.generator import tables_of
from tosa_validator.suite.single import legal_case

ROOT = Path(__file__).parent.parent
_TARGETS = (None, None, "ethos-u85", "TOSA-1.0+FP+8k", "TOSA-1.1+INT+FP+int64+8k")
_MOST_VALUES_TO_EXPORT = 100_000
_MOST_NPU_WORK = 1 << 23


class Harness(NamedTuple):
    run: Callable[[bytes], object]
    seeds: Callable[[], Iterable[bytes]]
    is_flatbuffer: bool = False


def check_file(data: bytes) -> Report | None:
    """Validates at a target that the bytes choose, and renders the report."""
    try:
        report = validate(data, _target_for(data))
    except UnreadableError:
        return None
    str(report).encode()
    assert json.loads(report.to_json())["results"][0]["verdict"] == report.verdict
    return report


def check_and_export(data: bytes) -> None:
    """What conforms must conform again in both formats. Only `export` computes the constants of a mapping."""
    report = check_file(data)
    if report is None or not report.conforms:
        return
    for part in check(open_source(data), device_of(_target_for(data)), Options())[1]:
        _require_sound_exports(stated_graph(part, target_given=True))


def _target_for(data: bytes) -> str | None:
    return _TARGETS[zlib.crc32(data) % len(_TARGETS)]


def _require_sound_exports(graph: Graph) -> None:
    tensors = _tensors(graph)
    if sum(tensor.data.count for tensor in tensors if tensor.data) > _MOST_VALUES_TO_EXPORT:
        return
    # Level `none` allows dimensions that a .tosa file has no bits for.
    fits_tosa = all(size < 1 << 31 for tensor in tensors for size in tensor.shape)
    for name in ("graph.mlir", "graph.tosa") if fits_tosa else ("graph.mlir",):
        again = validate(_written(graph, writer_for(name)), graph.target)
        assert again.conforms, f"{name}: {again}"


def run_compiled(data: bytes) -> None:
    """A compiled file runs twice, or is found to be wrong or beyond the executor."""
    try:
        executor = Executor(data, worker(), most_work=_MOST_NPU_WORK)
        for value in 3, 100:
            executor.invoke(
                [np.broadcast_to(dtype_of(x).type(value), x.shape) for x in executor.model.subgraphs[0].inputs]
            )
    except (UnreadableError, FaultyFile, NotModelled):
        return


def check_target(data: bytes) -> None:
    try:
        target = parse_target(data.decode(errors="surrogateescape"))
    except TargetError as error:
        assert str(error).isprintable()
        return
    assert parse_target(str(target)) == target


def check_constraints(data: bytes) -> None:
    """A file of spec/constraints is refused, or becomes code that Python compiles."""
    project = _project()
    spec = project.specs[VERSIONS[-1]]
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "fuzzed.toml").write_bytes(data)
            constraints = load_constraints(Path(folder))
        for operator in spec.operators:
            if own := [each for each in constraints if operator.name in each.operators]:
                compile("\n".join(build_check(operator, spec, project.supplement, own).lines), "check", "exec")
    except SpecError:
        return


def check_device(data: bytes) -> None:
    """A user's device file loads and judges some graphs, or is refused by name."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "board.toml")).write_bytes(data)
        try:
            device = device_named(path)
            for graph in _graphs_for_devices():
                assert all(finding.message for finding in device.breaches(graph))
        except UsageError as error:
            assert str(error).startswith(f"{path}: ") and str(error).isprintable(), error


@cache
def _graphs_for_devices() -> list[Graph]:
    cases = (legal_case(table, parse_target("ethos-u85"), Random(table.name)) for table in tables_of(VERSIONS[0]))
    return [case.graph for case in cases if case]


def _device_files() -> Iterator[bytes]:
    """Each built-in device, and each of its limits alone under its header."""
    for path in sorted((ROOT / "spec/devices").glob("*.toml")):
        header, _, rest = path.read_text().partition("\n[families]")
        families, *limits = re.split(r"\n(?=\[)", rest)
        yield path.read_bytes()
        yield from (f"{header}\n[families]{families}\n{limit}".encode() for limit in limits if "after =" not in limit)


@cache
def _project() -> Project:
    return Project(ROOT)


def _tensors(graph: Graph) -> set[Tensor]:
    nodes = [*graph.variables, *(node for node, _ in located_nodes(graph))]
    parts = [part for node in nodes for part in (*node.inputs, *node.outputs, *node.attributes.values())]
    parts += [tensor for entry in graph.entries for tensor in (*entry.inputs, *entry.outputs)]
    return {part for part in parts if isinstance(part, Tensor)}


def _written(graph: Graph, writer: Writer) -> bytes:
    file = io.BytesIO()
    writer(graph, file)
    return file.getvalue()


def _graph_files(name: str) -> Iterator[bytes]:
    graphs = [make() for make in EXAMPLES]
    for version in VERSIONS:
        cases = (legal_case(table, widest_target(version), Random(table.name)) for table in tables_of(version))
        graphs += [case.graph for case in cases if case]
    return (_written(graph, writer_for(name)) for graph in graphs)


def _mlir_texts() -> list[bytes]:
    return [*(text.encode() for text in FORMS.values()), *_graph_files("graph.mlir")]


def _models() -> Iterator[bytes]:
    yield from (model.build() for model in (convolution(), branching(), calling(2), integer_lstm("LSTM", units=2)))
    for builtin in SAMPLES:
        yield from (sample_model(builtin, type) for type in ("FLOAT32", "INT32", "INT64", "BOOL"))
        yield from (sample_model(builtin, type, quantized=True) for type in ("INT8", "UINT8", "INT16"))


def _target_texts() -> list[bytes]:
    texts = [*PRESETS, *map(widest_target, VERSIONS), "tosa_1.1.0.draft + PRO-INT+EXT-INT16+cf+var+none"]
    return [str(text).encode() for text in texts]


def _constraint_files() -> Iterator[bytes]:
    """Each constraint in a file of its own, for one operator."""
    for constraint in _project().constraints:
        fields = {name: getattr(constraint, name) for name in ("holds", "when", "message", "unless_target_has", "kind")}
        fields |= {f"let.{name}": text for name, text in constraint.let.items()} | {"meaning": "m", "hint": "h"}
        lines = [f"{key} = {json.dumps(value)}" for key, value in fields.items() if value]
        yield "\n".join([f"[{constraint.operators[0]}.rule]", *lines]).encode()
    yield (ROOT / "spec/constraints/windows.toml").read_bytes()


HARNESSES = {
    "tosa": Harness(check_file, lambda: _graph_files("graph.tosa"), is_flatbuffer=True),
    "mlir": Harness(check_file, _mlir_texts),
    "tflite": Harness(check_and_export, _models, is_flatbuffer=True),
    "pte": Harness(check_and_export, sample_programs, is_flatbuffer=True),
    "litertlm": Harness(check_and_export, sample_litertlms, is_flatbuffer=True),
    "task": Harness(check_file, sample_tasks, is_flatbuffer=True),
    "vgf": Harness(check_and_export, sample_vgfs, is_flatbuffer=True),
    "spirv": Harness(check_file, sample_modules, is_flatbuffer=True),
    "compiled": Harness(run_compiled, lambda: [*hand_written_files(), *compiled_samples()], is_flatbuffer=True),
    "target": Harness(check_target, _target_texts),
    "device": Harness(check_device, _device_files),
    "constraints": Harness(check_constraints, _constraint_files),
}
