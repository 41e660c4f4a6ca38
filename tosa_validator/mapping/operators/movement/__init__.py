"""Operators that reshape, cut, join and resize tensors."""
