"""Reading the fields of a message."""

import numpy as np

from dca_nodes.games.openarena.protocol import bits

MAX_TEXT = 8192

# The game reads `%` and all above 127 as a full stop, and makes its keys from the result.
_AS_THE_GAME_READS = bytes(46 if byte == 37 or byte > 127 else byte for byte in range(256))


class Malformed(ValueError):
    """The bytes break the protocol."""


class Reader:
    def __init__(self, message: bytes) -> None:
        self.data = np.frombuffer(message, np.uint8)
        self.cursor = np.zeros(1, np.int64)

    def number(self, width: int) -> int:
        value = bits.read(self.data, self.cursor, width)
        if not value:
            self.check()
        return value

    def text(self) -> str:
        text = np.empty(MAX_TEXT, np.uint8)
        length = bits.read_text(self.data, self.cursor, text)
        self.check()
        return text[:length].tobytes().translate(_AS_THE_GAME_READS).decode("ascii")

    def check(self) -> None:
        if self.cursor[0] == bits.BROKEN:
            raise Malformed("a message is cut short or garbled")


def scrambled(message: bytes, start: int, key: int, text: str) -> bytes:
    """Scrambles a plain message, and unscrambles a scrambled one."""
    data = bytearray(message)
    bits.scramble(np.frombuffer(data, np.uint8), start, key & 255, np.frombuffer(text.encode(), np.uint8))
    return bytes(data)
