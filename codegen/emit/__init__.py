"""Stage 5: the text of each generated file."""
