"""Running a file in the interpreter: its inputs and outputs, the check before it, and the calls."""
