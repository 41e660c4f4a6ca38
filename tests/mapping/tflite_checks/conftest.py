from tests.changed.conftest import worker

__all__ = ["worker"]
