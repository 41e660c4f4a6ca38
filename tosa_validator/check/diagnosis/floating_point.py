"""Why a model needs floating point: it is not quantized, or only its edges or some sections are float."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tosa_validator.check.diagnosis import kinds, substitutes
from tosa_validator.check.diagnosis.claims import (
    KEEP_THE_BODY,
    Explanation,
    ModelCase,
    explains_models,
    locations,
    position_of,
)
from tosa_validator.check.diagnosis.data_flow import lie_at_the_ends, reached
from tosa_validator.check.diagnosis.macs import does_macs
from tosa_validator.check.diagnosis.phrases import CUT_IT_OFF, accepting, kinds_of
from tosa_validator.check.edges import FLOATS, LAYOUT_CHANGES, Edge, edges_of
from tosa_validator.core.findings import Finding, Location
from tosa_validator.formats.tflite.model import Operator, Tensor
from tosa_validator.mapping import rules
from tosa_validator.mapping.sections.float_search import ARITHMETIC
from tosa_validator.report.cause_wording import listed

_INEXACT = FLOATS | {"COMPLEX64", "COMPLEX128"}
_CONVERSIONS = frozenset({"QUANTIZE", "DEQUANTIZE"})
_NEVER_CULPRITS = _CONVERSIONS | LAYOUT_CHANGES | {"SHAPE", "CALL_ONCE"}
_SUBSTITUTES_SHOWN = 4
_IN_ONE_GO = "Quantize the whole model in one go, so that its parts meet as integers."

_FULL_INTEGER = (
    "converter.optimizations = [tf.lite.Optimize.DEFAULT]",
    "converter.representative_dataset = lambda: ([x] for x in samples)",
    "converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]",
    "converter.inference_input_type = converter.inference_output_type = tf.int8",
)


@explains_models(kinds.NOT_QUANTIZED, kinds.DYNAMIC_RANGE, kinds.FLOAT16_WEIGHTS, kinds.FLOAT_SECTION, kinds.FLOAT_IO)
def floating_point(case: ModelCase) -> Iterator[Explanation]:
    if case.target.has("PRO-FP"):
        return
    # CALL_ONCE has no operands, but answers for the variables that it sets up.
    floats = [op for op in case.operators if op.type == "CALL_ONCE" or _handles_floats(op)]
    edges = [edge for edge in edges_of(case.model) if edge.outer.type in FLOATS]
    at_edges = {op for edge in edges for op in edge.operators}
    inside = [op for op in floats if op not in at_edges and not _unpacks_weights(op)]
    only_edges = not any(map(_handles_floats, inside))
    if only_edges or any(map(_has_quantized_activations, case.operators)):
        yield from _sections(case, inside)
        yield from _edges(case, edges, throughout=only_edges)
    else:
        yield from _unquantized(case, floats)


def _handles_floats(op: Operator) -> bool:
    return any(map(_is_computed_float, (*op.inputs, *op.outputs)))


def _is_computed_float(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.data is None and tensor.type in _INEXACT


def _is_quantized_weight(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.data is not None and bool(tensor.scales or tensor.blockwise)


def _unpacks_weights(op: Operator) -> bool:
    return op.type in ("DEQUANTIZE", "DENSIFY") and all(each and each.data is not None for each in op.inputs)


def _has_quantized_activations(op: Operator) -> bool:
    """Rows that are looked up in a quantized table, and then dequantized, are still only weights."""
    if op.type == "DEQUANTIZE" or op.type in LAYOUT_CHANGES:
        return False
    tensors = op.outputs if op.type == "QUANTIZE" else op.inputs
    return any(each and each.data is None and not each.is_variable and len(each.scales) for each in tensors)


def _failing(operators: Sequence[Operator], findings: Sequence[Finding]) -> list[Operator]:
    places = {position_of(finding.location) for finding in findings}
    return [op for op in operators if position_of(op.location) in places]


def _unquantized(case: ModelCase, floats: list[Operator]) -> Iterator[Explanation]:
    if not (findings := case.claim_lack_of_floats(floats)):
        return
    weights = [each for op in case.operators for each in op.inputs if each and each.data is not None]
    kind, state, without = kinds.NOT_QUANTIZED, "The model is not quantized: it", ""
    if any(map(_is_quantized_weight, weights)):
        kind, state = kinds.DYNAMIC_RANGE, "Only the weights are quantized (dynamic range or weight-only), so the model"
    elif any(each.type == "FLOAT16" for each in weights):
        kind, state = kinds.FLOAT16_WEIGHTS, "The model's weights are stored as float16, but it is not quantized: it"
        without = "Leave tf.float16 out of supported_types. "
    summary = f"{state} computes in floating point, and the target has only integers."
    code: tuple[str, ...] = ()
    if case.is_from_torch:
        advice = (
            "Quantize the float model's weights and activations, calibrated on representative data: use a static "
            "recipe of ai-edge-quantizer, such as static_wi8_ai8."
        )
    else:
        loop = any(op.type == "WHILE" for op in floats)
        advice = f"The converter cannot quantize a loop. {substitutes.UNROLL} " if loop else ""
        advice += f"{without}Convert with full-integer quantization, and real inputs as representative data."
        code = _FULL_INTEGER
    if stubborn := [op for op in floats if op.type in substitutes.NEVER_QUANTIZED]:
        cures = " ".join(dict.fromkeys(substitutes.NEVER_QUANTIZED[op.type] for op in stubborn))
        advice = f"The converter cannot quantize {kinds_of(stubborn)}. {cures} {advice}"
    culprits = sorted(_failing(floats, findings), key=lambda op: (not does_macs(op), op.type in LAYOUT_CHANGES))
    if kind is kinds.DYNAMIC_RANGE:
        hybrid = {op for op in floats if any(map(_is_quantized_weight, op.inputs))}
        findings += case.claim(lambda each: each.rule == rules.APPROXIMATE.id and case.operator_of(each) in hybrid)
    yield Explanation(kind, summary, locations(culprits), findings, advice, code)


def _sections(case: ModelCase, inside: list[Operator]) -> Iterator[Explanation]:
    if not (findings := case.claim_lack_of_floats(inside)):
        return
    failing = _failing(inside, findings)
    joined = _joined_by_floats(case, failing, set(inside))
    members = [op for op in inside if op in joined]
    cures = _substitutes(case)
    computing = [op for op in members if op.type not in _NEVER_CULPRITS]
    culprits = sorted(_failing(computing, findings), key=lambda op: op.type not in cures)
    on_cpu = f"To run the float part on the CPU instead, pass {accepting(failing)}."
    if culprits:
        summary = f"The model is quantized, but the converter left {kinds_of(culprits)} in floating point."
        cure = f"{_replacing(case, culprits)} {on_cpu}"
    elif computing:
        summary = f"The model is quantized, but converts to or from floating point for {kinds_of(computing)}."
        cure = f"If these conversions run on the CPU too, pass {accepting(failing)}."
    else:
        summary = "The model is quantized, but passes values through floating point without computing on them."
        cure = f"{_IN_ONE_GO} {on_cpu}"
    flags = KEEP_THE_BODY if lie_at_the_ends(case.flows, members) else None
    if flags:
        cure += f" {CUT_IT_OFF}"
    yield Explanation(kinds.FLOAT_SECTION, summary, locations(culprits or failing), findings, cure, fix_flags=flags)


@explains_models(kinds.COSTLY_LOOK_UP)
def costly_look_up(case: ModelCase) -> Iterator[Explanation]:
    if not (findings := case.claim(lambda finding: finding.rule == rules.COSTLY_LOOK_UP.id)):
        return
    culprits = list(filter(None, map(case.operator_of, findings)))
    computing = [op for op in culprits if op.type in ARITHMETIC]
    what = f"The converter left {kinds_of(computing)} in" if computing else "The model passes 16-bit values through"
    summary = (
        f"{what} floating point. {case.part.device} can do that only by looking up each element in a large table, "
        "which is many times slower than a quantized operator."
    )
    advice = _replacing(case, computing) or _IN_ONE_GO
    yield Explanation(kinds.COSTLY_LOOK_UP, summary, locations(culprits), findings, advice)


def _substitutes(case: ModelCase) -> dict[str, str]:
    return substitutes.IN_TORCH if case.is_from_torch else substitutes.IN_KERAS


def _replacing(case: ModelCase, culprits: Sequence[Operator]) -> str:
    cures = _substitutes(case)
    advice = list(dict.fromkeys(cures[op.type] for op in culprits if op.type in cures))[:_SUBSTITUTES_SHOWN]
    if others := [op for op in culprits if op.type not in cures]:
        advice.append(f"Have the quantization cover {kinds_of(others)}, or use other operators there.")
    return " ".join(advice)


def _joined_by_floats(case: ModelCase, start: list[Operator], among: set[Operator]) -> set[Operator]:
    visited: set[Tensor | None] = set()

    def neighbours(op: Operator) -> Iterator[Operator]:
        flow = case.flow_of(op)
        for tensor in (*op.inputs, *op.outputs):
            if tensor and _is_computed_float(tensor) and tensor not in visited:
                visited.add(tensor)
                yield from among.intersection([flow.writer.get(tensor), *flow.readers[tensor]])

    return reached(start, neighbours)


def _edges(case: ModelCase, edges: list[Edge], throughout: bool) -> Iterator[Explanation]:
    findings = case.claim_lack_of_floats(op for edge in edges for op in edge.operators)
    if not findings:
        return
    failing = set(_failing([op for edge in edges for op in edge.operators], findings))
    edges = [edge for edge in edges if failing.intersection(edge.operators)]
    sides = [_side(edges, "input", True), _side(edges, "output", False)]
    floats = f"its {listed(filter(None, sides))} {'are' if len(edges) > 1 else 'is'} float"
    quantized = [edge for edge in edges if any(op.type in _CONVERSIONS for op in edge.conversions)]
    inner = next((edge.inner.type.lower() for edge in quantized if edge.inner), "int8")
    summary = f"The model is {f'{inner} throughout' if throughout else 'quantized'}, but {floats}."
    cures = []
    if quantized and case.is_from_torch:
        cures.append("quantize it with a recipe that covers its inputs and outputs")
    elif quantized:
        settings = listed(f"inference_{'input' if edge.is_input else 'output'}_type" for edge in quantized)
        cures.append(f"convert with {settings} set to tf.{inner}")
    if len(quantized) < len(edges):
        cures.append("give it integers where it only casts to or from float")
    advice = f"If the host does these conversions, pass --accept-io. Otherwise {' and '.join(cures)}."
    culprits = [_named_after(op, edge) for edge in edges for op in edge.conversions]
    flags = () if all(edge.can_move for edge in edges) else None
    yield Explanation(kinds.FLOAT_IO, summary, culprits, findings, advice, fix_flags=flags)


def _side(edges: list[Edge], noun: str, is_input: bool) -> str:
    count = sum(edge.is_input == is_input for edge in edges)
    return "" if not count else noun if count == 1 else f"{noun}s"


def _named_after(op: Operator, edge: Edge) -> Location:
    """Locates a conversion by the model's input or output, since users do not know its quantized copy."""
    return replace(op.location, tensor=edge.outer.name)
