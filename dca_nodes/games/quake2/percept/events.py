"""Turns the differences between one frame and the next into events."""

from collections.abc import Iterator

import msgspec

from dca_nodes.games.quake2.catalogue import kind_of_pickup
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.percept.entities import EntityReader, KnownEntity
from dca_nodes.games.quake2.percept.shots import Shots
from dca_nodes.games.quake2.protocol import Stat
from dca_nodes.games.sensing import FATAL_HIT_SECONDS
from dca_nodes.messages import ITEMS, Died, Happening, Hit, Hurt, Killed, Kind, Picked, Player, Spawned

MOST_KILLS = 4
"""In one frame. A bigger rise in the score is a mod's bonus, or a server's mischief."""


class EventTracker(msgspec.Struct):
    """What must be kept from frame to frame of one episode."""

    episode: int
    me: Player | None = None
    pickup: str = ""
    shots: Shots = msgspec.field(default_factory=Shots)
    last_hit: Hit | None = None
    dying: set[int] = set()
    """Monsters whose death has been heard, but which stay solid while they fall."""
    corpses: set[int] = set()
    friends: set[int] = set()
    """Those who stood near in the last frame."""

    def update(
        self, view: View, me: Player, entities: dict[int, KnownEntity], reader: EntityReader
    ) -> Iterator[Happening]:
        before, self.me = self.me, me
        time, own_entity = view.time, reader.own_entity
        is_alive, was_alive = me.alive, before is not None and before.alive
        sounds = [(sound.entity, reader.sort_of(sound)) for sound in view.frame.sounds]
        entities = {number: it for number, it in entities.items() if it.kind not in ITEMS}
        if is_alive and not was_alive:
            yield Spawned(time)

        lost = _lost(before, me, view) if before and was_alive else 0
        if lost:
            yield Hurt(time, lost, me.position)

        # The name stays up for a while, so only the sound tells of a second item of the same kind.
        if before and view.pickup and (view.pickup != self.pickup or (own_entity, "pickup") in sounds):
            yield Picked(time, kind_of_pickup(view.pickup), view.pickup.lower(), me.position)
        self.pickup = view.pickup

        for event in self.shots.follow(view, me, entities, own_entity, hurt=lost > 0):
            if isinstance(event, Hit):
                if event.victim in self.corpses or event.victim in reader.friends:
                    continue
                self.last_hit = event
            yield event

        frags = me.score - before.score if before else 0
        if frags or entities or self.friends or self.corpses or self.dying:
            deaths = {number for number, sort in sounds if sort == "death"}
            yield from self._count_dead(time, frags, deaths - self.corpses, entities, reader.friends)

        if was_alive and not is_alive:
            yield Died(time, me.position)

    def _count_dead(
        self,
        time: float,
        frags: int,
        killed: set[int],
        entities: dict[int, KnownEntity],
        friends: frozenset[int],
    ) -> list[Killed]:
        standing = {n for n in friends if n in entities and entities[n].kind is Kind.PLAYER}
        if not self._fatal_hit(time):  # Capture the flag gives a point for landing on a friend.
            frags -= len(self.friends - standing)
        self.friends = standing
        self.dying = {n for n in self.dying | killed if n in entities and entities[n].kind is Kind.MONSTER}
        self.corpses = self.dying | {n for n, entity in entities.items() if entity.kind is Kind.CORPSE}
        return self._kills(time, frags if frags <= MOST_KILLS else 0, killed & self.dying)

    def _fatal_hit(self, time: float) -> Hit | None:
        return self.last_hit if self.last_hit and time - self.last_hit.time <= FATAL_HIT_SECONDS else None

    def _kills(self, time: float, frags: int, killed_monsters: set[int]) -> list[Killed]:
        """Players count as frags. Monsters do not, so one that dies just after a hit is the player's kill."""
        if (hit := self._fatal_hit(time)) is None:
            return [Killed(time)] * frags
        kill = Killed(time, hit.slot, hit.fired_at, hit.victim)
        if frags > 0:
            return [kill] * frags
        return [kill] if hit.victim in killed_monsters else []


def _lost(before: Player, me: Player, view: View) -> int:
    if me.health == before.health and me.armour == before.armour:
        return 0
    lost = max(before.health - max(me.health, 0), 0) + max(before.armour - me.armour, 0) * me.alive
    # Health above the maximum ebbs by one a second, with no flash of the screen.
    return lost if lost > 1 or not me.alive or view.frame.player.stats[Stat.FLASHES] else 0
