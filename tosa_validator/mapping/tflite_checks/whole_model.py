"""Applies TFLite's own rules to every tensor and operator of a model, before any of it is mapped."""

from __future__ import annotations

from tosa_validator.core.findings import Finding, Location
from tosa_validator.core.rules import Fault
from tosa_validator.formats.tflite.model import Model, Operator, Subgraph, Tensor
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.fixed_quantization import CONSTRAINED, fixed_quantization_fault
from tosa_validator.mapping.tflite_checks.operator_options import code_fault, option_fault
from tosa_validator.mapping.tflite_checks.subgraph_calls import call_faults
from tosa_validator.mapping.tflite_checks.tensor_checks import form_fault, value_fault
from tosa_validator.mapping.tflite_checks.type_matching import Traits, operand_fault, traits_of

_CALLERS = frozenset((
    "CALL", "CALL_ONCE", "IF", "WHILE", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE", "STABLEHLO_CUSTOM_CALL",
    "STABLEHLO_REDUCE", "STABLEHLO_REDUCE_WINDOW", "STABLEHLO_SCATTER", "STABLEHLO_SORT", "STABLEHLO_WHILE",
))  # fmt: skip


def check_model(model: Model) -> tuple[list[Finding], set[Operator]]:
    """Returns the findings and the operators that are too broken to map. Raises UnreadableError past a limit."""
    check = _ModelCheck(model)
    for subgraph in model.subgraphs:
        check.subgraph(subgraph)
    check.calls()
    check.unused_codes()
    for quirk in model.quirks:
        detail = f"LiteRT refuses the model because {quirk}; TFLite Micro allows that"
        check.findings.append(rules.LITERT_REFUSES.finding(None, detail))
    return check.findings, check.broken


class _ModelCheck:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.findings: list[Finding] = []
        self.broken: set[Operator] = set()
        self.callers: list[Operator] = []
        # Faults are cached, since most operators have the types and options of an earlier one.
        self.known: dict[tuple[object, ...], list[Fault]] = {}
        self.known_operands: dict[tuple[object, ...], Fault | None] = {}
        self.reported: set[Tensor] = set()

    def subgraph(self, subgraph: Subgraph) -> None:
        model, tensors = self.model, subgraph.tensors
        malformed = {tensor: fault for tensor in tensors if (fault := form_fault(tensor, model))}
        unusable = {tensor: fault for tensor in tensors if (fault := malformed.get(tensor) or value_fault(tensor))}
        traits = [traits_of(tensor) for tensor in tensors]
        for op in subgraph.operators:
            # A custom operator may use scales in any way, so only the form of its tensors is checked.
            if unusable and self._has_faulty_tensor(op, malformed if op.type == "CUSTOM" else unusable):
                continue
            inputs = tuple([traits[tensor.index] if tensor else None for tensor in op.inputs])
            outputs = tuple([traits[tensor.index] for tensor in op.outputs])
            key = (op.type, op.version, id(op.options), len(op.intermediates), inputs, outputs)
            faults = self.known.get(key)
            if faults is None:
                faults = self.known[key] = self._shared_faults(op, inputs, outputs)
            for fault in faults or _own_faults(op):
                self._fail(op, fault)
            if op.type in _CALLERS and op not in self.broken:
                self.callers.append(op)
        results = {tensor: unusable[tensor] for tensor in subgraph.outputs if tensor.external is not None}
        for tensor, fault in (malformed | results).items():
            self._report(tensor, fault, Location(tensor=tensor.name, scope=subgraph.index))

    def calls(self) -> None:
        if self.callers:
            for op, fault in call_faults(self.model, self.callers).items():
                self._fail(op, fault)

    def unused_codes(self) -> None:
        """The runtime looks up every operator code in the file, and refuses the file for one that it lacks."""
        faults = {code: fault for code in self.model.operator_codes if (fault := code_fault(*code))}
        if faults:
            judged = {key[:2] for key in self.known}
            for code, fault in faults.items():
                if code not in judged:
                    self.findings.append(fault.at(None, f"the model lists the operator {code[0]}:"))

    def _shared_faults(
        self, op: Operator, inputs: tuple[Traits | None, ...], outputs: tuple[Traits, ...]
    ) -> list[Fault]:
        operands = (op.type, inputs, outputs)
        if operands not in self.known_operands:
            self.known_operands[operands] = operand_fault(*operands)
        found = code_fault(op.type, op.version), self.known_operands[operands] or option_fault(op)
        return [fault for fault in found if fault]

    def _has_faulty_tensor(self, op: Operator, faults: dict[Tensor, Fault]) -> bool:
        """Whether the operator has a faulty tensor. Each is reported once, at the first operator that has it."""
        faulty = [tensor for tensor in (*op.inputs, *op.outputs) if tensor and tensor in faults]
        faulty += [tensor for tensor in op.intermediates if tensor in faults and any(tensor.scales)]
        for tensor in faulty:
            self._report(tensor, faults[tensor], op.location)
            self.broken.add(op)
        return bool(faulty)

    def _report(self, tensor: Tensor, fault: Fault, location: Location) -> None:
        if tensor not in self.reported:
            self.reported.add(tensor)
            self.findings.append(fault.at(location, tensor.label))

    def _fail(self, op: Operator, fault: Fault) -> None:
        self.findings.append(fault.at(op.location))
        self.broken.add(op)


def _own_faults(op: Operator) -> list[Fault]:
    """The faults that depend on which tensors an operator has, and not just on their kinds."""
    if op.type in CONSTRAINED and (fault := fixed_quantization_fault(op)):
        return [fault]
    inputs = op.inputs if len(op.outputs) == 1 else set(op.inputs)
    for tensor in op.outputs:
        if tensor.data:
            return [Fault(rules.WRITE, f"it writes to {tensor.label}, which is a constant")]
        if tensor in inputs and op.type != "CUSTOM":
            return [Fault(rules.WRITE, f"{tensor.label} is both its input and its output")]
    return []
