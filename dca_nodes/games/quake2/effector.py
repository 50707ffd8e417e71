"""The effector: turns a neutral action into keys and mouse."""

import math

import cams
from dca_nodes.games.manners import MAX_PITCH, Holster
from dca_nodes.games.quake2.messages import Controls
from dca_nodes.games.quake2.protocol import Move
from dca_nodes.messages import Action, Look, Percept
from dca_nodes.navigation.movement import Keys

RUN_SPEED = 300


class Effector(cams.Agent):
    def start(self) -> None:
        self._now: Percept | None = None
        self._jumped = self._pressed = False
        self._holster = Holster(patience=0.5)

    @cams.on(Percept)
    def feel(self, now: Percept) -> None:
        self._now = now

    @cams.on(Action)
    def perform(self, action: Action) -> Controls | None:
        if self._now is None:
            return None
        me, move = self._now.viewer, action.move  # This action follows the moves that the body has sent.
        look = action.look or Look(me.yaw, me.pitch)
        if not all(map(math.isfinite, (look.yaw, look.pitch, move.yaw, move.speed))):
            self.log.warning("stood still instead of an action with no finite value: %r", action)
            return Controls(Move(yaw=me.yaw, pitch=-me.pitch))
        speed = RUN_SPEED * min(max(move.speed, 0.0), 1.0)

        # A jump and a respawn each need a fresh press, so a held key is let go for one frame.
        rise = 0 if move.rise > 0 and self._jumped else (move.rise > 0) - (move.rise < 0)
        self._jumped = rise > 0 and me.on_ground
        self._pressed = action.trigger and (me.alive or not self._pressed)

        legs = Keys.towards(move.yaw, speed, rise * RUN_SPEED, look.yaw, look.pitch)
        keys = Move(
            yaw=look.yaw,
            pitch=-min(max(look.pitch, -MAX_PITCH), MAX_PITCH),
            forward=legs.forward,
            side=legs.side,
            up=legs.up,
            attack=self._pressed,
        )
        return Controls(keys, self._holster.draw(action.weapon, self._now))
