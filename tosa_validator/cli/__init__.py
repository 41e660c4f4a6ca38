"""The `tosa-validate` command: a module for each subcommand, with a `run` that returns the exit status."""
