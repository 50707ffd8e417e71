"""The effector: turns a neutral action into keys and mouse."""

import math

import cams
from dca_nodes.games.effector import MAX_PITCH, AimingEffector
from dca_nodes.games.openarena.catalogue import GAUNTLET, WEAPONS
from dca_nodes.games.openarena.messages import Controls
from dca_nodes.games.openarena.protocol import Move
from dca_nodes.messages import Action, Player

FULL = 127
_SLOTS = range(len(WEAPONS))


class Effector(AimingEffector):
    _was_alive = False
    _slot: int | None = None

    @cams.on(Action)
    def perform(self, action: Action) -> Controls | None:
        if self._now is None:
            return None
        me, move = self._now.viewer, action.move  # This action follows the moves that the body has sent.
        weapon = self._weapon(action.weapon, me)
        if (look := self._look(action, me)) is None:
            return Controls(Move(yaw=me.yaw, pitch=-me.pitch, weapon=weapon))

        # A new life can neither fire nor jump until attack is let go.
        attack = self._attack(action, self._now, look, is_ready=self._was_alive)
        rise, self._was_alive = self._rise(action, me), me.alive

        # The game takes its speed from the larger key, whatever the direction.
        bearing = math.radians(move.yaw - look.yaw)
        forward, side = math.cos(bearing), -math.sin(bearing)
        scale = FULL * min(max(move.speed, 0.0), 1.0) / max(abs(forward), abs(side))
        pitch = -min(max(look.pitch, -MAX_PITCH), MAX_PITCH)
        keys = round(forward * scale), round(side * scale), rise * FULL
        return Controls(Move(look.yaw, pitch, *keys, attack=attack, weapon=weapon))

    def _weapon(self, wanted: int | None, me: Player) -> int:
        """Every move names one. As in the stock client, an empty weapon gives way to a loaded one."""
        choices = (wanted, self._slot, me.weapon, *_SLOTS) if me.alive else ()
        self._slot = next(
            (it for it in choices if it is not None and it in _SLOTS and me.shots[it] > 0), None
        )
        return GAUNTLET if self._slot is None else WEAPONS[self._slot].number
