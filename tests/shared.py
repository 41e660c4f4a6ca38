"""The folder of public models, graphs and specifications that may lie beside the checkout."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
NO_SHARED = "needs ../shared, which is not part of the project"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=NO_SHARED)
