"""Imports the TOSA specification into spec/ and writes every generated file. See docs/spec-update.md."""
