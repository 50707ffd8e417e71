"""Capture the flag: how the game stands, and what a player can do about it."""

import math
from typing import Literal, NamedTuple, Self

from dca_nodes.messages import Flag, Situation

Role = Literal["attack", "defend", "escort", "return"]


class Flags(NamedTuple):
    """Both flags, each at the last place where it is known to have been."""

    ours: Flag
    theirs: Flag
    is_carrying: bool

    @classmethod
    def of(cls, seen: Situation) -> Self | None:
        """None unless the game is capture the flag."""
        flags = [it.flag for it in seen.flags] or seen.now.flags
        if len(flags) != 2:
            return None
        ours, theirs = flags
        return cls(ours, theirs, theirs.state == "carried" and theirs.carrier == seen.now.me.id is not None)

    @property
    def open_roles(self) -> list[Role]:
        """Those that make sense now."""
        if self.is_carrying:
            return ["attack"]
        return [
            "escort" if self.theirs.state == "carried" else "attack",
            "defend" if self.ours.state == "home" else "return",
        ]


def is_nearest_home(seen: Situation, flags: Flags) -> bool:
    """Whether team-mates have spoken, and each of the living is further from our base than the player."""
    own = math.dist(seen.now.me.position, flags.ours.base)
    others = [math.dist(it.position, flags.ours.base) for it in seen.mates if it.health > 0]
    return bool(others) and own < min(others)


def usual_role(seen: Situation, flags: Flags) -> Role:
    """Go for their flag, and help to bring it home. But no side can score while its own flag is away."""
    if flags.is_carrying:
        return "attack"
    if flags.ours.state != "home" and (flags.theirs.state == "carried" or flags.ours.position):
        return "return"
    return flags.open_roles[0]
