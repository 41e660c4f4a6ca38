"""Changes a TFLite model so that it fits a target, without changing its arithmetic. Start reading at `run.py`."""
