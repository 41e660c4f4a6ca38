"""Judges a graph that has unknown dimensions, with the input shapes that the user gives or with none."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import replace

from tosa_validator.check.options import Options
from tosa_validator.core.errors import UsageError
from tosa_validator.core.findings import VERDICT_OF_KIND, Finding
from tosa_validator.core.limits import MAX_NAME_LENGTH
from tosa_validator.devices.device import Device
from tosa_validator.engine import rules
from tosa_validator.engine.inference.propagation import infer_shapes
from tosa_validator.engine.judge import Judgement, judge
from tosa_validator.formats.mlir.rules import UNKNOWN_SIZE
from tosa_validator.graph.input_keys import could_be, inputs_by_key, open_keys
from tosa_validator.graph.nodes import Graph, Tensor, is_dynamic
from tosa_validator.mapping.input_shapes import spelled

_OPEN_RULES = (rules.UNKNOWN_DIMENSION.id, UNKNOWN_SIZE.id)
_MOST_NAMED = 8
_LONGEST_TYPED = 40
_NO_SIZE = "; no sizes of the unknown dimensions would make the graph legal"
_AFTER_A_FAULT = "Mend the other findings first: no shape can be inferred for the result of an illegal operator."
_NO_SHAPE_HELPS = "Mend the other findings first, since they hold for every input shape. Then pass --input-shape."
_NOT_INFERRED = "This shape does not follow from those of the inputs: write the graph again with every size in it."

_Given = dict[Tensor, tuple[int, ...]]


def given_shapes(graph: Graph, options: Options) -> _Given:
    """Returns the shapes for this graph's inputs. Raises UsageError for a wrong name or shape."""
    keys, still_open = inputs_by_key(graph), open_keys(graph)
    given: _Given = {}
    defaults = {key: shape for key, shape in options.default_shapes.items() if key in still_open}
    for shapes in (defaults, options.input_shapes):
        these: _Given = {}
        for key, shape in shapes.items():
            if key not in keys:
                raise UsageError(f"the graph has no input {key!r}; {_listed_inputs(graph)}")
            # Several functions may have an input of this name, and it is meant for those that need it.
            for tensor in [each for each in keys[key] if is_dynamic(each)] or keys[key]:
                if not could_be(tensor, shape):
                    raise UsageError(f"the input {key!r} is {_pattern(tensor)}, so it cannot be {spelled(shape)}")
                if these.setdefault(tensor, shape) != shape:
                    raise UsageError(f"the input {key!r} is given two shapes, by its name and by its position")
        given |= these
    return given


def judged_with_shapes(
    graph: Graph, given: _Given, device: Device, options: Options
) -> tuple[Graph, Judgement, list[str]]:
    """Infers shapes from those given, and returns the new graph, its judgement and the assumptions."""
    inference = infer_shapes(graph, device.target, given)
    judgement = judge(inference.graph, device.target, options.accept, device.name is not None)
    findings = judgement.findings + inference.findings
    if any(map(is_dynamic, _inputs(inference.graph))):
        hint = _what_to_type(inference.graph, options.input_prefix)
    else:
        hint = _AFTER_A_FAULT if any(map(_is_violation, findings)) else _NOT_INFERRED
    judgement.findings = _with_hint(findings, hint)
    assumptions = [
        f'input "{before.name or position}" is {_pattern(before)}, and was checked as {_pattern(after)}'
        for position, (before, after) in enumerate(zip(_inputs(graph), _inputs(inference.graph), strict=True))
        if is_dynamic(before) and not is_dynamic(after)
    ]
    return inference.graph, judgement, assumptions


def look_at_every_size(graph: Graph, judgement: Judgement, device: Device, options: Options) -> None:
    """Adds what is wrong whatever the unknown sizes are. The graph stays undecided even if only one size would do."""
    inference = infer_shapes(graph, device.target, {})
    told = {(each.rule, each.location) for each in judgement.findings}
    found = judge(inference.graph, device.target, options.accept, device.name is not None).findings + inference.findings
    new = [each for each in found if _is_violation(each) and (each.rule, each.location) not in told]
    hint = _NO_SHAPE_HELPS if new else _what_to_type(graph, options.input_prefix)
    judgement.findings = _with_hint(judgement.findings, hint)
    judgement.findings += (replace(each, detail=each.detail + _NO_SIZE) for each in new)


def _is_violation(finding: Finding) -> bool:
    return VERDICT_OF_KIND[finding.kind] == "violates"


def _inputs(graph: Graph) -> list[Tensor]:
    return [tensor for entry in graph.entries for tensor in entry.inputs]


def _pattern(tensor: Tensor) -> str:
    return spelled(tensor.shape) if tensor.ranked else "of unknown rank"


def _as_typed(tensor: Tensor) -> str:
    if not tensor.ranked:
        return "SHAPE"
    return spelled(tensor.shape) if tensor.shape else "scalar"


def _listed_inputs(graph: Graph) -> str:
    first = graph.entries[0].inputs if graph.entries else []
    names = [f"{position} ({each.name!r})" if each.name else str(position) for position, each in enumerate(first)]
    more = " and more" * (len(names) > _MOST_NAMED)
    return f"its inputs are {', '.join(names[:_MOST_NAMED])}{more}" if names else "it has none"


def _with_hint(findings: Iterable[Finding], hint: str) -> list[Finding]:
    return [replace(each, hint=hint) if each.rule in _OPEN_RULES else each for each in findings]


def _is_awkward(name: str) -> bool:
    return len(name) > _LONGEST_TYPED or name.startswith("-") or shlex.quote(name) != name


def _what_to_type(graph: Graph, prefix: str) -> str:
    # An input goes by its name, or by its position if the name is awkward to type.
    key_of: dict[Tensor, str] = {}
    for key, inputs in sorted(inputs_by_key(graph).items(), key=lambda item: _is_awkward(item[0])):
        for tensor in inputs:
            key_of.setdefault(tensor, shlex.quote(prefix + key[:MAX_NAME_LENGTH]))
    wanted = [each for each in key_of if is_dynamic(each)]
    flags = [f"--input-shape {key_of[each]}={_as_typed(each)}" for each in wanted or list(key_of)[:1]]
    if not flags:
        return _NOT_INFERRED
    if not wanted:
        return f"Pass {flags[0]}, and the other shapes are inferred from the inputs."
    more = " and so on" * (len(flags) > _MOST_NAMED)
    how = "a size for each '?'" if all(each.ranked for each in wanted) else "shapes such as 1x96x96x3"
    return f"Pass {' '.join(dict.fromkeys(flags[:_MOST_NAMED]))}{more}, with {how}."
