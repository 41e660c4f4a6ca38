"""From a TFLite model to a TOSA graph that computes the same."""
