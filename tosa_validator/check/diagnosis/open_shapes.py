"""Causes that lie in a model's open dimensions."""

import shlex
from collections.abc import Iterator

from tosa_validator.check import rules
from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.claims import Explanation, ModelCase, explains_models, places
from tosa_validator.check.edges import entry_subgraphs
from tosa_validator.mapping import rules as mapping_rules
from tosa_validator.mapping.input_shapes import spelled
from tosa_validator.report.cause_wording import listed
from tosa_validator.report.wording import shortened


@explains_models(kinds.UNKNOWN_SHAPE)
def unknown_shape(case: ModelCase) -> Iterator[Explanation]:
    if not (unknown := case.claim(lambda finding: finding.rule == mapping_rules.UNKNOWN_DIMENSION.id)):
        return
    names = {place.tensor for place in places(unknown)}
    inputs = [each for subgraph in entry_subgraphs(case.model) for each in subgraph.inputs if each.name in names]
    shapes = {each.name: spelled(each.signature or each.shape) for each in inputs}
    stated = listed(f'"{shortened(name)}" is {shape}' for name, shape in shapes.items())
    flags = " ".join(f"--input-shape {shlex.quote(name)}={shape}" for name, shape in shapes.items())
    # What could not be checked may instead follow from an operator that has no mapping.
    if not any(finding.kind == "unmappable" for finding in case.part.findings):
        waiting = case.claim(lambda finding: finding.rule == mapping_rules.NOT_CHECKED.id)
    else:
        waiting = []
    summary = f"The input {stated}, and TOSA has only fixed shapes."
    advice = f"Check again with {flags}, and a size for each '?'."
    yield Explanation(kinds.UNKNOWN_SHAPE, summary, places(unknown), unknown + waiting, advice)


@explains_models(kinds.PLACEHOLDER_SHAPES)
def placeholder_shapes(case: ModelCase) -> Iterator[Explanation]:
    if findings := case.claim(lambda finding: finding.rule == rules.PLACEHOLDER_SHAPES.id):
        summary = (
            "The model has open dimensions, and stores placeholders for some of its shapes. Vela cannot parse such a "
            ".tflite, or compiles it for the wrong shapes. TFLite Micro trusts them too, and fails or gives wrong "
            "results."
        )
        advice = "Convert with a fixed batch, as in keras.Input(shape, batch_size=1), and no other open dimension."
        if case.is_from_torch:
            advice = "Convert with a fixed batch, and no dynamic_shapes."
        yield Explanation(kinds.PLACEHOLDER_SHAPES, summary, places(findings), findings, advice, fix_flags=())
