"""Writing the fields of a message."""

from dca_nodes.games.openarena.protocol.code import CODES


class Writer:
    def __init__(self) -> None:
        self._bits = self._length = 0

    def number(self, value: int, width: int) -> None:
        """The lowest `width` bits of `value`."""
        raw = width & 7
        bits, length = value & (1 << raw) - 1, raw
        for shift in range(raw, width, 8):
            code, code_length = CODES[value >> shift & 255]
            bits |= code << length
            length += code_length
        self._bits |= bits << self._length
        self._length += length

    def flag(self, is_set: bool) -> bool:
        """One bit, which is also returned."""
        self._bits |= is_set << self._length
        self._length += 1
        return is_set

    def text(self, text: str) -> None:
        for byte in text.encode("ascii") + b"\0":
            self.number(byte, 8)

    def message(self) -> bytes:
        return self._bits.to_bytes(self._length // 8 + 1, "little")
