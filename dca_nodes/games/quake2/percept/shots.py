"""Follows the player's own shots to where they draw blood, since the protocol reports no damage dealt."""

import math
from collections.abc import Iterator

import msgspec

from dca_nodes.angles import direction
from dca_nodes.games.quake2.catalogue import WEAPON_OF_FLASH, WEAPONS
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.percept.entities import KnownEntity
from dca_nodes.games.quake2.percept.hearing import SILENCED
from dca_nodes.messages import Fired, Hit, Kind, Player, Vector

BLOOD = frozenset({1, 26})
SPREAD = math.tan(math.radians(13))
"""The widest that any weapon scatters."""
MUZZLE_SLACK = 24.0
LAUNCH_DISTANCE = 190.0
"""How far a projectile gets from a running player before the first frame shows it."""
LAUNCH_SECONDS = {"energy ball": 1.0}
"""How long after its flash a projectile may appear; most come at once."""
STRIKE_DISTANCE = {"bolt": 120.0, "rocket": 90.0, "grenade": 110.0, "energy ball": 300.0}
"""How far from where it was last seen a projectile can draw blood."""
BLAST_RADIUS = 200.0
OWN_BODY = 44.0
LASER_DAMAGE = 5
"""Of each ray that an energy ball casts as it flies."""


class Shot(msgspec.Struct):
    slot: int
    time: float
    projectile: str
    position: Vector


class Shots(msgspec.Struct):
    launching: list[Shot] = []
    flying: dict[int, Shot] = {}
    """By the projectile's entity number."""
    others: set[int] = set()
    """Projectiles that are not the player's."""

    def follow(
        self, view: View, me: Player, entities: dict[int, KnownEntity], own_entity: int, hurt: bool
    ) -> Iterator[Fired | Hit]:
        frame = view.frame
        if not (
            frame.flashes or frame.temp_entities or entities or self.flying or self.launching or self.others
        ):
            return
        fired = [
            Shot(view.slots.index(weapon), view.time, WEAPONS[weapon].projectile, me.eye)
            for flash in frame.flashes
            if flash.entity == own_entity
            and (weapon := WEAPON_OF_FLASH.get(flash.kind & ~SILENCED)) is not None
        ]
        for shot in fired:
            yield Fired(shot.time, shot.slot)
            if shot.projectile:
                self.launching.append(shot)
        spent = self._track(view.time, me, entities)
        blood = [effect.origin for effect in frame.temp_entities if effect.kind in BLOOD]
        if not blood:
            return
        if hurt:
            _drop_own_blood(blood, me)
        balls = [shot for shot in self.flying.values() if shot.projectile == "energy ball"]
        struck = [(shot, _near(blood, shot)) for shot in spent + balls]
        struck += [(shot, _in_line_of_fire(blood, me, math.inf)) for shot in fired if not shot.projectile]
        # A projectile fired at close quarters lands before any frame shows it.
        unseen = [shot for shot in fired if shot.projectile and shot not in self.flying.values()]
        struck += [(shot, _in_line_of_fire(blood, me, LAUNCH_DISTANCE)) for shot in unseen]
        for shot, wounds in struck:
            if wounds:
                each = LASER_DAMAGE if shot in balls else WEAPONS[view.slots[shot.slot]].damage
                damage = each * (1 if shot.projectile else len(wounds))
                yield Hit(view.time, shot.slot, shot.time, _victim(wounds[0], entities), damage)

    def _track(self, time: float, me: Player, entities: dict[int, KnownEntity]) -> list[Shot]:
        """Tie new projectiles to the shots that launched them. Returns the shots whose projectile is gone."""
        projectiles = {number: it for number, it in entities.items() if it.kind is Kind.PROJECTILE}
        if not (projectiles or self.flying or self.launching or self.others):
            return []
        spent = [self.flying.pop(number) for number in list(self.flying) if number not in projectiles]
        for number, entity in projectiles.items():
            if number not in self.flying and number not in self.others:
                shot = next((shot for shot in self.launching if shot.projectile == entity.name), None)
                if shot and _in_line_of_fire([entity.centre], me, LAUNCH_DISTANCE):
                    self.launching.remove(shot)
                    self.flying[number] = shot
            if number in self.flying:
                self.flying[number].position = entity.centre
        self.others = projectiles.keys() - self.flying.keys()
        self.launching = [
            it for it in self.launching if time - it.time < LAUNCH_SECONDS.get(it.projectile, 0)
        ]
        return spent


def _drop_own_blood(blood: list[Vector], me: Player) -> None:
    """Take out the player's own blood: on the body, or else once at the centre of a blast that reached it."""
    on_me = [spot for spot in blood if math.dist(spot, me.position) < OWN_BODY]
    blasts = [spot for spot in blood if math.dist(spot, me.position) < BLAST_RADIUS]
    for spot in on_me or blasts[:1]:
        blood.remove(spot)


def _near(blood: list[Vector], shot: Shot) -> list[Vector]:
    return [it for it in blood if math.dist(it, shot.position) <= STRIKE_DISTANCE[shot.projectile]]


def _in_line_of_fire(spots: list[Vector], me: Player, reach: float) -> list[Vector]:
    eye, aim, found = me.eye, direction(me.yaw, me.pitch), []
    for spot in spots:
        distance = math.dist(eye, spot)
        ahead = sum((a - b) * c for a, b, c in zip(spot, eye, aim, strict=True))
        aside = math.sqrt(max(distance**2 - ahead**2, 0.0))
        if -MUZZLE_SLACK < ahead <= reach and aside <= abs(ahead) * SPREAD + MUZZLE_SLACK:
            found.append(spot)
    return found


def _victim(wound: Vector, entities: dict[int, KnownEntity]) -> int | None:
    distances = {
        number: math.dist(entity.centre, wound)
        for number, entity in entities.items()
        if entity.kind in (Kind.MONSTER, Kind.PLAYER, Kind.CORPSE)
    }
    nearest = min(distances, key=distances.__getitem__, default=None)
    return nearest if nearest is not None and distances[nearest] <= BLAST_RADIUS else None
