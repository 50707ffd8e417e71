"""The planner's way of fighting: whom it takes on, with what, from how far, and where it looks for them."""

import math

from msgspec.structs import replace

from dca_nodes.angles import ahead_of, flat_distance, wrap, yaw_to
from dca_nodes.messages import Intent, Kind, Look, Situation, Thing, Vector, Weapon
from dca_nodes.messages.solids import STOPS_SHOTS
from dca_nodes.navigation import Box, Step
from dca_nodes.navigation.movement import drift
from dca_nodes.nodes.planner.knowledge import Knowledge
from dca_nodes.nodes.planner.weapons import WeaponRecords
from dca_nodes.skills import Aim, Dodging, Locomotion, Priorities, choose_target, lead_target
from dca_nodes.skills.aiming import exposed_part, floor_under
from dca_nodes.skills.dodging import speed_across
from dca_nodes.skills.targets import heard_attacker, lost_enemy, was_just_hurt

ENGAGING_RANGE = 1200.0
TOO_CLOSE, OUT_OF_HARM = 260.0, 550.0
STALEMATE_SECONDS = 6.0
NEAREST_FIRST = Priorities(turn=0, threat=0, wound=0)
BLAST_SHARE = 0.7  # of a weapon's nearest range: how far its blast reaches
BARREL = Box((-10.0, -10.0, -10.0), (10.0, 10.0, 0.0))
"""Round the line of sight, the room that a shot needs: it leaves from beside and below the eye."""
SEARCH_PITCHES = (0, 25, 0, -25)
STEADYING_SECONDS = 0.25
SLIP = 140.0
"""Units a second across the line of sight, above which an unsteady hand mostly misses."""
FLICK = 10.0
"""Degrees in one frame, likewise."""
DEADLY = 5.0
"""The worth of a weapon that ends a fight sooner than running would."""


