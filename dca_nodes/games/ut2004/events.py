"""Turns the server's events, and what changes from batch to batch, into neutral events."""

import math
import zlib
from collections.abc import Generator, Iterator, Sequence

import msgspec

from dca_nodes.angles import ahead_of
from dca_nodes.games.sensing import blurred
from dca_nodes.games.ut2004.catalogue import (
    WEAPONS,
    appearance_of,
    bare_name,
    marker_of,
    slot_of,
    slot_of_damage,
)
from dca_nodes.games.ut2004.inventory import weapon_classes
from dca_nodes.games.ut2004.messages import EventRecord, MatchInfo, Observation
from dca_nodes.games.ut2004.protocol import records
from dca_nodes.games.ut2004.units import PHYSIQUE, RADIUS, SCALE, to_angles, to_position
from dca_nodes.messages import (
    Died,
    Fired,
    Happening,
    Heard,
    Hit,
    Hurt,
    Killed,
    Medium,
    Picked,
    Player,
    Spawned,
    Vector,
)

SHOTS_LAST_SECONDS = 5.0
PLAYERS_REMEMBERED = 256

# By a word in the class that made it. The first counts, so that a flak chunk is not taken for its cannon.
_SOUNDS = {
    **dict.fromkeys(("proj", "grenade", "chunk", "shell", "glob"), "explosion"),
    **dict.fromkeys(("flak", "gun", "rifle", "launcher"), "shot"),
    "pawn": "step",
}


def neutral_id(unreal_id: str) -> int:
    """The same for a thing in every process and after every restart."""
    return zlib.crc32(unreal_id.encode()) >> 1


