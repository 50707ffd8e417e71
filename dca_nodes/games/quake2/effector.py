"""The effector: turns a neutral action into keys and mouse."""

import cams
from dca_nodes.games.effector import MAX_PITCH, AimingEffector
from dca_nodes.games.quake2.messages import Controls
from dca_nodes.games.quake2.protocol import Move
from dca_nodes.messages import Action
from dca_nodes.navigation.movement import Keys

RUN_SPEED = 300


class Effector(AimingEffector):
    redraw_seconds = 0.5

    @cams.on(Action)
    def perform(self, action: Action) -> Controls | None:
        if self._now is None:
            return None
        me, move = self._now.viewer, action.move  # This action follows the moves that the body has sent.
        if (look := self._look(action, me)) is None:
            return Controls(Move(yaw=me.yaw, pitch=-me.pitch))
        speed = RUN_SPEED * min(max(move.speed, 0.0), 1.0)
        legs = Keys.towards(move.yaw, speed, self._rise(action, me) * RUN_SPEED, look.yaw, look.pitch)
        keys = Move(
            yaw=look.yaw,
            pitch=-min(max(look.pitch, -MAX_PITCH), MAX_PITCH),
            forward=legs.forward,
            side=legs.side,
            up=legs.up,
            attack=self._attack(action, self._now, look),
        )
        return Controls(keys, self._slot_to_draw(action.weapon, self._now))
