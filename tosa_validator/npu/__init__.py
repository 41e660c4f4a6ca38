"""Runs a file that Vela compiled: Ethos-U command streams and the CPU operators around them. Start at `executor.py`."""
