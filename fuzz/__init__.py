"""Coverage-guided fuzzing of what reads outside input. docs/limits.md says how to run it."""
