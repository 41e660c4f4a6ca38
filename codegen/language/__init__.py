"""Stage 3: reads and compiles the constraint language. It needs only the standard library."""
