"""The executable half of the specification: what each TOSA operator computes. Start at `runner.py`."""
