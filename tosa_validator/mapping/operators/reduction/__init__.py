"""Operators that combine many elements into few: pools, reductions and searches."""
