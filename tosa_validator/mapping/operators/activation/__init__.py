"""Activation functions and normalizations."""
