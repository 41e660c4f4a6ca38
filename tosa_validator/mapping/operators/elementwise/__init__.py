"""Arithmetic, comparisons and logic, element by element."""
