"""The TOSA graph in memory: nodes, element types and constants."""
