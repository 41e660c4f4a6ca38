"""A replacement for Arm's tosa-checker 0.2.0: `from tosa_validator import compat as tosa_checker`."""

from tosa_validator.compat.checker import TOSAChecker

__all__ = ["TOSAChecker", "__tensorflow_version__", "__version__"]

# The release whose interface this is, and the TensorFlow whose operator names it gives.
__version__ = "0.2.0"
__tensorflow_version__ = "v2.13.0"
