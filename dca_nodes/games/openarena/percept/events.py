"""Turns a frame's occurrences, and its differences from the last, into the neutral events."""

import math
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from dca_nodes.angles import ahead_of
from dca_nodes.games.openarena.catalogue import ITEMS, WEAPONS
from dca_nodes.games.openarena.messages import Occurrence, View
from dca_nodes.games.openarena.percept.entities import KnownEntity
from dca_nodes.games.openarena.percept.hearing import EXPLOSIONS
from dca_nodes.games.openarena.percept.roster import Roster
from dca_nodes.games.openarena.protocol import Event, Persistant
from dca_nodes.games.sensing import FATAL_HIT_SECONDS
from dca_nodes.messages import (
    Died,
    Fired,
    Happening,
    Hit,
    Hurt,
    Killed,
    Kind,
    Picked,
    Player,
    Spawned,
    Vector,
)

FULL_STRENGTH = 100
"""Health and armour above this ebb by one a second."""
MUZZLE_DISTANCE = 48.0
"""A projectile that set out this near to the eye, as the player fired, is the player's own."""
NEAR_MISS_SHARE = 0.45
"""Of a blast's damage. The game beeps for a hit, and does not tell how much it did."""
MOST_HITS = 30
"""In one frame. More is a server's mischief."""


class EventTracker(msgspec.Struct):
    """What must be kept from frame to frame of one episode."""

    episode: int
    me: Player | None = None
    hits: int = 0
    last_shot: Fired | None = None
    last_hit: Hit | None = None
    flying: dict[int, Fired] = {}
    """The player's own shots, by the projectile's entity number."""

    def update(
        self,
        view: View,
        occurrences: Sequence[Occurrence],
        me: Player,
        entities: Mapping[int, KnownEntity],
        roster: Roster,
    ) -> Iterator[Happening]:
        before, self.me = self.me, me
        time, player = view.time, view.frame.player
        hits, self.hits = player.persistant[Persistant.HITS] - self.hits, player.persistant[Persistant.HITS]
        if me.alive and not (before and before.alive):
            yield Spawned(time)
        if before is None:
            return
        if before.alive and (lost := _lost(before, me)):
            yield Hurt(time, lost, me.position)
        for it in occurrences:
            if it.entity == me.id and it.event == Event.ITEM_PICKUP and (item := ITEMS.get(it.parameter)):
                yield Picked(time, item.kind, item.name, me.position)
            elif it.entity == me.id and it.event == Event.FIRE_WEAPON and me.weapon is not None:
                self.last_shot = Fired(time, me.weapon)
                yield self.last_shot
        victims = _victims(occurrences, player.client, roster) if occurrences else []
        if 0 < hits <= MOST_HITS and (hit := self._hit(time, hits, occurrences, me, entities, roster)):
            # One who is blown apart is no longer among the entities.
            self.last_hit = hit = replace(hit, victim=victims[0]) if victims else hit
            yield hit
        self._follow_projectiles(time, me, entities)
        for victim in victims:
            if (last := self.last_hit) and time - last.time <= FATAL_HIT_SECONDS:
                yield Killed(time, last.slot, last.fired_at, victim)
            else:
                yield Killed(time, victim=victim)
        if before.alive and not me.alive:
            yield Died(time, me.position)

    def _hit(
        self,
        time: float,
        count: int,
        occurrences: Sequence[Occurrence],
        me: Player,
        entities: Mapping[int, KnownEntity],
        roster: Roster,
    ) -> Hit | None:
        """Puts the frame's hits down to a projectile that has just burst, or else to this frame's shot."""
        bursts = [it for it in occurrences if it.event in EXPLOSIONS]
        burst = next((it for it in bursts if it.entity in self.flying), None)
        just_fired = self.last_shot if self.last_shot and self.last_shot.time == time else None
        if (shot := self.flying[burst.entity] if burst else just_fired) is None:
            return None
        weapon, share = WEAPONS[shot.slot], 1.0
        if weapon.projectile and not any(it.event == Event.MISSILE_HIT for it in bursts):
            share = NEAR_MISS_SHARE

        def miss(centre: Vector) -> float:
            in_the_sights = ahead_of(me.eye, math.dist(me.eye, centre), me.yaw, me.pitch)
            return math.dist(centre, burst.position if burst else in_the_sights)

        others = {
            number: miss(it.centre)
            for number, it in entities.items()
            if it.kind in (Kind.PLAYER, Kind.CORPSE)
            and number in roster
            and not (me.team and roster[number].team == me.team)
        }
        victim = min(others, key=others.__getitem__, default=None)
        return Hit(time, shot.slot, shot.time, victim, round(count * share * weapon.damage))

    def _follow_projectiles(self, time: float, me: Player, entities: Mapping[int, KnownEntity]) -> None:
        shot = self.last_shot if self.last_shot and self.last_shot.time == time else None
        if not (shot or self.flying):
            return
        flying = {}
        for number, it in entities.items():
            if it.kind is not Kind.PROJECTILE:
                continue
            if number in self.flying:
                flying[number] = self.flying[number]
            elif shot and math.dist(it.state.pos.base, me.eye) < MUZZLE_DISTANCE:
                flying[number] = shot
        self.flying = flying


def _victims(occurrences: Sequence[Occurrence], killer: int, roster: Roster) -> list[int]:
    dead = [it.other for it in occurrences if it.event == Event.OBITUARY and it.other2 == killer]
    return [it for it in dead if it != killer and not roster.are_friends(it, killer)]


def _lost(before: Player, me: Player) -> int:
    if not me.alive:
        return before.health
    if me.health == before.health and me.armour == before.armour:
        return 0
    pairs = (before.health, me.health), (before.armour, me.armour)
    return sum(old - new for old, new in pairs if old - new > (old > FULL_STRENGTH))
