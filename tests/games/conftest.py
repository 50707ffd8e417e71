from tests.quake2_support import serve

__all__ = ["serve"]
