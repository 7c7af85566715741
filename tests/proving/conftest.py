from tests.management.plain.conftest import checkout

__all__ = ["checkout"]
