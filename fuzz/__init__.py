"""Coverage-guided fuzzing of what reads outside input. CONTRIBUTING.md says how to run it."""
