"""What the effectors of all games do alike."""

import math
from functools import cached_property
from typing import ClassVar

import cams
from dca_nodes.angles import direction
from dca_nodes.games.human_aim import AimName, Hand
from dca_nodes.messages import WEAPON_SLOTS, Action, Look, Percept, Player

MAX_PITCH = 89.0
CLEARANCE, SCATTER = 48.0, math.tan(math.radians(7))
"""How far from a friend's centre a shot must pass: so many units, and this share of the distance."""


class BaseEffector(cams.Agent):
    """A game's own adds the handler for `Action`. That input is optional, since a trainer injects actions."""

    redraw_seconds: ClassVar[float]
    """A change of weapon takes a while, and asking for it again any sooner is no help."""
    _now: Percept | None = None
    _asked: tuple[int, float] | None = None

    @cams.on(Percept, needed=True)
    def observe(self, now: Percept) -> None:
        self._now = now

    def _look(self, action: Action, me: Player) -> Look | None:
        """Where to look, or None if the action is unusable."""
        look = action.look or Look(me.yaw, me.pitch)
        if all(map(math.isfinite, (look.yaw, look.pitch, action.move.yaw, action.move.speed))):
            return look
        self.log.warning("stood still instead of an action with no finite value: %r", action)
        return None

    def _slot_to_draw(self, slot: int | None, now: Percept) -> int | None:
        if slot is None or slot == now.me.weapon or not 0 <= slot < WEAPON_SLOTS or now.me.shots[slot] <= 0:
            return None
        if self._asked and self._asked[0] == slot and 0 <= now.time - self._asked[1] < self.redraw_seconds:
            return None
        self._asked = slot, now.time
        return slot


class AimingEffector(BaseEffector):
    """One that can be held to human aim. Whatever it sends must go along `_look`."""

    class Config(cams.Config):
        aim: AimName = "machine"
        """With "human", turns are no faster than a person's, and the aim errs in a fight."""
        seed: int = 0
        """For the error of human aim."""
        spares_friends: bool = True
        """Whether it holds its fire while a friend is in the line. A person judges that alone."""

    config: Config
    _jumped = _pressed = False

    @cached_property
    def _hand(self) -> Hand:
        return Hand()

    @cams.on(Percept, needed=True)
    def observe(self, now: Percept) -> None:
        self._now = now
        if self.config.aim != "machine":
            self._hand.observe(now)

    def _look(self, action: Action, me: Player) -> Look | None:
        look = super()._look(action, me)
        if look is None or self.config.aim == "machine":
            return look
        return self._hand.move(look, action.trigger, self.config.seed)

    def _rise(self, action: Action, me: Player) -> int:
        """1 to jump and -1 to crouch. A jump needs a fresh press, so a held key is let go for one frame."""
        wanted = action.move.rise
        rise = 0 if wanted > 0 and self._jumped else (wanted > 0) - (wanted < 0)
        self._jumped = rise > 0 and me.on_ground
        return rise

    def _attack(self, action: Action, now: Percept, look: Look, is_ready: bool = True) -> bool:
        """Whether the key is down. A respawn needs a fresh press too."""
        if now.me.alive:
            may_fire = action.trigger and is_ready
            self._pressed = may_fire and not (self.config.spares_friends and endangers_a_friend(now, look))
        else:
            self._pressed = action.trigger and not self._pressed
        return self._pressed


def endangers_a_friend(now: Percept, look: Look) -> bool:
    """Here, since a decider may fire at random, or at an enemy who stands behind a friend."""
    for friend in now.friends:
        offset = [a - b for a, b in zip(friend.position, now.me.eye, strict=True)]
        ahead = sum(a * b for a, b in zip(offset, direction(look.yaw, look.pitch), strict=True))
        if ahead > 0 and math.hypot(*offset) ** 2 - ahead**2 < (CLEARANCE + ahead * SCATTER) ** 2:
            return True
    return False
