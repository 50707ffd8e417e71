"""Reading the protocol's primitive values from a datagram."""

import struct

from dca_nodes.games.quake2.protocol.happenings import Vector

_SHORT, _LONG, _POSITION = struct.Struct("<h"), struct.Struct("<i"), struct.Struct("<3h")
# The high bit only colours a letter. Control characters go, so that no server can drive a terminal.
_PLAIN = bytes(low if 32 <= (low := byte & 127) < 127 or low == 10 else 32 for byte in range(256))
_PLAIN_OR_MARK = _PLAIN[:127] + b"\x7f" + _PLAIN[128:]


class Malformed(ValueError):
    """The peer's bytes break the protocol."""


def plain_text(raw: bytes) -> str:
    """A server's text as printable ASCII and newlines."""
    return raw.translate(_PLAIN).decode("ascii")


class Reader:
    """A cursor over bytes. Reading past the end raises IndexError or struct.error."""

    __slots__ = ("at", "data")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def byte(self) -> int:
        self.at = (at := self.at) + 1
        return self.data[at]

    def short(self) -> int:
        value: int = _SHORT.unpack_from(self.data, self.at)[0]
        self.at += 2
        return value

    def long(self) -> int:
        value: int = _LONG.unpack_from(self.data, self.at)[0]
        self.at += 4
        return value

    def unpack(self, layout: struct.Struct) -> tuple[int, ...]:
        values = layout.unpack_from(self.data, self.at)
        self.at += layout.size
        return values

    def position(self, unit: float = 1 / 8) -> Vector:
        x, y, z = _POSITION.unpack_from(self.data, self.at)
        self.at += 6
        return x * unit, y * unit, z * unit

    def take(self, count: int) -> bytes:
        end = self.at + count
        if end > len(self.data):
            raise IndexError(end)
        taken, self.at = self.data[self.at : end], end
        return taken

    def text(self) -> str:
        return plain_text(self._string())

    def orders(self) -> str:
        """Text that keeps the character 127, with which servers mark their own questions."""
        return self._string().translate(_PLAIN_OR_MARK).decode("ascii")

    def _string(self) -> bytes:
        end = self.data.find(0, self.at)
        if end < 0:
            raise IndexError(self.at)
        raw, self.at = self.data[self.at : end], end + 1
        return raw
