"""One society's shots and damage by its own percepts, and a digest of where it went."""

import hashlib
import math
import struct
from collections import deque
from collections.abc import Sequence

import cams
from dca_nodes.match.observers import OwnScore
from dca_nodes.messages import Fired, Hit, Hurt, Percept

SHOTS_IN_FLIGHT = 256
"""More than any weapon fires while one projectile flies."""


class Fighting(OwnScore):
    types = (*OwnScore.types, Fired, Hit, Hurt)  # type: ignore[assignment]

    def __init__(self, end: float = math.inf) -> None:
        super().__init__(end)
        self.shots = self.hits = self.damage_dealt = self.damage_taken = 0
        self.course = hashlib.sha256()
        self._unspent: deque[tuple[int, float]] = deque(maxlen=SHOTS_IN_FLIGHT)

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        super().see(batch, seconds)
        for seen in batch if seconds else ():
            match seen.message:
                case Percept(me=me):
                    self.course.update(struct.pack("<6d", *me.position, me.yaw, me.pitch, me.health))
                case Fired(time=time, slot=slot) if (slot, time) not in self._unspent:
                    self.shots += 1
                    self._unspent.appendleft((slot, time))
                case Hit(slot=slot, fired_at=fired_at, damage=damage):
                    self.damage_dealt += damage or 0
                    if (slot, fired_at) in self._unspent:  # A shot that hurts twice is one hit.
                        self._unspent.remove((slot, fired_at))
                        self.hits += 1
                case Hurt(amount=amount):
                    self.damage_taken += amount
