"""From a file to its findings: read it, map it if it is a model, and judge the graph."""

from __future__ import annotations

import os

from tosa_rules import VERSIONS, TargetError, parse_target, widest_target
from tosa_validator.engine import assess
from tosa_validator.errors import UnreadableError, UsageError
from tosa_validator.findings import verdict_of
from tosa_validator.formats.sniff import identify
from tosa_validator.formats.source import load
from tosa_validator.graph import Graph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Mapping, Sequence

    from tosa_rules import Target
    from tosa_validator.formats.source import Data
    from tosa_validator.tflite.model import Model, Operator

MODEL_VERSION = "1.0"


class Examination:
    """A graph, the model that it was mapped from if any, and how it stands against a target.

    `mapped` are the model's operators that the graph computes, whether or not they became any node.
    """

    def __init__(
        self,
        graph: Graph,
        target: Target,
        accepted: Container[str],
        model: Model | None = None,
        assumptions: Sequence[str] = (),
        mapped: Sequence[Operator] = (),
    ) -> None:
        assessment = assess(graph, target, accepted)
        self.graph = graph
        self.target = target
        self.model = model
        self.assumptions = list(assumptions)
        self.mapped = mapped
        self.findings = assessment.findings
        self.requires = assessment.requires
        self.needs = assessment.needs
        if model is not None and verdict_of(self.findings) != "conforms":
            from tosa_validator.mapping.advice import advised

            self.findings = [advised(finding, model) for finding in self.findings]


def examine(
    source: str | os.PathLike[str] | Data | Graph,
    target: Target | None = None,
    *,
    input_shapes: Mapping[str, Sequence[int]] | None = None,
    rounding: str | None = None,
    signature: str | None = None,
    accepted: Container[str] = (),
) -> Examination:
    content = _read(source)
    if isinstance(content, Graph):
        if input_shapes or signature is not None:
            raise UsageError("input shapes and signatures are for TFLite models, and this is a TOSA graph")
        return _with_later_versions(lambda each: Examination(content, each, accepted), target or _own_target(content))

    from tosa_validator.mapping import map_model

    def examine_model(each: Target) -> Examination:
        mapped = map_model(content, each, input_shapes, rounding, signature)
        return Examination(mapped.graph, each, accepted, content, mapped.assumptions, mapped.operators)

    return _with_later_versions(examine_model, target or widest_target(MODEL_VERSION))


def _read(source: str | os.PathLike[str] | Data | Graph) -> Model | Graph:
    if isinstance(source, Graph):
        return source
    data = load(source) if isinstance(source, str | os.PathLike) else source
    kind = identify(data)
    if kind == "tflite":
        from tosa_validator.tflite.reader import read_model

        return read_model(data)
    if kind == "tosa":
        from tosa_validator.formats.tosa import reader as tosa

        return tosa.read_graph(data)
    from tosa_validator.formats.mlir import reader as mlir

    return mlir.read_graph(data)


def _own_target(graph: Graph) -> Target:
    try:
        return parse_target(graph.target) if graph.target else widest_target(graph.version or MODEL_VERSION)
    except TargetError as error:
        raise UnreadableError(f"the file states a target that cannot be used: {error}") from None


def _with_later_versions(examine_at: Callable[[Target], Examination], target: Target) -> Examination:
    """Where no target of this version would do, look for what it requires in the later ones."""
    examination = examine_at(target)
    if examination.requires is None and not _is_hopeless(examination):
        for version in VERSIONS[VERSIONS.index(target.version) + 1 :]:
            later = examine_at(target.at_version(version))
            if later.requires is not None:
                examination.requires, examination.needs = later.requires, later.needs
                break
    return examination


def _is_hopeless(examination: Examination) -> bool:
    """What could not be read, mapped or settled is no better under another version."""
    return verdict_of(examination.graph.findings) != "conforms" or verdict_of(examination.findings) != "violates"
