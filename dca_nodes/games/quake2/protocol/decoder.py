"""Server messages, from a datagram or a block of a demo, become happenings."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import msgspec

from dca_nodes.games.quake2.protocol.deltas import read_baseline, read_entities, read_player
from dca_nodes.games.quake2.protocol.effects import read_sound, read_temp_entity
from dca_nodes.games.quake2.protocol.happenings import (
    ConfigIndex,
    ConfigString,
    EntityState,
    Frame,
    Happening,
    Inventory,
    LevelEntered,
    MuzzleFlash,
    PlayerState,
    Print,
    Sound,
    TempEntity,
)
from dca_nodes.games.quake2.protocol.reader import Malformed, Reader

PROTOCOL = 34
CENTRE_PRINT = 4

_OLDEST_PROTOCOL = 26  # of the demos that came with the game
_FRAMES_KEPT = 32  # a server refers at most 16 back
_COUNTS, _FRAME_NUMBERS = struct.Struct("<256h"), struct.Struct("<2i")


class MessageId(IntEnum):
    PLAYER_FLASH = 1
    MONSTER_FLASH = 2
    TEMP_ENTITY = 3
    LAYOUT = 4
    INVENTORY = 5
    NOP = 6
    DISCONNECT = 7
    RECONNECT = 8
    SOUND = 9
    PRINT = 10
    STUFFTEXT = 11
    SERVERDATA = 12
    CONFIGSTRING = 13
    BASELINE = 14
    CENTRE_PRINT = 15
    DOWNLOAD = 16
    PLAYER = 17
    ENTITIES = 18
    FRAME = 20


class ServerData(NamedTuple):
    """A level begins to load. `slot` is -1 while the server shows a film or a picture."""

    protocol: int
    spawn_count: int
    game: str
    slot: int
    title: str


class StuffText(NamedTuple):
    """Console commands that the server would like us to run."""

    text: str


class Download(NamedTuple):
    """The next piece of a file, or None when the server refuses it."""

    data: bytes | None
    percent: int


class Disconnect(NamedTuple):
    """The server has closed the channel."""

    restarting: bool


ControlMessage = ServerData | StuffText | Download | Disconnect


class _FrameState(msgspec.Struct, gc=False):
    number: int
    player: PlayerState
    entities: dict[int, EntityState]


_NOTHING = _FrameState(-1, PlayerState(), {})


class Decoder:
    """Remembers what later messages refer to: configstrings, baselines and recent frames."""

    def __init__(self) -> None:
        self._begin_level(ServerData(PROTOCOL, 0, "", 0, ""))

    def _begin_level(self, server: ServerData) -> None:
        self.configstrings: dict[int, str] = {}
        self.baselines: dict[int, EntityState] = {}
        self.last_frame = -1  # the frame to acknowledge; -1 asks for a full one
        self._server = server
        self._recent = [_NOTHING] * _FRAMES_KEPT
        self._entered = False

    @property
    def map_checksum(self) -> int:
        return self._number(ConfigIndex.MAP_CHECKSUM)

    def read(self, payload: bytes) -> Iterator[Happening | ControlMessage]:
        """Yield what `payload` says, each frame after all that came with it.

        Raises Malformed at the first bad message: messages have no length, so the rest cannot be found.
        """
        try:
            yield from self._read(Reader(payload))
        except (IndexError, struct.error):
            raise Malformed("a message is cut short") from None

    def _read(self, reader: Reader) -> Iterator[Happening | ControlMessage]:
        frames: list[_FrameState] = []
        sounds: list[Sound] = []
        flashes: list[MuzzleFlash] = []
        temp_entities: list[TempEntity] = []
        while reader.at < len(reader.data):
            kind = reader.byte()
            if kind == MessageId.FRAME:
                if frame := self._read_frame(reader):
                    frames.append(frame)
                    if len(frames) > _FRAMES_KEPT:  # a server sends one; each costs a copy of the world
                        raise Malformed(f"over {_FRAMES_KEPT} frames come at once")
            elif kind == MessageId.SOUND:
                sounds.append(read_sound(reader))
            elif kind == MessageId.TEMP_ENTITY:
                temp_entities.append(read_temp_entity(reader))
            elif kind in (MessageId.PLAYER_FLASH, MessageId.MONSTER_FLASH):
                flashes.append(MuzzleFlash(reader.short(), reader.byte(), kind == MessageId.MONSTER_FLASH))
            elif (message := self._read_other(kind, reader)) is not None:
                yield message
        effects = tuple(sounds), tuple(flashes), tuple(temp_entities)
        for frame in frames:
            if not self._entered:
                self._entered = True
                yield self._level()
            yield Frame(frame.number, frame.player, tuple(frame.entities.values()), *effects)
            effects = (), (), ()

    def _read_frame(self, reader: Reader) -> _FrameState | None:
        """None for a difference from a frame that we do not have."""
        number, base_number = reader.unpack(_FRAME_NUMBERS)
        if self._server.protocol != _OLDEST_PROTOCOL:
            reader.byte()  # how many frames the rate limit held back
        reader.take(reader.byte())  # which areas to draw
        base = self._recent[base_number % _FRAMES_KEPT] if base_number > 0 else _NOTHING
        if reader.byte() != MessageId.PLAYER:
            raise Malformed("a frame has no player state")
        player = read_player(reader, base.player)
        if reader.byte() != MessageId.ENTITIES:
            raise Malformed("a frame has no list of entities")
        frame = _FrameState(number, player, read_entities(reader, base.entities, self.baselines))
        if base_number > 0 and base.number != base_number:
            self.last_frame = -1
            return None
        self._recent[number % _FRAMES_KEPT] = frame
        self.last_frame = number
        return frame

    def _read_other(self, kind: int, reader: Reader) -> Happening | ControlMessage | None:
        match kind:
            case MessageId.PRINT:
                return Print(reader.byte(), reader.text())
            case MessageId.CENTRE_PRINT:
                return Print(CENTRE_PRINT, reader.text())
            case MessageId.INVENTORY:
                counts = reader.unpack(_COUNTS)
                held = compress(enumerate(counts, ConfigIndex.ITEMS), counts)
                return Inventory({self.configstrings.get(at, f"#{at}"): count for at, count in held})
            case MessageId.CONFIGSTRING:
                return self._read_configstring(reader)
            case MessageId.BASELINE:
                baseline = read_baseline(reader)
                self.baselines[baseline.number] = baseline
            case MessageId.SERVERDATA:
                return self._read_serverdata(reader)
            case MessageId.STUFFTEXT:
                return StuffText(reader.orders())
            case MessageId.DOWNLOAD:
                size, percent = reader.short(), reader.byte()
                return Download(reader.take(size) if size >= 0 else None, percent)
            case MessageId.DISCONNECT | MessageId.RECONNECT:
                return Disconnect(restarting=kind == MessageId.RECONNECT)
            case MessageId.LAYOUT:
                reader.text()  # how to draw the scoreboard
            case MessageId.NOP:
                pass
            case _:
                raise Malformed(f"unknown message {kind}")
        return None

    def _read_configstring(self, reader: Reader) -> ConfigString | None:
        index, text = reader.short(), reader.text()
        if not 0 <= index < ConfigIndex.END:
            raise Malformed(f"configstring {index} is out of range")
        self.configstrings[index] = text
        return ConfigString(index, text) if self._entered else None

    def _read_serverdata(self, reader: Reader) -> ServerData:
        protocol, spawn_count, _is_demo = reader.long(), reader.long(), reader.byte()
        if not _OLDEST_PROTOCOL <= protocol <= PROTOCOL:
            raise Malformed(f"it uses protocol {protocol}, not {PROTOCOL}")
        self._begin_level(ServerData(protocol, spawn_count, reader.text(), reader.short(), reader.text()))
        return self._server

    def _level(self) -> LevelEntered:
        return LevelEntered(
            map_name=self.configstrings.get(ConfigIndex.MAP, "").removeprefix("maps/").removesuffix(".bsp"),
            title=self._server.title,
            checksum=self.map_checksum,
            entity=self._server.slot + 1,
            max_clients=self._number(ConfigIndex.MAX_CLIENTS),
            game=self._server.game,
            configstrings=dict(self.configstrings),
        )

    def _number(self, index: int) -> int:
        """A configstring as a signed 32-bit number, or 0."""
        try:
            return (int(self.configstrings.get(index, "")) + 2**31) % 2**32 - 2**31
        except ValueError:
            return 0
