"""The `fix` command to advise. `fix` writes nothing unless the result conforms, so it must cure every error."""

import os
import shlex
from collections.abc import Sequence

from tosa_validator.check.diagnosis.claims import Explanation, position_of
from tosa_validator.check.edges import edges_of
from tosa_validator.check.options import MappingKeywords, Options, options_in
from tosa_validator.check.sources import Source
from tosa_validator.core.findings import Finding
from tosa_validator.devices.device import Device
from tosa_validator.formats.tflite.model import Model
from tosa_validator.mapping.input_shapes import open_inputs, spelled


def fix_command(
    source: Source,
    explained: Sequence[Explanation],
    findings: Sequence[Finding],
    device: Device | None,
    options: Options,
) -> str | None:
    curable = [why for why in explained if why.fix_flags is not None]
    model = source.parts[0].content if curable and source.parts[0].name is None else None
    if not isinstance(model, Model) or not _leaves_nothing(model, curable, findings):
        return None
    name = source.name if source.path and source.name != "-" else "model.tflite"  # `-` is standard input.
    words = ["tosa-validate", "fix", f"./{name}" if name.startswith("-") else name]
    if device is not None:
        words += "--target", device.spelling
    values = vars(options) | {"input_shapes": _shapes_for(model, options)}
    for option in sorted(options_in(MappingKeywords), key=lambda option: option.repeats):
        words += option.words(values[option.name])
    for flags in dict.fromkeys(why.fix_flags for why in curable):
        words += flags or ()
    stem = os.path.splitext(os.path.basename(name))[0].lstrip("-")
    return shlex.join([*words, "-o", f"{stem}_fixed.tflite"])


def _shapes_for(model: Model, options: Options) -> list[str]:
    still_open = open_inputs(model, options.signature)
    shapes = options.default_shapes | options.input_shapes
    return [f"{name}={spelled(shape)}" for name, shape in shapes.items() if name in still_open]


def _leaves_nothing(model: Model, curable: Sequence[Explanation], findings: Sequence[Finding]) -> bool:
    """Whether `fix` cures every error. The command accepts nothing, so accepted findings must be cured too."""
    cured = {id(finding) for why in curable for finding in why.findings}
    at_edges = {position_of(op.location) for edge in edges_of(model) if edge.can_move for op in edge.operators}
    left = (finding for finding in findings if finding.kind != "warning" and id(finding) not in cured)
    return all(finding.accepted and position_of(finding.location) in at_edges for finding in left)
