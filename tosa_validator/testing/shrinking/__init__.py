"""Reducing a failing case to the fewest operators and the smallest tensors that still fail."""
