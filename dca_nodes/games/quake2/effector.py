"""The effector: turns a neutral action into keys and mouse."""

import cams
from dca_nodes.games.effector import MAX_PITCH, AimingEffector, endangers_a_friend
from dca_nodes.games.quake2.messages import Controls
from dca_nodes.games.quake2.protocol import Move
from dca_nodes.messages import Action
from dca_nodes.navigation.movement import Keys

RUN_SPEED = 300


class Effector(AimingEffector):
    redraw_seconds = 0.5
    _jumped = _pressed = False

    @cams.on(Action)
    def perform(self, action: Action) -> Controls | None:
        if self._now is None:
            return None
        me, move = self._now.viewer, action.move  # This action follows the moves that the body has sent.
        if (look := self._look(action, me)) is None:
            return Controls(Move(yaw=me.yaw, pitch=-me.pitch))
        speed = RUN_SPEED * min(max(move.speed, 0.0), 1.0)

        # A jump and a respawn each need a fresh press, so a held key is let go for one frame.
        rise = 0 if move.rise > 0 and self._jumped else (move.rise > 0) - (move.rise < 0)
        self._jumped = rise > 0 and me.on_ground
        may_press = not endangers_a_friend(self._now, look) if me.alive else not self._pressed
        self._pressed = action.trigger and may_press

        legs = Keys.towards(move.yaw, speed, rise * RUN_SPEED, look.yaw, look.pitch)
        keys = Move(
            yaw=look.yaw,
            pitch=-min(max(look.pitch, -MAX_PITCH), MAX_PITCH),
            forward=legs.forward,
            side=legs.side,
            up=legs.up,
            attack=self._pressed,
        )
        return Controls(keys, self._slot_to_draw(action.weapon, self._now))
