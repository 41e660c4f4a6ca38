"""Puts findings down to causes in the terms of the model, each with its culprits and what to do next."""
