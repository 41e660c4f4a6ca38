"""Runs a model and its export on the same inputs, and compares what they give."""
