"""Checks one model or graph: maps it if it is a model, judges the graph, and applies the device's limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from tosa_rules import VERSIONS, Target, TargetError, widest_target
from tosa_validator.check.acceptance import Acceptance, doubts
from tosa_validator.check.model_warnings import destroyed_tensors, placeholder_shapes
from tosa_validator.check.options import Options
from tosa_validator.core.errors import UnreadableError, UsageError
from tosa_validator.core.findings import Finding, verdict_of
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import built_in
from tosa_validator.engine.judge import Judgement, judge
from tosa_validator.engine.rules import UNKNOWN_DIMENSION
from tosa_validator.formats.tflite import model as tflite
from tosa_validator.graph.nodes import Graph, Tensor
from tosa_validator.mapping.building.abilities import Abilities
from tosa_validator.mapping.input_shapes import open_inputs

# What a file that states no version is checked against.
DEFAULT_VERSION = "1.0"


@dataclass(eq=False, repr=False)
class CheckedPart:
    """The graph of one part of a file, and its `judgement` for a device.

    For a model, `mapped` are the operators that the graph computes, whether or not they became any node, and
    `resized` has the true shape of each result whose stored one is a placeholder. `state` has the initial value
    of each variable that the graph takes and gives, on a device that has none.
    """

    device: Device
    graph: Graph
    judgement: Judgement
    assumptions: list[str] = field(default_factory=list)
    model: tflite.Model | None = None
    mapped: Sequence[tflite.Operator] = ()
    resized: dict[tflite.Tensor, tuple[int, ...]] = field(default_factory=dict)
    state: Sequence[Tensor] = ()
    name: str | None = None

    @property
    def findings(self) -> list[Finding]:
        return self.judgement.findings

    @property
    def requires(self) -> Target | None:
        return self.judgement.requires


def check_part(
    content: tflite.Model | Graph, device: Device | None, options: Options, name: str | None = None
) -> CheckedPart:
    """Checks one model or graph. With no device, a graph has the target that it states, and a model the widest."""
    device = (device or _own_device(content)).with_limits(options.constraints)
    part = _judged(content, device, options)
    part.name = name
    _look_in_later_versions(part, options)
    acceptance = Acceptance(options, device.limits, part.model)
    findings = acceptance.weighed(part.findings)
    if part.model is not None:
        left_open, assumed = doubts(part.model, part.mapped, findings)
        findings += left_open
        part.assumptions += assumed
    part.judgement.findings = findings + acceptance.weighed(device.breaches(part.graph, findings, options.accept))
    return part


def _own_device(content: tflite.Model | Graph) -> Device:
    if not isinstance(content, Graph):
        return Device(widest_target(DEFAULT_VERSION))
    try:
        return built_in(content.target) if content.target else Device(widest_target(content.version or DEFAULT_VERSION))
    except (TargetError, UsageError) as error:
        raise UnreadableError(f"the file states a target that cannot be used: {error}") from None


def _judged(content: tflite.Model | Graph, device: Device, options: Options) -> CheckedPart:
    if isinstance(content, Graph):
        return _judged_graph(content, device, options)
    from tosa_validator.mapping.entries import map_model  # A graph needs none of the mapping.

    still_open = open_inputs(content, options.signature)
    shapes = {name: shape for name, shape in options.default_shapes.items() if name in still_open}
    abilities = Abilities()
    if device.name:
        abilities = Abilities(device.trials(), device.too_close(), device.prefers_speed, options.exact)
    shapes |= options.input_shapes
    mapped = map_model(content, device.target, shapes, options.rounding, options.signature, abilities)
    is_named = device.name is not None
    judgement = judge(mapped.graph, device.target, options.accept, is_named)
    part = CheckedPart(device, mapped.graph, judgement, list(mapped.assumptions), content, mapped.operators)
    part.resized, part.state = mapped.resized, mapped.state
    # A device's compiler reads the file, and so knows nothing of the shapes that were given here.
    if mapped.shapes_are_stored or is_named:
        judgement.findings += placeholder_shapes(content, mapped.resized)
    judgement.findings += destroyed_tensors(content)
    return part


def _judged_graph(graph: Graph, device: Device, options: Options) -> CheckedPart:
    if options.signature is not None:
        raise UsageError("signatures are for TFLite models, and this is a TOSA graph")
    if options.input_shapes or options.default_shapes:
        from tosa_validator.check.open_graphs import given_shapes, judged_with_shapes  # It loads shape inference.

        if given := given_shapes(graph, options):
            return CheckedPart(device, *judged_with_shapes(graph, given, device, options))
    judgement = judge(graph, device.target, options.accept, for_device=device.name is not None)
    if any(finding.rule == UNKNOWN_DIMENSION.id for finding in judgement.findings):
        from tosa_validator.check.open_graphs import look_at_every_size  # It loads shape inference.

        look_at_every_size(graph, judgement, device, options)
    return CheckedPart(device, graph, judgement)


def _look_in_later_versions(part: CheckedPart, options: Options) -> None:
    """Sets `requires` to a target of a later version, if no target of this version would do."""
    judgement, target = part.judgement, part.device.target
    # What could not be read, mapped or settled is no better under another version.
    if judgement.requires or verdict_of(part.graph.findings) != "conforms":
        return
    if verdict_of(judgement.findings) == "violates":
        for version in VERSIONS[VERSIONS.index(target.version) + 1 :]:
            later = _judged(part.model or part.graph, Device(target.at_version(version)), options).judgement
            if later.requires is not None:
                judgement.requires, judgement.needs = later.requires, later.needs
                return
