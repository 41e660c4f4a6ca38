"""Other forms of an operator, for a device that lacks the usual one or runs it slowly. See `choosing.py`."""
