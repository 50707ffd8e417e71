"""The effector: turns a neutral action into keys and mouse."""

import math

import cams
from dca_nodes.games.effector import MAX_PITCH, AimingEffector, endangers_a_friend
from dca_nodes.games.openarena.catalogue import GAUNTLET, WEAPONS
from dca_nodes.games.openarena.messages import Controls
from dca_nodes.games.openarena.protocol import Move
from dca_nodes.messages import Action, Player

FULL = 127


class Effector(AimingEffector):
    _jumped = _pressed = _was_alive = False
    _slot: int | None = None

    @cams.on(Action)
    def perform(self, action: Action) -> Controls | None:
        if self._now is None:
            return None
        me, move = self._now.viewer, action.move  # This action follows the moves that the body has sent.
        weapon = self._weapon(action.weapon, me)
        if (look := self._look(action, me)) is None:
            return Controls(Move(yaw=me.yaw, pitch=-me.pitch, weapon=weapon))

        # A jump needs a fresh press, and a new life can neither fire nor jump until attack is let go.
        rise = 0 if move.rise > 0 and self._jumped else (move.rise > 0) - (move.rise < 0)
        self._jumped = rise > 0 and me.on_ground
        may_press = (
            self._was_alive and not endangers_a_friend(self._now, look) if me.alive else not self._pressed
        )
        self._pressed, self._was_alive = action.trigger and may_press, me.alive

        # The game takes its speed from the larger key, whatever the direction.
        bearing = math.radians(move.yaw - look.yaw)
        forward, side = math.cos(bearing), -math.sin(bearing)
        scale = FULL * min(max(move.speed, 0.0), 1.0) / max(abs(forward), abs(side))
        pitch = -min(max(look.pitch, -MAX_PITCH), MAX_PITCH)
        keys = round(forward * scale), round(side * scale), rise * FULL
        return Controls(Move(look.yaw, pitch, *keys, attack=self._pressed, weapon=weapon))

    def _weapon(self, wanted: int | None, me: Player) -> int:
        """Every move names one. As in the stock client, an empty weapon gives way to a loaded one."""
        loaded = [slot for slot, shots in enumerate(me.shots) if shots > 0 and me.alive]
        self._slot = next((it for it in (wanted, self._slot, me.weapon, *loaded) if it in loaded), None)
        return GAUNTLET if self._slot is None else WEAPONS[self._slot].number
