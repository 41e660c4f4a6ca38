"""Changes of type and of quantization."""
