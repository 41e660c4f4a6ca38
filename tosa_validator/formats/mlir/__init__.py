"""The text of MLIR's TOSA dialect, read and written."""
