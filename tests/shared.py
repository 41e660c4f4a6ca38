"""The folder of public models, graphs and specifications that may lie beside the checkout."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
NO_SHARED = "needs ../shared, which is not part of the project"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=NO_SHARED)


def for_each_shared(name, pattern):
    """Runs a test for each path in the folder that matches, as its argument `name`."""
    paths = sorted(SHARED.glob(pattern))
    assert paths or not SHARED.is_dir(), pattern
    cases = pytest.mark.parametrize(name, paths, ids=[path.relative_to(SHARED).as_posix() for path in paths])
    return lambda test: needs_shared(cases(test))
