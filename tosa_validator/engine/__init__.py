"""Judges a graph by the generated rules of a target, and finds the smallest target that it needs."""
