"""What a mapping is given: a TFLite operator whose operands are already TOSA tensors."""

from __future__ import annotations

from tosa_validator.formats.tflite import model
from tosa_validator.mapping.operands import Operand, Result
from tosa_validator.mapping.refusals import Invalid
from tosa_validator.mapping.walk import Walk


class Call:
    """One use of a TFLite operator. `walk` maps the subgraphs that it calls."""

    __slots__ = ("type", "options", "inputs", "outputs", "source", "walk")

    def __init__(self, source: model.Operator, inputs: list[Operand | None], walk: Walk) -> None:
        self.type = source.type
        self.options = source.options
        self.inputs = inputs
        self.outputs = [Result(tensor) for tensor in source.outputs]
        self.source = source
        self.walk = walk

    @property
    def output(self) -> Result:
        if not self.outputs:
            raise Invalid("it has no result")
        return self.outputs[0]

    def operand(self, position: int) -> Operand:
        operand = self.inputs[position] if position < len(self.inputs) else None
        if operand is None:
            raise Invalid(f"operand {position} is missing")
        return operand

    def operands(self, count: int | None = None) -> list[Operand]:
        """The first `count` operands, or all of them. None may be missing."""
        return [self.operand(position) for position in range(len(self.inputs) if count is None else count)]

    def optional(self, position: int) -> Operand | None:
        return self.inputs[position] if position < len(self.inputs) else None
