"""Judges a graph by the generated rules of a target, and finds the smallest target that it needs."""

from tosa_validator.engine.assessment import Assessment, assess

__all__ = ["Assessment", "assess"]
