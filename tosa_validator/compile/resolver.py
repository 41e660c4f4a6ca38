"""The lines of C++ that give TFLite Micro the kernels of a compiled file."""

from collections.abc import Iterable

from tosa_validator.formats.ethos_u import NPU_OPERATOR
from tosa_validator.formats.tflite.model import Operator
from tosa_validator.mapping.tflite_checks.micro_kernels import BUILTINS

_SIGNAL_OPERATORS = (
    "Delay", "Energy", "FftAutoScale", "FilterBank", "FilterBankLog", "FilterBankSpectralSubtraction",
    "FilterBankSquareRoot", "Framer", "Irfft", "OverlapAdd", "PCAN", "Rfft", "Stacker", "Window",
)  # fmt: skip
# What follows `Add` in the name of each method of MicroMutableOpResolver.
_CUSTOM_METHODS = {
    NPU_OPERATOR: "EthosU",
    "TFLite_Detection_PostProcess": "DetectionPostprocess",
    "CIRCULAR_BUFFER": "CircularBuffer",
    "TFLM_DECODE": "Decode",
} | {f"Signal{name}": name for name in _SIGNAL_OPERATORS}
_BUILTIN_METHODS = {name: name.title().replace("_", "") for name in BUILTINS} | {
    "BATCH_MATMUL": "BatchMatMul",
    "CUMSUM": "CumSum",
    "PADV2": "PadV2",
    "UNIDIRECTIONAL_SEQUENCE_LSTM": "UnidirectionalSequenceLSTM",
}


def resolver_lines(operators: Iterable[Operator]) -> tuple[str, ...]:
    lines = dict.fromkeys(map(_line, operators))
    count = sum(line.startswith("resolver.") for line in lines)
    return f"tflite::MicroMutableOpResolver<{count}> resolver;", *lines


def _line(op: Operator) -> str:
    if method := _BUILTIN_METHODS.get(op.type) or _CUSTOM_METHODS.get(op.custom_code or ""):
        return f"resolver.Add{method}();"
    if op.custom_code is None:
        return f"#error TFLite Micro has no kernel for {op.type}"
    literal = "".join(chr(x) if bytes([x]).isalnum() or x in b"_-" else f"\\{x:03o}" for x in op.custom_code.encode())
    return f'resolver.AddCustom("{literal}", /* your registration */);'
