"""From a server's unscrambled messages to commands, gamestates and frames."""

from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dca_nodes.games.openarena.protocol import bits
from dca_nodes.games.openarena.protocol.happenings import EntityState, Frame, PlayerState, Trajectory
from dca_nodes.games.openarena.protocol.numbers import ConfigIndex
from dca_nodes.games.openarena.protocol.reader import Malformed, Reader, scrambled
from dca_nodes.games.openarena.protocol.writer import Writer

MAX_CLIENTS = 64

_KEPT_SNAPSHOTS = 32  # a server takes no older one as the base of a delta
_NOT_ACTIVE = 2
_DEGREES = 360 / 65536


class Operation(IntEnum):
    NOTHING = 1
    GAMESTATE = 2
    CONFIGSTRING = 3
    BASELINE = 4
    COMMAND = 5
    SNAPSHOT = 7
    END = 8


class Command(NamedTuple):
    number: int
    text: str


class Gamestate(NamedTuple):
    """The description of a level."""

    last_command: int
    configstrings: dict[int, str]
    client: int
    checksum_feed: int


class Snapshot(NamedTuple):
    frame: Frame | None
    """None if it is a delta from a snapshot that we do not have."""
    active: bool
    """Whether the server has us in its level."""


Part = Command | Gamestate | Snapshot


class _Base(NamedTuple):
    sequence: int
    player: bits.Cells
    rows: bits.Cells
    entities: tuple[EntityState, ...]


_NO_BASE = _Base(0, np.zeros(bits.PLAYER_CELLS, np.int32), np.zeros((0, bits.ENTITY_CELLS), np.int32), ())


class Decoder:
    """Keeps the baselines and snapshots that later messages build on."""

    def __init__(self) -> None:
        self._baselines, self._rows = _table(), _table()
        self._sources = np.zeros(bits.END_OF_ENTITIES, np.int32)
        self._bases: dict[int, _Base] = {}

    def read(self, sequence: int, message: bytes) -> list[Part]:
        """Raises Malformed."""
        reader = Reader(message)
        reader.number(32)
        parts: list[Part] = []
        has_state = False  # one to a message, which bounds the work that it can cause
        while (operation := reader.number(8)) != Operation.END:
            if operation == Operation.COMMAND:
                parts.append(Command(reader.number(32), reader.text()))
            elif operation == Operation.SNAPSHOT and not has_state:
                parts.append(self._read_snapshot(reader, sequence))
                has_state = True
            elif operation == Operation.GAMESTATE and not has_state:
                parts.append(self._read_gamestate(reader))
                has_state = True
            elif operation != Operation.NOTHING:
                raise Malformed(f"operation {operation} is unknown or out of place")
        return parts

    def _read_gamestate(self, reader: Reader) -> Gamestate:
        last_command, configstrings, baselines = reader.number(32), {}, _table()
        while (operation := reader.number(8)) != Operation.END:
            if operation == Operation.CONFIGSTRING and (index := reader.number(16)) < ConfigIndex.END:
                configstrings[index] = reader.text()
            elif operation == Operation.BASELINE and (number := reader.number(10)) < len(baselines):
                bits.read_entity(reader.data, reader.cursor, baselines[number])
            else:
                raise Malformed("a gamestate holds something other than config strings and baselines")
        client, checksum_feed = reader.number(32), reader.number(32)
        if not 0 <= client < MAX_CLIENTS:
            raise Malformed(f"there is no slot {client}")
        self._baselines, self._bases = baselines, {}
        return Gamestate(last_command, configstrings, client, checksum_feed)

    def _read_snapshot(self, reader: Reader, sequence: int) -> Snapshot:
        time, age, flags = reader.number(32), reader.number(8), reader.number(8)
        base = self._bases.get((sequence - age) % _KEPT_SNAPSHOTS, _NO_BASE) if age else _NO_BASE
        player = base.player.copy()
        bits.read_player(reader.data, reader.cursor, player)
        count = bits.read_entities(
            reader.data, reader.cursor, self._baselines, base.rows, self._rows, self._sources
        )
        reader.check()
        active = not flags & _NOT_ACTIVE
        if age and (base is _NO_BASE or base.sequence != sequence - age):
            return Snapshot(None, active)
        rows, row = self._rows[:count].copy(), bits.ENTITY.row
        cells = rows.tobytes()
        entities = tuple(
            [
                _entity(row.unpack_from(cells, index * row.size)) if source < 0 else base.entities[source]
                for index, source in enumerate(self._sources[:count].tolist())
            ]
        )
        self._bases[sequence % _KEPT_SNAPSHOTS] = _Base(sequence, player, rows, entities)
        return Snapshot(Frame(time, _player(bits.PLAYER.row.unpack(player.tobytes())), entities), active)


@cache
def prepare() -> None:
    """Compile the bit reading, or load it, so that no datagram has to wait for that."""
    writer = Writer()
    for value, width in (
        (0, 32), (Operation.COMMAND, 8), (1, 32), (0, 8),
        (Operation.SNAPSHOT, 8), (0, 32), (0, 32), (0, 1), (bits.END_OF_ENTITIES, 10), (Operation.END, 8),
    ):  # fmt: skip
        writer.number(value, width)
    Decoder().read(1, scrambled(writer.message(), 0, 0, ""))


def _table() -> bits.Cells:
    return np.zeros((bits.END_OF_ENTITIES, bits.ENTITY_CELLS), np.int32)


def _entity(it: Any) -> EntityState:
    """From the cells of `bits.ENTITY`."""
    pos = Trajectory(it[3], it[4], it[5], it[6:9], it[9:12])
    apos = Trajectory(it[12], it[13], it[14], it[15:18], it[18:21])
    return EntityState(it[0], it[1], it[2], pos, apos, it[21:24], it[24:27], it[27:30], *it[30:])


def _player(it: Any) -> PlayerState:
    """From the cells of `bits.PLAYER`."""
    delta_angles = it[33] * _DEGREES, it[34] * _DEGREES, it[35] * _DEGREES
    values: Any = (
        *it[:4], it[4:7], it[7:10], it[10:13], *it[13:23], it[23:25], it[25:27], *it[27:31],
        it[37:53], it[53:69], it[69:85], it[85:], it[31], it[32], delta_angles, it[36],
    )  # fmt: skip
    return PlayerState(*values)
