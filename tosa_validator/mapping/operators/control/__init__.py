"""Control flow and resource variables."""
