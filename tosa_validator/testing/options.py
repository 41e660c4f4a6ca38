"""The options that the command shares with the library. Listing them loads no numpy."""

from tosa_validator.core.declared_options import Option
from tosa_validator.run.options import seconds

ONLY = Option("--only", None, "run the cases on one side only", choices=("legal", "illegal"))
TIME_LIMIT = Option(
    "--time-limit", "SECONDS", "how long the back end may take for one case (default: 60)", convert=seconds, default=60
)
