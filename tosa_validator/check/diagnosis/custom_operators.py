"""Causes that lie in custom operators and delegates: a compiled model, a head or a tail, and tensor lists."""

from collections.abc import Iterator, Sequence

from tosa_validator.check.diagnosis import kinds
from tosa_validator.check.diagnosis.claims import (
    KEEP_THE_BODY,
    Explanation,
    ModelCase,
    explains_models,
    locations,
    places,
)
from tosa_validator.check.diagnosis.data_flow import downstream, upstream
from tosa_validator.check.diagnosis.macs import does_macs
from tosa_validator.check.diagnosis.phrases import CUT_IT_OFF, kinds_of, other_npu
from tosa_validator.check.diagnosis.substitutes import UNROLL
from tosa_validator.check.edges import Flow
from tosa_validator.check.rules import NOTHING_TO_CHECK
from tosa_validator.core.findings import Finding
from tosa_validator.devices.device import Device
from tosa_validator.formats.ethos_u import npu_of_operator
from tosa_validator.formats.parts import Part
from tosa_validator.formats.rules import OTHER_DELEGATE
from tosa_validator.formats.tflite.model import Operator
from tosa_validator.mapping import rules
from tosa_validator.mapping.unmappable import compiled_for
from tosa_validator.report.cause_wording import listed
from tosa_validator.report.wording import accepting_custom


@explains_models(kinds.ALREADY_COMPILED)
def already_compiled(case: ModelCase) -> Iterator[Explanation]:
    compiled = {op: device for op in case.operators if (device := compiled_for(op))}
    if findings := case.claim_errors(compiled):
        summary = f"The model is already compiled for {listed(compiled.values())}, so its operators cannot be seen."
        advice = "Check the .tflite that was given to the compiler."
        if mismatch := other_npu(filter(None, map(npu_of_operator, compiled)), case.part.device):
            summary += f" {mismatch}"
            advice += f" If your NPU is {case.part.device.accelerator}, give Vela that as its --accelerator-config."
        yield Explanation(kinds.ALREADY_COMPILED, summary, locations(compiled), findings, advice)


@explains_models(kinds.TENSOR_LISTS)
def tensor_lists(case: ModelCase) -> Iterator[Explanation]:
    users = [op for op in case.operators if _uses_lists(op)]
    if findings := case.claim_errors(users):
        loops = [op for op in users if op.type == "WHILE"]
        summary = "A recurrent layer or a loop became tensor lists, which only Flex or custom operators can handle."
        if not case.target.has("PRO-FP"):
            advice = f"{UNROLL} Then convert it without SELECT_TF_OPS."
        else:
            advice = (
                "Give the model a fixed batch, as in keras.Input(shape, batch_size=1), and convert it without "
                "SELECT_TF_OPS. If it must be quantized, also give the layer unroll=True."
            )
        yield Explanation(kinds.TENSOR_LISTS, summary, locations(loops or users), findings, advice)


def _uses_lists(op: Operator) -> bool:
    is_list_operator = (op.custom_code or "").removeprefix("Flex").startswith("TensorList")
    return is_list_operator or (op.type == "WHILE" and any(each.type == "VARIANT" for each in op.outputs))


@explains_models(kinds.CUSTOM_HEAD, kinds.CUSTOM_TAIL)
def head_and_tail(case: ModelCase) -> Iterator[Explanation]:
    """Explains custom operators that have all of the model's MACs after them, or all before them."""
    failing = (case.operator_of(each) for each in case.unclaimed if each.rule == rules.CUSTOM_OPERATOR.id)
    customs = list(dict.fromkeys(op for op in failing if op and op.location.scope == 0))
    if not customs:
        return
    flow = case.flows[0]
    body = [op for op in flow.subgraph.operators if does_macs(op)]
    before, after = upstream(flow, body), downstream(flow, body)
    head = [op for op in customs if op not in after and op in before]
    tail = [op for op in customs if op not in before and op in after]
    if head:
        yield _end(case, kinds.CUSTOM_HEAD, "begins with", head, upstream(flow, head))
    if tail:
        # A converter dequantizes what it gives to an operator that it does not know.
        feeding = [op for op in flow.subgraph.operators if op.type == "DEQUANTIZE" and _read_only_by(flow, op, tail)]
        yield _end(case, kinds.CUSTOM_TAIL, "ends in", tail, {*downstream(flow, tail), *feeding})


def _read_only_by(flow: Flow, op: Operator, readers: list[Operator]) -> bool:
    found = {reader for tensor in op.outputs for reader in flow.readers[tensor]}
    return bool(found) and found.issubset(readers)


def _end(case: ModelCase, kind: kinds.Kind, verb: str, customs: list[Operator], cut: set[Operator]) -> Explanation:
    what = "a custom operator" if len(customs) == 1 else "custom operators"
    summary = f"The model {verb} {what}, {kinds_of(customs)}, which TOSA cannot express."
    flags = accepting_custom(op.custom_code for op in customs)
    advice = f"If your runtime has that step, pass {flags}. {CUT_IT_OFF}"
    return Explanation(kind, summary, locations(customs), case.claim_errors(cut), advice, fix_flags=KEEP_THE_BODY)


def compiled_program(
    parts: Sequence[Part], findings: Sequence[Finding], device: Device | None
) -> Iterator[Explanation]:
    """Explains why an ExecuTorch program holds nothing to check."""
    if delegates := [each for each in findings if each.rule == OTHER_DELEGATE.id]:
        npus = [npu for part in parts for npu in part.npus]
        backend = listed(npus) or "a device or for another backend"
        summary = f"The program is already compiled for {backend}, so it holds no TOSA graph. {other_npu(npus, device)}"
        advice = "To check the model, lower it with TOSAPartitioner or VgfPartitioner."
        empty = [each for each in findings if each.rule == NOTHING_TO_CHECK.id]
        yield Explanation(kinds.ALREADY_COMPILED, summary.rstrip(), places(delegates), empty, advice)