class Combat:
    def __init__(self, locomotion: Locomotion, weapons: WeaponRecords, seed: int) -> None:
        self.enemy: Thing | None = None
        self.seconds_without_a_hit = 0.0
        self._locomotion, self._weapons, self._dodging = locomotion, weapons, Dodging(locomotion, seed)
        self._arsenal, self._navigator = locomotion.terrain.weapons, locomotion.navigator
        self._in_view: set[int] = set()
        self._is_enemy_new = False
        self.fired_at = self._met_at = -math.inf

    def observe(self, knowledge: Knowledge, intent: Intent | None = None) -> None:
        """Choose among the enemies that a shot can reach, and give up on one that no shot has."""
        now, is_told = self._locomotion.now, bool(intent and intent.kind == "fight")
        reach = max(ENGAGING_RANGE, self._weapons.reach(now.me, self._arsenal) if now.enemies else 0.0)
        enemies = [
            it
            for it in now.enemies
            if math.dist(now.me.eye, it.position)
            < (TOO_CLOSE if knowledge.ignores(it.id, now.time) and not is_told else reach)
            and exposed_part(now.me.eye, it.position, self._navigator.geometry)
        ]
        named = [it for it in enemies if intent and it.id == intent.thing]
        named = named or [it for it in enemies if now.flags and it.id == now.flags[0].carrier]
        self.enemy = choose_target(now.me, named or enemies, self.enemy, priorities=NEAREST_FIRST)
        self._is_enemy_new = self.enemy is not None and self.enemy.id not in self._in_view
        self._in_view = {thing.id for thing in now.things}
        if self._is_enemy_new:
            self._met_at = now.time
        if self.enemy:
            self.seconds_without_a_hit += now.period
            if self.seconds_without_a_hit > STALEMATE_SECONDS:
                knowledge.ignore(self.enemy.id, now.time)
                self.seconds_without_a_hit = 0.0

    def best_weapon(self) -> int | None:
        me = self._locomotion.now.me
        distance = math.dist(me.position, self.enemy.position) if self.enemy else 400.0
        return self._weapons.best(me, distance, self._arsenal)

    def weapon_gain(self, name: str) -> float:
        return self._weapons.gain(name, self._locomotion.now.me, self._arsenal)

    def dodge(self, enemy: Thing, distance: float | None = None) -> Step:
        """Circle at a distance, or at the weapon's range; or stand if there is no room."""
        me, weapon = self._locomotion.now.me, self._in_hand
        near, far = max(TOO_CLOSE, weapon.nearest + 60), max(min(weapon.furthest, 500), TOO_CLOSE + 60)
        if weapon.is_precise:  # It is as good from afar, where the enemy's may not be.
            near, far = min(0.6 * weapon.furthest, OUT_OF_HARM), min(weapon.furthest, ENGAGING_RANGE)
        if distance is not None:
            near = max(0.8 * distance, weapon.nearest and weapon.nearest + 60)
            far = 1.5 * near
        step = self._dodging.follow(enemy, near, far) if self._needs_a_steady_aim(enemy) else None
        step = step or self._dodging.step(enemy, near, far)
        return step or self._locomotion.run(0.0, speed=0.0)._replace(rise=-me.crouched)

    def steady(self) -> Step | None:
        """On the way to somewhere else: the step that makes a shot count, if that is worth the delay."""
        enemy, weapon = self.enemy, self._in_hand
        is_worth_it = (
            enemy and (weapon.interval or weapon.worth >= DEADLY) and self._needs_a_steady_aim(enemy)
        )
        return self._dodging.follow(enemy, 0.0, math.inf) if enemy and is_worth_it else None

    @property
    def _in_hand(self) -> Weapon:
        return self._weapons.expected(self._locomotion.now.me.weapon, self._arsenal)

    def _needs_a_steady_aim(self, enemy: Thing) -> bool:
        now, weapon = self._locomotion.now, self._in_hand
        is_ready = now.time > self.fired_at + weapon.interval - STEADYING_SECONDS
        is_in_reach = math.dist(now.me.eye, enemy.position) < (weapon.reach or math.inf)
        return bool(now.aim_error) and weapon.is_precise and is_ready and is_in_reach and now.me.on_ground

    def _should_wait(self, enemy: Thing, look: Look) -> bool:
        """A slow weapon's shot is held back for a moment while the target or the view is moving fast."""
        now, interval = self._locomotion.now, self._in_hand.interval
        could_fire_at = max(self.fired_at + interval, self._met_at)
        is_early = (
            interval and now.time < could_fire_at + STEADYING_SECONDS and self._needs_a_steady_aim(enemy)
        )
        bearing = yaw_to(now.me.position, enemy.position)
        slip = speed_across(enemy.velocity, bearing) - speed_across(now.me.velocity, bearing)
        return bool(is_early) and (abs(slip) > SLIP or abs(wrap(look.yaw - now.me.yaw)) > FLICK)

    def shoot(self, enemy: Thing, aim: Aim, eye: Vector) -> tuple[Look, bool]:
        now, geometry = self._locomotion.now, self._navigator.geometry
        if now.lead and geometry and enemy.kind is Kind.PLAYER:
            # A player moves when its command reaches the server, which is before a late command of ours does.
            body = self._navigator.graph.physique._replace(period=now.period)
            position = drift(enemy.position, enemy.velocity, body, geometry, [now.me.position])
            enemy = replace(enemy, position=position)
        weapon = self._in_hand
        point = lead_target(eye, enemy, weapon.shot_speed, geometry, weapon.muzzle_drop)
        if weapon.blast and geometry:
            point = floor_under(eye, point, weapon.blast, geometry) or point
        look, on_target = aim.at(now, eye, point)
        on_target &= math.dist(eye, point) < (weapon.reach or math.inf) and not self._should_wait(enemy, look)
        if now.lead and self._is_enemy_new:
            return look, False  # Its speed is not known yet, so neither is where the shot would find it.
        if geometry and weapon.nearest:  # A rocket that grazes a corner goes off in the player's face.
            (x0, y0, _), (x, y, z) = now.me.eye, eye
            for at in ((x0, y0, z), eye, (2 * x - x0, 2 * y - y0, z)):  # It may leave a frame late.
                end = ahead_of(at, BLAST_SHARE * weapon.nearest, look.yaw, look.pitch)
                on_target &= geometry.trace(at, end, BARREL, STOPS_SHOTS).fraction == 1
        return look, on_target and math.dist(eye, point) > weapon.nearest


def unseen_threat(seen: Situation) -> Vector | None:
    """Where to look for an enemy that has just left the view, or that is shooting from outside it."""
    if not was_just_hurt(seen):
        return lost_enemy(seen)
    # Ears place a sound only roughly, which is no help close by. If they fail, turn round and round.
    me, sound = seen.now.me, heard_attacker(seen)
    hurt_again = len({moment.health for moment in seen.trail}) > 2
    if sound and not hurt_again and flat_distance(me.eye, sound) > TOO_CLOSE:
        return sound
    pitch = SEARCH_PITCHES[int(2 * seen.now.time) % len(SEARCH_PITCHES)]
    return ahead_of(me.eye, TOO_CLOSE, me.yaw + 90, pitch)
