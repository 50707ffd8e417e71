"""Timing and writing moves.

A move carries a time, and the server moves the player from the time of the one before up to that. So each
move here is one frame after the last, time that had no move is filled with idle ones, and no move is later
than the newest frame. That is also the time to which a spawn sets the player.
"""

import math
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from dca_nodes.angles import wrap
from dca_nodes.games.openarena.protocol.happenings import Frame, Move, PlayerState, Vector
from dca_nodes.games.openarena.protocol.numbers import FRAME_MS, Motion, Stat
from dca_nodes.games.openarena.protocol.writer import Writer

MAX_KEY = 127
MAX_UNCONFIRMED = 16
MAX_LATE_FRAMES = 2
"""So many moves can be made up for, by sending more than one in a frame."""

_LATE_MOVES = 10  # after which we take it that they will not be made up for
_MAX_IDLE = 4
_ATTACK, _USE = 1, 4
_WIDTHS = 16, 16, 16, 8, 8, 8, 16, 8


class Controls(NamedTuple):
    """A move as it is sent."""

    time: int = 0
    values: tuple[int, ...] = (0,) * len(_WIDTHS)
    """Pitch, yaw, roll, forward, side, up, buttons and weapon."""

    def idle(self) -> "Controls":
        return Controls(self.time, (*self.values[:3], 0, 0, 0, 0, self.values[-1]))


class _Sent(NamedTuple):
    controls: Controls
    move: Move
    delta_angles: Vector


class Mover:
    """The moves of one stay in a level."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._time = frame, min(frame.player.command_time, frame.time - FRAME_MS)
        self._sent: deque[_Sent] = deque()
        self._forgotten: Controls | None = None
        self._late = _LATE_MOVES + 1
        self._weapon = frame.player.weapon

    @property
    def is_far_behind(self) -> bool:
        return self._frame.time - self._time > (MAX_LATE_FRAMES + 1) * FRAME_MS

    def see(self, frame: Frame) -> None:
        shown = frame.player.command_time
        # With `pmove_fixed` or `g_synchronousClients`, a server shows a later time than it was given.
        self._frame, self._time = frame, max(self._time, min(shown, frame.time - FRAME_MS))
        while self._sent and self._sent[0].controls.time <= shown:
            self._sent.popleft()
        if self._forgotten and self._forgotten.time <= shown:
            self._forgotten = None

    def add(self, move: Move) -> bool:
        """False if the newest frame has had its move."""
        if not math.isfinite(move.yaw + move.pitch + move.forward + move.side + move.up):
            raise ValueError(f"a move needs finite numbers, not {move}")
        spare = self._frame.time - self._time - FRAME_MS
        if spare < 0:
            return False
        # A body that only waits for its mind keeps the spare frame, for the answer that may come in it.
        is_active = bool(move.forward or move.side or move.up or move.attack)
        self._late = self._late + is_active if spare else 0
        if self.is_far_behind or self._late > _LATE_MOVES:
            self.catch_up()
        self._add(move, self._time + FRAME_MS)
        return True

    def catch_up(self) -> None:
        """Stand idle until the time at which the newest frame's move starts."""
        pitch, yaw, _ = self._frame.player.view_angles
        if self._sent:
            last = self.unconfirmed()[-1]
            pitch, yaw = last.pitch, last.yaw
        for frames in range(_MAX_IDLE, 0, -1):
            if (time := self._frame.time - frames * FRAME_MS) > self._time:
                self._add(Move(yaw, pitch), time)
        self._late = 0

    def to_send(self) -> list[Controls]:
        """All that the server may lack. Were one missing, the next would last longer than a frame."""
        controls = [sent.controls for sent in self._sent]
        return [self._forgotten.idle(), *controls] if self._forgotten else controls

    def unconfirmed(self) -> tuple[Move, ...]:
        """A spawn or a teleport turns the view, and with it every move that was sent before we knew."""
        now = self._frame.player.delta_angles
        return tuple(
            move
            if then == now
            else replace(
                move, yaw=wrap(move.yaw + now[1] - then[1]), pitch=wrap(move.pitch + now[0] - then[0])
            )
            for _, move, then in self._sent
        )

    def _add(self, move: Move, time: int) -> None:
        player = self._frame.player
        buttons = _ATTACK * bool(move.attack) | _USE * bool(move.use)
        if player.motion == Motion.INTERMISSION:  # which lasts until the players have pressed attack
            buttons = _ATTACK * (time // FRAME_MS % 2)
        values = (
            _angle(max(-89.0, min(89.0, move.pitch)) - player.delta_angles[0]),
            _angle(move.yaw - player.delta_angles[1]),
            0,
            *[max(-MAX_KEY, min(MAX_KEY, round(key))) for key in (move.forward, move.side, move.up)],
            buttons,
            self._choose_weapon(move.weapon, player),
        )
        self._time = time
        self._sent.append(_Sent(Controls(time, values), move, player.delta_angles))
        if len(self._sent) > MAX_UNCONFIRMED:
            self._forgotten = self._sent.popleft().controls

    def _choose_weapon(self, wish: int, player: PlayerState) -> int:
        """Asking for one that we lack in the middle of a change would leave our hands empty."""
        held = player.stats[Stat.WEAPONS]
        if 0 < wish < 16 and held >> wish & 1:
            self._weapon = wish
        elif player.health <= 0 or not held >> self._weapon & 1:
            self._weapon = 0
        return self._weapon or player.weapon


def write_moves(writer: Writer, moves: Sequence[Controls], key: int, last_command: str) -> None:
    key ^= _hash(last_command)
    writer.number(len(moves), 8)
    before = Controls()
    for move in moves:
        if writer.flag(0 <= move.time - before.time < 256):
            writer.number(move.time - before.time, 8)
        else:
            writer.number(move.time, 32)
        if writer.flag(move.values != before.values):
            for value, old, width in zip(move.values, before.values, _WIDTHS, strict=True):
                if writer.flag(value != old):
                    writer.number(value ^ key ^ move.time, width)
        before = move


@lru_cache(maxsize=16)
def _hash(command: str) -> int:
    total = sum(byte * (119 + index) for index, byte in enumerate(command[:32].encode()))
    return total ^ total >> 10 ^ total >> 20


def _angle(degrees: float) -> int:
    return round(degrees % 360 * 65536 / 360) & 0xFFFF
