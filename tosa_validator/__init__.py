"""Check TFLite models and TOSA graphs against a TOSA target."""
