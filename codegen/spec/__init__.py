"""Stage 2: what spec/ records of the specification."""
