"""From a TFLite model to a TOSA graph that computes the same."""

from tosa_validator.mapping.entries import map_model

__all__ = ["map_model"]
