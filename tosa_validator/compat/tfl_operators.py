"""The names, attributes and short forms that TFLite's operators have in MLIR's `tfl` dialect."""

from __future__ import annotations

from collections.abc import Callable

from tosa_validator.compat.tfl_tensors import element_type, tensor_type
from tosa_validator.formats.mlir import printing
from tosa_validator.formats.mlir.number_text import float_text
from tosa_validator.formats.mlir.spelling import quote
from tosa_validator.formats.tflite.model import Operator

# How many operands the dialect gives to an operator whose last ones a model may leave off.
OPERAND_COUNTS = {
    "tfl.conv_2d": 3, "tfl.depthwise_conv_2d": 3, "tfl.conv_3d": 3, "tfl.fully_connected": 3,
    "tfl.transpose_conv": 4, "tfl.conv_3d_transpose": 4, "tfl.svdf": 5,
    "tfl.lstm": 24, "tfl.unidirectional_sequence_lstm": 24, "tfl.bidirectional_sequence_lstm": 48,
}  # fmt: skip
# The operators whose second operand keeps the narrow range of weights.
WITH_WEIGHTS = frozenset(
    {"tfl.conv_2d", "tfl.depthwise_conv_2d", "tfl.fully_connected", "tfl.transpose_conv", "tfl.prelu"}
)
_BINARY = frozenset({
    "ADD", "SUB", "MUL", "DIV", "FLOOR_DIV", "POW", "SQUARED_DIFFERENCE", "LOGICAL_AND", "LOGICAL_OR",
    "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "NOT_EQUAL",
})  # fmt: skip
# The options that are not attributes: the types say them, an operand or a region holds them, or the dialect lacks them.
_NOT_ATTRIBUTES = frozenset({
    "pot_scale_int16", "quantized_bias_type", "quant_spec", "offset", "new_shape", "validate_indices",
    "output_type", "out_type", "idx_out_type", "in_data_type", "out_data_type",
    "cond_subgraph_index", "body_subgraph_index",
})  # fmt: skip
_ENUM_ATTRIBUTES = {"mode": "mirror_pad_attr", "kernel_type": "lstm_kernel_type_attr"}
_TYPE_OPTIONS = ("key_dtype", "value_dtype")
_WIDE_OPTIONS = ("seed", "seed2")
_BRANCHES = {"then_subgraph_index": "then_branch", "else_subgraph_index": "else_branch"}
_LSTM_INTERMEDIATES = (
    "input_to_input_intermediate",
    "input_to_forget_intermediate",
    "input_to_cell_intermediate",
    "input_to_output_intermediate",
    "effective_hidden_scale_intermediate",
)


def operator_name(op: Operator) -> str:
    if op.type == "IF":
        return "tf.If"
    if op.type == "LSTM" and op.options["kernel_type"] == "BASIC":
        return "tfl.basic_lstm"
    if op.type.startswith("STABLEHLO_"):
        return op.type.lower().replace("_", ".", 1)
    return f"tfl.{op.type.lower()}"


def operator_attributes(op: Operator, function_name: Callable[[int], str]) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for name, value in op.options.items():
        if name in _BRANCHES:
            attributes |= {_BRANCHES[name]: printing.symbol(function_name(value)), "is_stateless": "false"}
        elif name == "init_subgraph_index":
            attributes["session_init_function"] = quote(function_name(value))
        elif name not in _NOT_ATTRIBUTES:
            attributes[name] = _option_text(name, value)
    if op.custom_code is not None:
        attributes["custom_code"] = quote(op.custom_code)
    if op.type == "QUANTIZE" and op.outputs:
        attributes["qtype"] = tensor_type(op.outputs[0])
    if "LSTM" in op.type:
        attributes |= zip(_LSTM_INTERMEDIATES, map(tensor_type, op.intermediates), strict=False)
    return attributes


def _option_text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value} : {'i64' if name in _WIDE_OPTIONS else 'i32'}"
    if isinstance(value, float):
        return f"{float_text('fp32', value)} : f32"
    if isinstance(value, tuple):
        return "[" + ", ".join(str(item) if type(item) is int else _option_text(name, item) for item in value) + "]"
    if name in _ENUM_ATTRIBUTES:
        return f"#tfl<{_ENUM_ATTRIBUTES[name]} {value}>"
    return element_type(str(value)) if name in _TYPE_OPTIONS else quote(str(value))


def short_form(op: Operator) -> Callable[[printing.Operation], str] | None:
    return _binary_form if op.type in _BINARY and len(op.outputs) == 1 else None


def _binary_form(op: printing.Operation) -> str:
    attributes, result = "".join(printing.dictionary(op.attributes)), op.results[0].type
    if all(operand.type == result for operand in op.operands):
        return f"{op.name} {printing.names(op.operands)}{attributes} : {result}"
    return f"{op.name}({printing.names(op.operands)}){attributes} : {printing.signature(op)}"
