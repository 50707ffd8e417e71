"""Recording demos (`.dm2`) of our own players, which the stock client can show."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dca_nodes.games.demo_files import DemoFiles
from dca_nodes.games.quake2.protocol import ConfigIndex, EntityState, Happening, LevelEntered, LevelLeft
from dca_nodes.games.quake2.protocol.decoder import PROTOCOL, MessageId

_SIGNATURE_INDEX = ConfigIndex.END - 1  # the games use none this high
_SIGNATURE = "cams-dca society: "
_MAX_CONFIGSTRING = 63
_MAX_BLOCK = 1024  # the game drops a block that does not fit a datagram of 1,400 bytes with its header

_END = struct.pack("<i", -1)
# A baseline with every field present, each at its widest.
_EVERY_FIELD = 0x0FFF_DFAF
_WHOLE_ENTITY = struct.Struct("<BIh4Bh3I3h3B3h2BH")


def society_that_recorded(configstrings: Mapping[int, str]) -> str | None:
    """The name with which a `DemoRecorder` signed a level, or None if it is not signed."""
    text = configstrings.get(_SIGNATURE_INDEX, "")
    return text.removeprefix(_SIGNATURE) if text.startswith(_SIGNATURE) else None


class DemoRecorder:
    """Writes a demo of each level into `folder`, signed with the society's name."""

    def __init__(self, folder: Path, society: str) -> None:
        self._society = society
        self._files = DemoFiles(folder, society, ".dm2", _END)

    def take(
        self, payload: bytes, happenings: Sequence[Happening], baselines: Mapping[int, EntityState]
    ) -> None:
        """Give it each payload from the server, with what the payload meant."""
        for happening in happenings:
            if isinstance(happening, LevelLeft):
                self.close()
            elif isinstance(happening, LevelEntered):
                self._files.begin(happening.map_name)
                for block in _blocks(_opening(happening, baselines, self._society)):
                    self._write(block)
        self._write(payload)

    def close(self) -> None:
        self._files.close()

    def _write(self, block: bytes) -> None:
        if block:
            self._files.write(struct.pack("<i", len(block)) + block)


def _opening(level: LevelEntered, baselines: Mapping[int, EntityState], society: str) -> Iterator[bytes]:
    """The messages that load a level, without the questions and answers of a live connection."""
    yield (
        struct.pack("<BiiB", MessageId.SERVERDATA, PROTOCOL, 1 << 16, True)
        + _text(level.game)
        + struct.pack("<h", level.entity - 1)
        + _text(level.title)
    )
    signed = level.configstrings | {_SIGNATURE_INDEX: (_SIGNATURE + society)[:_MAX_CONFIGSTRING]}
    for index, text in sorted(signed.items()):
        yield struct.pack("<Bh", MessageId.CONFIGSTRING, index) + _text(text)
    yield from map(_baseline, baselines.values())
    yield bytes([MessageId.STUFFTEXT]) + _text("precache\n")


def _baseline(state: EntityState) -> bytes:
    return _WHOLE_ENTITY.pack(
        MessageId.BASELINE, _EVERY_FIELD, state.number,
        state.model, state.model2, state.model3, state.model4,
        state.frame, state.skin, state.effects, state.render_flags,
        *(round(8 * value) for value in state.origin),
        *(round(angle * 256 / 360) % 256 for angle in state.angles),
        *(round(8 * value) for value in state.old_origin),
        state.sound, state.event, state.solid,
    )  # fmt: skip


def _blocks(messages: Iterator[bytes]) -> Iterator[bytes]:
    block = b""
    for message in messages:
        if len(block) + len(message) > _MAX_BLOCK:
            yield block
            block = b""
        block += message
    yield block


def _text(text: str) -> bytes:
    return text.encode("ascii", "replace") + b"\0"
