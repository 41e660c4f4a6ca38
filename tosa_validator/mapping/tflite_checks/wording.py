"""Phrases that TFLite's rules share."""

from tosa_validator.formats.tflite.model import Tensor


def tensor_label(tensor: Tensor) -> str:
    return f'tensor "{tensor.name}"' if tensor.name else f"tensor {tensor.index}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
