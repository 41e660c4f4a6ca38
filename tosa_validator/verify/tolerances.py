"""How far each result of a model may be from LiteRT's."""

from dataclasses import dataclass

from tosa_validator.formats.tflite import model as tflite
from tosa_validator.run.ports import Entry
from tosa_validator.verify.differences import Gap, gap_between
from tosa_validator.verify.narrow_types import NARROW_TYPES, value_type_of
from tosa_validator.verify.runner_types import Array

_STEPS_ALLOWED = {"INT8": 1, "UINT8": 1, "INT16": 8}
_FLOAT_SHARE = 1e-3
# Where a model rounds inside, to integers or to short floats, the least difference can move a value by a whole step.
_ROUNDED_FLOAT_SHARE = 4e-2
_SHORT_FLOATS = ("FLOAT16", *NARROW_TYPES)


@dataclass(frozen=True)
class Measure:
    """How one tensor is compared: `in_steps`, or else as a share of its largest value."""

    in_steps: bool
    allowed: float
    float_step: float | None = None

    def gap(self, got: Array, want: Array) -> Gap:
        return gap_between(got, want, self.float_step)


@dataclass(frozen=True)
class Tolerances:
    """What the user allows, where that is not None: `steps` for quantized results, and a `share` for floats."""

    steps: int | None = None
    share: float | None = None

    def measures(self, model: tflite.Model, entry: Entry, tensors: list[tflite.Tensor]) -> list[Measure]:
        operators = [op for subgraph in model.subgraphs for op in subgraph.operators]
        operands = (x for op in operators if op.type != "DEQUANTIZE" for x in (*op.inputs, *op.outputs) if x)
        rounds = any(x.blockwise or x.type in _SHORT_FLOATS or (x.scales and x.type != "FLOAT32") for x in operands)
        share = self.share if self.share is not None else _ROUNDED_FLOAT_SHARE if rounds else _FLOAT_SHARE
        dequantized = {op.outputs[0]: op.inputs[0] for op in entry.subgraph.operators if op.type == "DEQUANTIZE"}
        return [self._measure(tensor, dequantized.get(tensor), share) for tensor in tensors]

    def _measure(self, tensor: tflite.Tensor, source: tflite.Tensor | None, share: float) -> Measure:
        if value_type_of(tensor).kind not in "fc":
            return Measure(True, self._steps_of(tensor))
        if source is not None and source.type in _STEPS_ALLOWED and source.is_per_tensor and source.scales[0] > 0:
            return Measure(True, self._steps_of(source), source.scales[0])
        return Measure(False, share)

    def _steps_of(self, tensor: tflite.Tensor) -> int:
        if not tensor.scales:
            return 0
        return _STEPS_ALLOWED.get(tensor.type, 0) if self.steps is None else self.steps
