"""An operation as tosa-checker shows it."""

from __future__ import annotations

from tosa_validator.core.findings import Location
from tosa_validator.formats.mlir import printing
from tosa_validator.formats.mlir.spelling import quote
from tosa_validator.formats.tflite.model import Model


class ShownOperator:
    """Text is made when it is asked for, since a constant's can be as large as the model."""

    __slots__ = ("_shown", "_whole", "_location", "_compatible")

    def __init__(self, shown: printing.Operation, whole: printing.Operation, location: str, compatible: bool) -> None:
        """`shown` may have its large constants elided, and `whole` never has."""
        self._shown = shown
        self._whole = whole
        self._location = location
        self._compatible = compatible

    @property
    def name(self) -> str:
        return self._shown.name

    @property
    def location(self) -> str:
        return self._location

    @property
    def attributes(self) -> dict[str, str]:
        attributes = self._whole.attributes
        return {name: "".join(printing.pieces(attributes[name])) or "unit" for name in sorted(attributes)}

    @property
    def is_tosa_compatible(self) -> bool:
        return self._compatible

    @property
    def mlir_representation(self) -> str:
        return "".join(printing.operation_text(self._shown))

    def __repr__(self) -> str:
        return self.mlir_representation


def location_text(model: Model, path: str, origin: Location | None) -> str:
    """MLIR's location: the names of an operator's results, or of a tensor, each within the model's file."""
    file = f"{quote(path)}:0:0"
    if origin is None:
        names = []
    elif origin.index is None:
        names = [origin.tensor or ""]
    else:
        names = [tensor.name for tensor in model.subgraphs[origin.scope].operators[origin.index].outputs]
    places = list(dict.fromkeys(f"{quote(name)}({file})" if name else file for name in names)) or [file]
    return f"loc({places[0]})" if len(places) == 1 else f"loc(fused[{', '.join(places)}])"
