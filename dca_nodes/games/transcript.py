"""The raw bytes of a conversation with a game server, for bug reports and for replaying as tests.

The file is JSON Lines: a header, then an entry for each read or write, with its bytes as Latin-1 text.
"""

import re
import time
from pathlib import Path
from typing import Literal, Self

import msgspec

from dca_nodes.errors import BadInput
from dca_nodes.files import Versioned, read_text, refuse_if_newer, write_atomically

VERSION = 1
MAX_TRANSCRIPT_BYTES = 64_000_000

GameName = Literal["quake2", "ut2004", "openarena"]
Direction = Literal["connected", "received", "sent"]

# Where each game's client says its password. No server repeats it.
_PASSWORD = re.compile(r'(?<=\\password\\)[^\\"]*|(?<=\{Password )[^}]*')
_COMPRESSED_REQUEST = "\xff\xff\xff\xffconnect "  # OpenArena's, with the password somewhere in it


class _Header(Versioned):
    game: GameName


class Entry(msgspec.Struct):
    time: float
    direction: Direction
    text: str

    @property
    def data(self) -> bytes:
        return self.text.encode("latin-1", "replace")


class Transcript:
    def __init__(self, game: GameName) -> None:
        self.game = game
        self.entries: list[Entry] = []
        self._began = time.monotonic()
        self._size = 0

    def add(self, direction: Direction, data: bytes) -> None:
        """Keeps no password, and stops at a size that can still be loaded."""
        text = data.decode("latin-1")
        if direction == "sent" and self.game == "openarena" and text.startswith(_COMPRESSED_REQUEST):
            text = f"{_COMPRESSED_REQUEST}(removed)"
        elif direction == "sent":
            text = _PASSWORD.sub("(removed)", text)
        entry = Entry(round(time.monotonic() - self._began, 3), direction, text)
        self._size += len(msgspec.json.encode(entry)) + 2
        if self._size < MAX_TRANSCRIPT_BYTES - 100:
            self.entries.append(entry)

    def save(self, path: Path) -> None:
        lines = msgspec.json.Encoder().encode_lines([_Header(VERSION, self.game), *self.entries])
        try:
            write_atomically(path, lines)
        except OSError as error:
            raise BadInput(f"cannot write the transcript {path}: {error.strerror}; choose another") from None

    @classmethod
    def load(cls, path: Path) -> Self:
        first, _, rest = read_text(path, MAX_TRANSCRIPT_BYTES, "transcript").lstrip().partition("\n")
        try:
            refuse_if_newer(path, msgspec.json.decode(first, type=Versioned).version, VERSION)
            transcript = cls(msgspec.json.decode(first, type=_Header).game)
            transcript.entries = msgspec.json.Decoder(Entry).decode_lines(rest)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadInput(f"{path} is not a whole transcript: {error}; save one with dca doctor") from None
        return transcript
