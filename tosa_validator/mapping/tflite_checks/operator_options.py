"""The rules about an operator's code, version and options."""

from __future__ import annotations

from math import isfinite
from typing import Any

from tosa_validator.core.findings import counted
from tosa_validator.core.rules import Fault
from tosa_validator.formats.tflite.model import UNKNOWN, Operator
from tosa_validator.formats.tflite.schema import KERNEL_VERSIONS
from tosa_validator.formats.tflite.schema.options import FIELDS, TABLE_OF
from tosa_validator.mapping.tflite_checks import rules
from tosa_validator.mapping.tflite_checks.rules import NEWER_OR_DAMAGED

# The runtime refuses these without their options table, and also any operator with strides, which would read as 0.
_NEED_OPTIONS = ("LSTM", "MIRROR_PAD", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE", "STABLEHLO_PAD")
_POSITIVE = frozenset((
    "stride_d", "stride_h", "stride_w", "dilation_d_factor", "dilation_h_factor", "dilation_w_factor",
    "filter_height", "filter_width", "block_size", "rank",
))  # fmt: skip
_WITH_16_BIT_STEPS = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")
_LONGEST_STEP = 32767
_LISTS_OF_AXES = ("new_shape", "squeeze_dims")
_MOST_AXES = 8
_RESERVED_CODES = ("DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES")
_MAY_BE_INFINITE = ("cell_clip", "proj_clip")
_BASIC_LSTM_INPUTS = 5
# How many intermediates an int8 LSTM may have. TFLite Micro needs none.
_INTEGER_LSTM_INTERMEDIATES = {"UNIDIRECTIONAL_SEQUENCE_LSTM": (0, 5), "LSTM": (5, 12)}


def code_fault(builtin: str, version: int) -> Fault | None:
    if builtin.startswith(UNKNOWN):
        detail = f"no builtin operator that this validator knows has the code {builtin.removeprefix(UNKNOWN)}"
        return Fault(rules.UNKNOWN_OPERATOR, detail, NEWER_OR_DAMAGED)
    if builtin in _RESERVED_CODES:
        return Fault(rules.UNKNOWN_OPERATOR, "its code is reserved, and stands for no operator")
    first, last = KERNEL_VERSIONS.get(builtin, (1, 1))
    if first <= version <= last or builtin == "CUSTOM":
        return None
    known = f"only version {first}" if first == last else f"versions {first} to {last}"
    detail = f"it has version {version}, and this validator knows {known}"
    if version > last:
        return Fault(rules.OPERATOR_VERSION, detail, NEWER_OR_DAMAGED)
    return Fault(rules.OPERATOR_VERSION.with_kind("illegal"), detail)


def option_fault(op: Operator) -> Fault | None:
    """The first fault in an operator's options. Of its operands, only their number and types matter."""
    table = TABLE_OF.get(op.type)
    if table is None:
        return None
    if not op.has_options and (op.type in _NEED_OPTIONS or not _POSITIVE.isdisjoint(op.options)):
        return Fault(rules.OPTIONS, f"it lacks its {table}")
    for name, value in op.options.items():
        if op.type in _WITH_16_BIT_STEPS and name in _POSITIVE and value > _LONGEST_STEP:
            return Fault(rules.OPTIONS, f"its option {name} is {value}, and the kernels keep it in 16 bits")
        if problem := _value_problem(name, value, is_enum=FIELDS[table][name][3] is not None):
            return Fault(rules.OPTIONS, f"its option {name} {problem}")
    if op.options.get("quant_spec"):
        detail = "its option quant_spec describes quantization that this validator cannot read"
        return Fault(rules.UNSUPPORTED_STORAGE, detail)
    return _agreement_fault(op)


def _value_problem(name: str, value: Any, is_enum: bool) -> str | None:
    if value is None:
        return "is missing"
    if is_enum:
        for item in value if isinstance(value, tuple) else (value,):
            if item.startswith(UNKNOWN):
                return f"has the unknown value {item.removeprefix(UNKNOWN)}"
    if name in _LISTS_OF_AXES and len(value) > _MOST_AXES:
        return f"has {len(value)} entries, and the runtimes take {_MOST_AXES}"
    if name in _POSITIVE and value < 1:
        return f"is {value}, but must be positive"
    if isinstance(value, float) and not isfinite(value) and not (name in _MAY_BE_INFINITE and value > 0):
        return f"is {value}, but must be finite"
    return None


def _agreement_fault(op: Operator) -> Fault | None:
    """Some options repeat what the operands say, and the kernels insist that they agree."""
    options, inputs, outputs = op.options, len(op.inputs), len(op.outputs)
    for name, actual, noun in (
        ("values_count", inputs, "input"),
        ("num", outputs, "output"),
        ("num_splits", outputs, "output"),
    ):
        if options.get(name, actual) != actual:
            return _wrong_count(counted(actual, noun), name, options[name])
    if "merge_outputs" in options and outputs != (1 if options["merge_outputs"] else 2):
        return _wrong_count(counted(outputs, "output"), "merge_outputs", options["merge_outputs"])
    if "kernel_type" in options and (options["kernel_type"] == "BASIC") != (inputs == _BASIC_LSTM_INPUTS):
        return _wrong_count(counted(inputs, "input"), "kernel_type", options["kernel_type"])
    result = op.outputs[0].type if op.outputs else None
    for name in "output_type", "out_type":
        # FLOAT32 is what an unset type reads as. TFLite Micro goes by the tensor, and runs that.
        if options.get(name, result) not in (result, "FLOAT32"):
            return Fault(rules.OPTIONS, f"its option {name} is {options[name]}, but its output is {result}")
    if op.type in _INTEGER_LSTM_INTERMEDIATES and result == "INT8":
        allowed = _INTEGER_LSTM_INTERMEDIATES[op.type]
        if len(op.intermediates) not in allowed:
            has = counted(len(op.intermediates), "intermediate")
            return Fault(rules.OPERAND_COUNT, f"it has {has}, but in int8 takes {' or '.join(map(str, allowed))}")
    return None


def _wrong_count(has: str, option: str, value: object) -> Fault:
    return Fault(rules.OPERAND_COUNT, f"it has {has}, but its option {option} is {value}")
