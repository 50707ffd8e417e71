"""Turns the server's events, and what changes from batch to batch, into neutral events."""

import math
import zlib
from collections.abc import Iterator, Sequence

import msgspec

from dca_nodes.angles import ahead_of
from dca_nodes.games.sensing import FATAL_HIT_SECONDS, blurred
from dca_nodes.games.ut2004.catalogue import WEAPONS, appearance_of, bare_name, slot_of, slot_of_damage
from dca_nodes.games.ut2004.inventory import weapon_classes
from dca_nodes.games.ut2004.messages import EventRecord, MatchInfo, Observation
from dca_nodes.games.ut2004.protocol import records
from dca_nodes.games.ut2004.units import SCALE, to_angles, to_position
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

_SOUNDS = {"proj": "explosion", "grenade": "explosion", "flak": "shot", "gun": "shot", "rifle": "shot"}
_SOUNDS |= {"launcher": "shot", "pawn": "step"}


def neutral_id(unreal_id: str) -> int:
    """The same for a thing in every process and after every restart."""
    return zlib.crc32(unreal_id.encode()) >> 1


class EventTracker(msgspec.Struct):
    """What must be kept from batch to batch of one episode."""

    episode: int
    me: Player | None = None
    medium: Medium = Medium.AIR
    shots: list[Fired] = []
    last_hit: Hit | None = None
    last_seen: dict[str, Vector] = {}
    """Where each living player was, by id. The batch that brings a fatal hit no longer shows its victim."""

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
        self.last_seen |= {it.id: to_position(it.location) for it in seen.batch.players if it.location}
        for gone in list(self.last_seen)[:-PLAYERS_REMEMBERED]:  # those who leave the game never die
            del self.last_seen[gone]
        just_spawned = False
        if before and not any(isinstance(event, records.Spawn) for event in events):
            yield from (self._fire(time, slot) for slot in _slots_fired(before, me, seen))
        armour_lost = max(before.armour - me.armour, 0) if before and before.alive else 0
        for event in events:
            match event:
                case records.Spawn():
                    just_spawned = True
                    yield Spawned(time)
                case records.Pickup() if not just_spawned and (item := appearance_of(event.type)):
                    yield Picked(time, item.kind, item.name, me.position)
                case records.DamageTaken() if event.damage + armour_lost > 0:
                    yield Hurt(time, event.damage + armour_lost, me.position)
                    armour_lost = 0
                case records.DamageDealt() if event.id != match.bot_id:
                    yield from self._hit(event, match, seen, me)
                case records.OtherDeath():
                    self.last_seen.pop(event.id, None)
                    if event.killer == match.bot_id != event.id:
                        yield self._kill(time, neutral_id(event.id))
                case records.OwnDeath():
                    yield Died(time, (before if before and me.alive else me).position)
                case records.Noise() if event.source != match.bot_id:
                    source = ahead_of(me.position, event.distance * SCALE, *to_angles(event.rotation))
                    yield Heard(time, _sort_of(event), blurred(source))

    def _fire(self, time: float, slot: int) -> Fired:
        self.shots.append(Fired(time, slot))
        return self.shots[-1]

    def _hit(
        self, hit: records.DamageDealt, match: MatchInfo, seen: Observation, me: Player
    ) -> Iterator[Fired | Hit]:
        last_fired = self.shots[-1].slot if self.shots else me.weapon
        guesses = (slot_of_damage(hit.damage_type), slot_of(hit.weapon_name), last_fired)
        slot = next((guess for guess in guesses if guess is not None), None)
        if slot is None:
            return
        if not any(shot.slot == slot for shot in self.shots):  # a pickup or a death hid the spent round
            yield self._fire(seen.time, slot)
        speed = weapon_classes(match.welcome).get(slot, records.ItemClass()).pri_speed * SCALE
        distance = math.dist(me.position, self.last_seen.get(hit.id, me.position))
        left_at = seen.time - (distance / speed if speed > 0 else 0)
        fired_at = min((it.time for it in self.shots if it.slot == slot), key=lambda at: abs(at - left_at))
        self.last_hit = Hit(seen.time, slot, fired_at, neutral_id(hit.id), hit.damage)
        yield self.last_hit

    def _kill(self, time: float, victim: int) -> Killed:
        hit = self.last_hit
        if hit and hit.victim == victim and time - hit.time <= FATAL_HIT_SECONDS:
            return Killed(time, hit.slot, hit.fired_at, victim)
        return Killed(time, victim=victim)


def _slots_fired(before: Player, me: Player, seen: Observation) -> list[int]:
    """The server reports no shot, but ammunition goes down. The shield gun uses none."""
    slots = [
        slot for slot, (had, has) in enumerate(zip(before.shots, me.shots, strict=True)) if 0 <= has < had
    ]
    is_shooting = me.alive and seen.batch.me and seen.batch.me.shooting
    if is_shooting and me.weapon is not None and not WEAPONS[me.weapon].ammo_pickup:
        slots.append(me.weapon)
    return slots


def _sort_of(noise: records.Noise) -> str:
    if isinstance(noise, records.PickupNoise):
        return "pickup"
    return next((sort for word, sort in _SOUNDS.items() if word in bare_name(noise.type)), "other")
