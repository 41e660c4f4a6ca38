"""TFLite's own rules: what LiteRT and TFLite Micro ask of a model before they run it."""
