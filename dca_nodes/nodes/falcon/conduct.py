"""The paper's four behaviours, each carried out by fixed heuristics, and the manners common to all."""

import math
from enum import IntEnum

from dca_nodes.angles import flat_distance, wrap, yaw_to
from dca_nodes.messages import STAND, Look, Medium, Move, Percept, Proposal, Situation, Thing, Vector
from dca_nodes.nodes.falcon.head import Head
from dca_nodes.nodes.falcon.legs import Legs, Stride
from dca_nodes.nodes.falcon.opponents import Opponents
from dca_nodes.nodes.falcon.supplies import TOUCHING, Place, Supplies

RETHINK_SECONDS = 2.0
ROAM_SECONDS = 12.0
NEAR_ENOUGH = 64.0
PLAIN_SIGHT = 500.0
REFUGES = 6
"""How many places are weighed when escaping."""


class Behaviour(IntEnum):
    RUN_AROUND = 0
    COLLECT = 1
    ESCAPE = 2
    ENGAGE = 3

    @property
    def label(self) -> str:
        return ("run around", "collect items", "escape", "engage")[self]


class Conduct:
    def __init__(self, head: Head, legs: Legs) -> None:
        self.head, self.legs, self.supplies = head, legs, Supplies()
        self.forget_life()

    def forget_life(self) -> None:
        self.opponents = Opponents()
        self.head.calm()
        self._destination: Vector | None = None
        self._refuge: Vector | None = None
        self._lead: Vector | None = None
        self._wanted: Place | None = None
        self._destination_until = self._refuge_until = self._wanted_until = -math.inf
        self._followed_at = self._startled_at = -math.inf

    def observe(self, seen: Situation) -> None:
        now, opponents = seen.now, self.opponents
        if self.legs.navigator:
            self.legs.navigator.observe(now)
        self.supplies.observe(now)
        opponents.observe(now, self.supplies.well_armed)
        if opponents.in_sight(now.time):
            self.head.calm()
            self._startled_at = now.time
        elif opponents.hurt_at > self._startled_at + 1 and now.me.medium is not Medium.HARMFUL:
            self.head.startle(now)
            self._startled_at = now.time

    def carry_out(self, behaviour: Behaviour, seen: Situation, why: str) -> Proposal:
        now = seen.now
        if not self.legs.committed and (look := self.head.startled(now)):
            return Proposal(behaviour.label, STAND, look, False, why="hit from out of sight")
        if not self.legs.committed and self.opponents.all_quiet(now.time) and self.legs.pausing(now):
            return Proposal(behaviour.label, STAND, Look(now.me.yaw), False, why="listening")
        if behaviour is Behaviour.ENGAGE and self.opponents.staying_out:
            behaviour, why = Behaviour.ESCAPE, "staying out of others' fight"
        enemy = self._enemy_to_shoot(now) if behaviour is Behaviour.ENGAGE else None
        match behaviour:
            case Behaviour.RUN_AROUND:
                stride = None
            case Behaviour.COLLECT:
                stride = self._collect(now)
            case Behaviour.ESCAPE:
                stride = self._escape(seen)
            case Behaviour.ENGAGE:
                stride = (enemy and self.legs.dodge(now, enemy.position)) or self._hunt(seen)
        stride = stride or self._run_around(now) or self.legs.feel_ahead(now)

        if stride.look:
            look = self.head.turn(now, stride.look.yaw, stride.look.pitch)
            trigger = stride.fire and abs(wrap(look.yaw - stride.look.yaw)) < 1
        elif enemy:
            look, trigger = self.head.aim(now, self.legs.eye_after(now, stride.move), enemy)
        else:
            look, trigger = self._gaze(behaviour, now, stride.move), False
        move = self.legs.with_hops(now, stride.move)
        route = tuple(self.legs.navigator.ahead()) if self.legs.navigator and not enemy else ()
        return Proposal(behaviour.label, move, look, trigger, why=why, route=route)

    def _enemy_to_shoot(self, now: Percept) -> Thing | None:
        """The target, if it is in view and has been for as long as it takes to react."""
        target = self.opponents.target
        return target.thing if target and target.time == now.time and self._has_reacted(now) else None

    def _gaze(self, behaviour: Behaviour, now: Percept, move: Move) -> Look:
        """Along the way, unless an opponent may step out again at any moment."""
        target = self.opponents.target
        if behaviour is Behaviour.ENGAGE and target and self.opponents.in_sight(now.time):
            yaw = yaw_to(now.me.position, target.thing.position)
            return self.head.turn(now, yaw if self._has_reacted(now) else now.me.yaw)
        return self.head.follow(now, move.yaw if move.speed else now.me.yaw)

    def _has_reacted(self, now: Percept) -> bool:
        return now.time - self.opponents.noticed_at >= self.head.reaction_seconds

    def _run_around(self, now: Percept) -> Stride | None:
        """Go from one random place to the next."""
        here = now.me.position
        if not self._destination or now.time > self._destination_until or _near(here, self._destination):
            self._destination, self._destination_until = self.legs.somewhere(), now.time + ROAM_SECONDS
        stride = self._destination and self.legs.toward(self._destination)
        if stride is None:
            self._destination = None
        return stride

    def _collect(self, now: Percept) -> Stride | None:
        """Fetch the item that is most worth its walk."""
        if self._wanted and self._is_gone(self._wanted, now):
            self.supplies.give_up(self._wanted, now.time)
            self._wanted_until = -math.inf
        if now.time > self._wanted_until:
            self._wanted = self.supplies.best(now, self.legs.seconds_to)
            self._wanted_until = now.time + RETHINK_SECONDS
        if self._wanted is None:
            return None
        stride = self.legs.toward(self._wanted.item.position)
        if stride is None:
            self.supplies.give_up(self._wanted, now.time)
            self._wanted, self._wanted_until = None, -math.inf
        return stride

    def _is_gone(self, place: Place, now: Percept) -> bool:
        me, spot = now.viewer, place.item.position
        distance = math.dist(me.position, spot)
        if distance < TOUCHING / 2:
            return True
        geometry = self.legs.navigator and self.legs.navigator.geometry
        looked = distance < PLAIN_SIGHT and abs(wrap(yaw_to(me.position, spot) - me.yaw)) < 35
        level = abs(spot[2] - me.eye[2]) < flat_distance(me.position, spot) / 2
        return (
            place.seen_at < now.time and looked and level and bool(geometry and geometry.clear(me.eye, spot))
        )

    def _escape(self, seen: Situation) -> Stride | None:
        """Make for a place far from the threat and hidden from it, and not by running past it."""
        now, threat = seen.now, self._whereabouts(seen)
        here = now.me.position
        if threat is None:
            return None
        if not self._refuge or now.time > self._refuge_until or _near(here, self._refuge):
            geometry = self.legs.navigator and self.legs.navigator.geometry

            def safety(place: Vector) -> float:
                hidden = bool(geometry and not geometry.clear(threat, place))
                away = abs(wrap(yaw_to(here, place) - yaw_to(here, threat)))
                return math.dist(threat, place) + 400 * hidden + 6 * away

            places = [place for _ in range(REFUGES) if (place := self.legs.somewhere())]
            self._refuge = max(places, key=safety, default=None)
            self._refuge_until = now.time + RETHINK_SECONDS
        return self._refuge and self.legs.toward(self._refuge)

    def _hunt(self, seen: Situation) -> Stride | None:
        """Go to where an opponent was last seen or heard."""
        now, clue = seen.now, self._whereabouts(seen)
        if clue and now.time - self._followed_at >= RETHINK_SECONDS / 2:
            self._lead, self._followed_at = clue, now.time
        stride = None
        if self._lead and not _near(now.me.position, self._lead):
            stride = self.legs.toward(self._lead)
        if stride is None:
            self._lead = None
            if not self.opponents.in_sight(now.time):
                self.opponents.target = None  # the trail has gone cold
        return stride

    def _whereabouts(self, seen: Situation) -> Vector | None:
        """The latest sign of an opponent."""
        target = self.opponents.target
        for sound in reversed(seen.heard):
            if sound.sound in ("shot", "pickup", "voice", "step") and not (
                target and target.time >= sound.time
            ):
                return sound.position
        return target.thing.position if target else None


def _near(here: Vector, there: Vector) -> bool:
    return math.dist(here, there) < NEAR_ENOUGH