class EventTracker(msgspec.Struct):
    """What must be kept from batch to batch of one episode."""

    episode: int
    me: Player | None = None
    medium: Medium = Medium.AIR
    shots: list[Fired] = []
    last_seen: dict[str, Vector] = {}
    """Where each living player was, by id. The batch that brings a fatal hit no longer shows its victim."""
    teams: dict[str, int] = {}
    """Of the players that have been seen, by id."""

    def update_medium(self, events: Sequence[EventRecord]) -> Medium:
        for event in events:
            if isinstance(event, records.Spawn):
                self.medium = Medium.AIR
            elif isinstance(event, records.Volume):
                wet = Medium.WATER if event.water_volume else Medium.AIR
                self.medium = Medium.HARMFUL if event.pain_causing else wet
        return self.medium

    def update(
        self, match: MatchInfo, seen: Observation, events: Sequence[EventRecord], me: Player
    ) -> Iterator[Happening]:
        before, self.me, time = self.me, me, seen.time
        self.shots = [shot for shot in self.shots if time - shot.time < SHOTS_LAST_SECONDS]
        self._see_players(seen, events)
        # A dead bot's inventory may already be that of its next life.
        if before and seen.alive and not any(isinstance(event, records.Spawn) for event in events):
            yield from (self._fire(time, slot) for slot in _slots_fired(before, me, seen))
        armour_lost = max(before.armour - me.armour, 0) if before and before.alive else 0
        just_spawned, marker = False, marker_of(match.welcome)
        own = {match.bot_id, *(event.id for event in events if isinstance(event, records.Pickup))}
        hits: dict[str, Hit] = {}  # the last on each victim
        for event in events:
            match event:
                case records.Spawn():
                    just_spawned = True
                    yield Spawned(time)
                case records.Pickup() if not just_spawned and (item := appearance_of(event.type, marker)):
                    yield Picked(time, item.kind, item.name, me.position)
                case records.DamageTaken() if event.damage + armour_lost > 0:
                    yield Hurt(time, event.damage + armour_lost, me.position)
                    armour_lost = 0
                case records.DamageDealt() if event.id != match.bot_id and self._is_enemy(event.id, seen):
                    named = slot_of_damage(event.damage_type), slot_of(event.weapon_name)
                    if (slot := _first(*named, self._last_fired, me.weapon)) is not None:
                        hits[event.id] = yield from self._hit(event.id, slot, event.damage, match, seen, me)
                case records.OtherDeath():
                    if event.killer == match.bot_id != event.id and self._is_enemy(event.id, seen):
                        yield from self._kill(event, hits.pop(event.id, None), match, seen, me)
                    self.last_seen.pop(event.id, None)
                case records.OwnDeath():
                    yield Died(time, (before if before and me.alive else me).position)
                case records.Noise() if not (event.source in own or _is_own_gun(event, me, seen.period)):
                    source = ahead_of(me.position, event.distance * SCALE, *to_angles(event.rotation))
                    yield Heard(time, _sort_of(event), blurred(source))

    @property
    def _last_fired(self) -> int | None:
        return self.shots[-1].slot if self.shots else None

    def _is_enemy(self, player: str, seen: Observation) -> bool:
        """In a team game, one who was never seen may be a friend."""
        ours = seen.batch.me.team if seen.batch.me else records.NO_TEAM
        return ours == records.NO_TEAM or self.teams.get(player, ours) != ours

    def _see_players(self, seen: Observation, events: Sequence[EventRecord]) -> None:
        """One who has just died is shown where it respawned, if at all, which is not where it was hit."""
        dead = {event.id for event in events if isinstance(event, records.OtherDeath)}
        for player in seen.batch.players:
            self.teams.pop(player.id, None)
            self.teams[player.id] = player.team
            if player.location and player.id not in dead:
                self.last_seen[player.id] = to_position(player.location)
        for known in (self.last_seen, self.teams):
            for gone in list(known)[:-PLAYERS_REMEMBERED]:  # those who leave the game never die
                del known[gone]

    def _fire(self, time: float, slot: int) -> Fired:
        self.shots.append(Fired(time, slot))
        return self.shots[-1]

    def _hit(
        self, victim: str, slot: int, damage: int | None, match: MatchInfo, seen: Observation, me: Player
    ) -> Generator[Fired | Hit, None, Hit]:
        if not any(shot.slot == slot for shot in self.shots):  # a pickup or a death hid the spent round
            yield self._fire(seen.time, slot)
        speed = weapon_classes(match.welcome).get(slot, records.ItemClass()).pri_speed * SCALE
        distance = math.dist(me.position, self.last_seen.get(victim, me.position))
        left_at = seen.time - (distance / speed if speed > 0 else 0)
        fired_at = min((it.time for it in self.shots if it.slot == slot), key=lambda at: abs(at - left_at))
        hit = Hit(seen.time, slot, fired_at, neutral_id(victim), damage)
        yield hit
        return hit

    def _kill(
        self, death: records.OtherDeath, hit: Hit | None, match: MatchInfo, seen: Observation, me: Player
    ) -> Iterator[Fired | Hit | Killed]:
        """The fatal blow comes as HIT only if its victim is a remote bot, and not a person or a built-in."""
        slot = _first(slot_of_damage(death.damage_type), hit.slot if hit else self._last_fired)
        if slot is None or death.caused_by_world:  # such as a fall after our push
            yield Killed(seen.time, victim=neutral_id(death.id))
            return
        if hit is None or hit.slot != slot:
            hit = yield from self._hit(death.id, slot, None, match, seen, me)
        yield Killed(seen.time, slot, hit.fired_at, hit.victim)


def _first(*guesses: int | None) -> int | None:
    return next((guess for guess in guesses if guess is not None), None)


def _slots_fired(before: Player, me: Player, seen: Observation) -> list[int]:
    """The server reports no shot, but ammunition goes down. The shield gun uses none."""
    slots = [
        slot for slot, (had, has) in enumerate(zip(before.shots, me.shots, strict=True)) if 0 <= has < had
    ]
    is_shooting = seen.batch.me and seen.batch.me.shooting
    if is_shooting and me.weapon is not None and not WEAPONS[me.weapon].ammo_pickup:
        slots.append(me.weapon)
    return slots


def _is_own_gun(noise: records.Noise, me: Player, period: float) -> bool:
    """A gun's id does not tell whose it is. Ours went off where we have been since the last batch."""
    speed = max(math.hypot(*me.velocity), PHYSIQUE.speed)
    return _sort_of(noise) == "shot" and noise.distance * SCALE < speed * period + RADIUS * SCALE


def _sort_of(noise: records.Noise) -> str:
    if isinstance(noise, records.PickupNoise):
        return "pickup"
    return next((sort for word, sort in _SOUNDS.items() if word in bare_name(noise.type)), "other")
