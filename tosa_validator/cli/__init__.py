"""The `tosa-validate` command. `main.py` runs one command line, and `commands/` has a module for each command."""
