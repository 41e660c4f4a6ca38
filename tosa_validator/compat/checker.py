"""tosa-checker's one class, answered by our own mapping and rules."""

from __future__ import annotations

import os
from collections.abc import Callable

from tosa_rules import Target
from tosa_validator.check.checking import check
from tosa_validator.check.options import Options
from tosa_validator.check.sources import read_source
from tosa_validator.compat.shown_operator import ShownOperator, location_text
from tosa_validator.compat.tfl_module import CALL, NO_VALUE, tfl_module
from tosa_validator.compat.tfl_tensors import LONGEST_UNELIDED
from tosa_validator.core.errors import UnreadableError
from tosa_validator.core.findings import Location
from tosa_validator.core.rules import declared_in
from tosa_validator.devices.device import Device
from tosa_validator.devices.lookup import device_named
from tosa_validator.formats.mlir import printing
from tosa_validator.formats.mlir.spelling import quote
from tosa_validator.formats.mlir.writer import ModuleBuilder
from tosa_validator.formats.registry import identify
from tosa_validator.formats.source import load
from tosa_validator.formats.tflite.model import Model
from tosa_validator.mapping.support import describe
from tosa_validator.mapping.tflite_checks import rules as tflite_rules


class TOSAChecker:
    """Whether a TFLite model conforms to `target`: by default TOSA 1.0 with every profile and extension.

    Raises RuntimeError if the file is not a TFLite model that can be read, and ValueError for a wrong target.
    """

    _Operator = ShownOperator

    def __init__(
        self, model_path: str | bytes | os.PathLike[str] | os.PathLike[bytes], target: str | Target | None = None
    ) -> None:
        self._path = os.fsdecode(model_path)
        device = Device(target) if isinstance(target, Target) else None if target is None else device_named(target)
        try:
            # A copy, since the caller may replace the file before it asks for the operators.
            data = bytes(load(self._path))
            if (found := identify(data).name) != "tflite":
                raise UnreadableError(f"a {found} file, not a TFLite model")
            report, [self._part] = check(read_source(self._path, data), device, Options(), with_operators=False)
        except UnreadableError as error:
            raise RuntimeError(f"{self._path}: {error}") from error
        assert self._part.model is not None
        self._model: Model = self._part.model
        self._failures = [finding for finding in report.findings if finding.severity == "error"]

    def is_tosa_compatible(self) -> bool:
        return not self._failures

    def _get_tosa_compatibility_for_ops(self, elide_large_elements_attrs: bool = False) -> list[ShownOperator]:
        """The model's operators and constants, each with whether it can be expressed in TOSA."""
        shown, whole = _operations(self._tfl_module, elide_large_elements_attrs)
        failing = self._failing_places() | self._unreached_places()
        unfit = {op for op in whole if _place(op.origin) in failing}
        # The marker for a left-out operand goes away only with all the operators that use it.
        kept = {value for op in unfit for value in op.operands}
        unfit.update(op for op in whole if op.name == NO_VALUE and op.results[0] in kept)
        return [self._operator(*pair, pair[1] not in unfit) for pair in zip(shown, whole, strict=True)]

    def _get_used_tosa_ops(self, elide_large_elements_attrs: bool = False) -> list[ShownOperator]:
        """The TOSA operators that the model maps to. Those of an operator that breaks a rule are not compatible."""
        shown, whole = _operations(self._tosa_module, elide_large_elements_attrs)
        failing = self._failing_places()
        return [self._operator(*pair, _place(pair[1].origin) not in failing) for pair in zip(shown, whole, strict=True)]

    def _get_mlir_model_representation(self, elide_large_elements_attrs: bool = False) -> str:
        """The model in MLIR's `tfl` dialect."""
        return "".join(printing.module_text(self._tfl_module(elide_large_elements_attrs)))

    def _get_mlir_tosa_model_representation(self, elide_large_elements_attrs: bool = False) -> str:
        """The model in MLIR's TOSA dialect, as far as it maps, after a comment for each thing that does not."""
        unmapped = [finding for finding in self._part.graph.findings if finding.severity == "error"]
        comments = [f"// Left out: {quote(finding.message)}\n" for finding in unmapped]
        return "".join([*comments, *printing.module_text(self._tosa_module(elide_large_elements_attrs))])

    def _tfl_module(self, elide: bool) -> printing.Module:
        return tfl_module(self._model, elide)

    def _tosa_module(self, elide: bool) -> printing.Module:
        graph = self._part.graph
        # In a model that breaks TFLite's own rules, a constant's bytes may not fill its shape.
        malformed = any(finding.rule in declared_in(tflite_rules) for finding in self._failures)
        module = ModuleBuilder(graph, 0 if malformed else LONGEST_UNELIDED if elide else None).module(graph.entries)
        # As in tosa-checker, the constants come first.
        for function in module.functions:
            function.body.operations.sort(key=lambda op: "values" not in op.attributes)
            printing.number_values(function.body)
        return module

    def _operator(self, shown: printing.Operation, whole: printing.Operation, compatible: bool) -> ShownOperator:
        return ShownOperator(shown, whole, location_text(self._model, self._path, shown.origin), compatible)

    def _failing_places(self) -> set[_Place]:
        """Where the findings are. One about a tensor falls on the operators that read or write it too."""
        places = {_place(finding.location) for finding in self._failures if finding.location}
        for subgraph in self._model.subgraphs:
            for op in subgraph.operators:
                if any(tensor and (subgraph.index, tensor.name) in places for tensor in (*op.inputs, *op.outputs)):
                    places.add(_place(op.location))
        return places

    def _unreached_places(self) -> set[_Place]:
        """The operators that the mapping never came to, and has no way to map. They count only if something fails."""
        mapped = set(self._part.mapped)
        subgraphs = self._model.subgraphs if self._failures else ()
        unreached = (op for subgraph in subgraphs for op in subgraph.operators if op not in mapped)
        return {_place(op.location) for op in unreached if not describe(op.type).mapped}


# A subgraph's index, and an operator's index or a tensor's name.
_Place = tuple[int, int | str | None] | None


def _place(location: Location | None) -> _Place:
    if location is None:
        return None
    return location.scope, location.tensor if location.index is None else location.index


def _operations(
    module: Callable[[bool], printing.Module], elide: bool
) -> tuple[list[printing.Operation], list[printing.Operation]]:
    """A module's operations as they are to be shown, and with nothing elided."""
    whole = [op for op in printing.walk(module(False)) if op.name != CALL]
    return [op for op in printing.walk(module(True)) if op.name != CALL] if elide else whole, whole
