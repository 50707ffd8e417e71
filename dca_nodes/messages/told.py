"""What is told: a player's word to its team-mates, which passes between societies."""

import cams
from dca_nodes.messages.base import ZERO, Vector
from dca_nodes.messages.intended import Intent
from dca_nodes.messages.sensed import Flag, Percept, Thing


class Told(cams.Event):
    """Where a player is, what it sees and what it means to do. Nothing in it is hearsay."""

    name: str
    id: int | None
    team: str
    level: str
    clock: float
    """The `Percept.clock` of the frame that it tells of."""
    position: Vector
    velocity: Vector = ZERO
    health: int = 100
    enemies: tuple[Thing, ...] = ()
    flags: tuple[Flag, ...] = ()
    """Those that are away from home and in view, or in the teller's hands."""
    intent: Intent | None = None

    def is_for(self, now: Percept) -> bool:
        """Whether it comes from another player of that one's team, in the same level."""
        me = now.me
        is_own = self.name == me.name if None in (self.id, me.id) else self.id == me.id
        return bool(me.team) and (self.team, self.level) == (me.team, now.level) and not is_own
