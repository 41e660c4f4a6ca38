"""The tensor operators, which are one chapter of the specification."""

from tosa_validator.interpreter.operators.tensor import fourier, pooling, products

__all__ = ["fourier", "pooling", "products"]
