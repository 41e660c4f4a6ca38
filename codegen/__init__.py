"""Imports the TOSA specification into spec/ and generates tosa_rules/ from it. See docs/spec-update.md."""
