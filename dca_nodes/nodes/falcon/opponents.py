"""Whom to fight, and when to leave a fight to others."""

import math
from collections import Counter

from dca_nodes.angles import wrap, yaw_to
from dca_nodes.messages import ENEMIES, Hit, Killed, Percept, Player, Sighting, Thing

GLIMPSE_SECONDS = 0.8
"""An opponent who slips from view counts as in sight for this long."""
TRAIL_SECONDS = 6.0
PROVOKED_SECONDS = 3.0
AIMING_AT_ME = 25.0
LOW_HEALTH = 50


def aims_at(enemy: Thing, me: Player) -> bool:
    return abs(wrap(yaw_to(enemy.position, me.position) - enemy.yaw)) < AIMING_AT_ME


class Opponents:
    def __init__(self) -> None:
        self.target: Sighting | None = None
        """The chosen opponent, as last seen."""
        self.noticed_at = -math.inf
        """When the target came into view, from which the reaction time runs."""
        self.staying_out = False
        self.hurt_at = -math.inf
        self._wounds: Counter[int | None] = Counter()

    def in_sight(self, time: float) -> bool:
        return self.target is not None and time - self.target.time <= GLIMPSE_SECONDS

    def all_quiet(self, time: float) -> bool:
        return not self.in_sight(time) and time - self.hurt_at >= PROVOKED_SECONDS

    def struck(self, blow: Hit | Killed) -> None:
        if isinstance(blow, Hit):
            self._wounds[blow.victim] += 1
            return
        del self._wounds[blow.victim]
        if self.target and blow.victim in (None, self.target.thing.id):
            self.target = None

    def observe(self, now: Percept, well_armed: bool) -> None:
        me = now.me
        enemies = [thing for thing in now.things if thing.kind in ENEMIES]
        if not enemies:
            if self.target and now.time - self.target.time > TRAIL_SECONDS:
                self.target = None
                self._wounds.clear()
            self.staying_out = self.staying_out and self.in_sight(now.time) and not self._provoked(now)
            return
        best = min(enemies, key=lambda enemy: self._cost(enemy, me))
        if not (self.target and self.target.thing.id == best.id and self.in_sight(now.time)):
            self.noticed_at = now.time
        self.target = Sighting(best, now.time)
        # A weak player who joins others' fight draws the fire of both; one who waits meets a weakened winner.
        self.staying_out = (
            (len(enemies) > 1 or self.staying_out)
            and (me.health < LOW_HEALTH or not well_armed)
            and not self._provoked(now)
            and not any(aims_at(enemy, me) for enemy in enemies)
        )

    def _provoked(self, now: Percept) -> bool:
        return now.time - self.hurt_at < PROVOKED_SECONDS

    def _cost(self, enemy: Thing, me: Player) -> float:
        """In units of distance. Near, threatening, wounded and already chosen enemies come first."""
        turn = abs(wrap(yaw_to(me.position, enemy.position) - me.yaw))
        return (
            math.dist(me.position, enemy.position)
            + 3 * turn
            - 300 * aims_at(enemy, me)
            - 40 * min(self._wounds[enemy.id], 5)
            - 200 * (self.target is not None and self.target.thing.id == enemy.id)
        )
