"""The packages that only some commands need."""

from importlib.util import find_spec

from tosa_validator.core.errors import UsageError

LITERT, VELA = "ai-edge-litert", "ethos-u-vela"
_MODULE_OF = {LITERT: "ai_edge_litert", VELA: "ethosu"}


def require_packages(job: str, *packages: str) -> None:
    """Raises UsageError, which says what to install, unless all are there."""
    if missing := [package for package in packages if find_spec(_MODULE_OF[package]) is None]:
        extra = "compile" if VELA in packages else "verify"
        how = f"run `pip install {' '.join(missing)}`, or `pip install '.[{extra}]'` in a clone"
        raise UsageError(f"{job} needs {' and '.join(missing)}: {how}")
