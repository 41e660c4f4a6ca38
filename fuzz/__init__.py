"""Coverage-guided fuzzing of what reads outside input. docs/architecture.md says how to run it."""
