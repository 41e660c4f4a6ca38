"""The parts of TFLite's kernels that several mappings share, as TOSA nodes."""
