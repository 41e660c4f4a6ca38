"""TFLite models: their schema, their reader and their own rules."""
