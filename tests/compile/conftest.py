import pytest

from tests.cli.conftest import command, folder  # noqa: F401
from tests.devices.vela import need_vela


@pytest.fixture(autouse=True)
def tools():
    need_vela()
    pytest.importorskip("ai_edge_litert", reason="needs LiteRT: pip install -e '.[oracles]'")
