"""Carrying out one route, leg by leg, and noticing when that is not working."""

import math
from collections.abc import Callable
from enum import Enum, auto

from dca_nodes.angles import ahead_of, flat_distance, pitch_to, wrap, yaw_to
from dca_nodes.messages.base import ZERO, Point
from dca_nodes.messages.graph import Graph, Spot, Travel, Zone
from dca_nodes.navigation._flight import LONGEST_FLIGHT_SECONDS, Steering
from dca_nodes.navigation._ground import Ground
from dca_nodes.navigation._waits import Waits
from dca_nodes.navigation._zones import has_thrown
from dca_nodes.navigation.router import Leg
from dca_nodes.navigation.steering import BodyState, Step, accelerate, land_on, seconds_aloft, velocity_to

LOOK_AHEAD = 224.0
STALL_SECONDS = 1.0
STRAY_DISTANCE = 96.0
SAME_HEIGHT = 28.0
LEDGE_SPEED = 150.0
LADDER_PITCH = 40.0
HOP_DRIFT = 150.0  # the most sideways speed that a hop may begin with
LANDING_DISTANCE = 56.0
DEPARTURE_SECONDS = 6.0
RUN_UP = 48.0
CREST_CLIMB = 90.0
STANDING_SPEED, BLOCKED_SECONDS = 40.0, 0.22
JUMPING_EFFORT = 0.6  # the share of its control in the air that a jump may count on

_RISKY = (Travel.HOP, Travel.JUMP, Travel.CLIMB)


class Outcome(Enum):
    FINISHED = auto()
    STRAYED = auto()  # the body is no longer on the route, through no fault of the route's
    FAILED = auto()  # the present leg does not work


class Follower:
    def __init__(
        self, graph: Graph, ground: Ground, legs: list[Leg], me: BodyState, cut_from: float = 0.0
    ) -> None:
        """It cuts no corners before the time `cut_from`, so that it keeps to a way round an obstacle."""
        self._waits = Waits(graph, ground)
        self._ground, self._body = ground, graph.physique
        self._legs, self._cut_from = legs, cut_from
        self._begin(0, me)
        self._slides = self._body.grip < 1  # It takes several moves to stop, or to get up to speed.
        jump = self._running_jump if self._slides else self._jump
        self._ways: dict[Travel, Callable[[Leg, BodyState], Step]] = {
            Travel.WALK: self._walk,
            Travel.CROUCH: self._crouch,
            Travel.DROP: self._drop,
            Travel.HOP: self._hop,
            Travel.JUMP: jump if self._body.coasting else self._hop,
            Travel.SWIM: self._walk,
            Travel.CLIMB: self._climb,
            Travel.RIDE: self._ride,
            Travel.TELEPORT: self._teleport,
            Travel.LAUNCH: self._launch,
            Travel.CARRY: self._stay_aboard,
        }

    def _begin(self, index: int, me: BodyState) -> None:
        self._index, self._origin = index, me.position
        self._closest = math.inf
        self._gained_at = me.time
        self._launched = self._backs_up = False
        self._moved_at = me.time
        self._way_off: Point | None = None

    @property
    def leg(self) -> Leg:
        return self._legs[min(self._index, len(self._legs) - 1)]

    def ahead(self, count: int) -> list[Leg]:
        return self._legs[self._index : self._index + count]

    @property
    def aim(self) -> Point | None:
        """Where the body is to come down, if it is meant to leave the ground about now."""
        return next((it.end for it in self.ahead(3) if it.travel is not Travel.WALK), None)

    @property
    def waiting_seconds(self) -> float:
        """How long a door, a lift or a train that is just ahead may hold the body up."""
        seconds = self._waits.seconds(self.ahead(4) or [self.leg])
        if self.leg.travel is Travel.LAUNCH and self._launched:
            return LONGEST_FLIGHT_SECONDS
        return seconds + DEPARTURE_SECONDS * (self.leg.travel is Travel.CARRY)

    def keeps_to_its_edge(self, me: BodyState) -> bool:
        """Whether the body is on the line of a walk in the graph, or of the run before a jump."""
        leg = self.leg
        if leg.travel is Travel.JUMP:
            return flat_distance(me.position, leg.start) < RUN_UP
        detour = flat_distance(leg.start, me.position) + flat_distance(me.position, leg.end)
        return leg.travel is Travel.WALK and detour < flat_distance(leg.start, leg.end) + self._body.radius

    def step(self, me: BodyState) -> Step | Outcome:
        self._skip_ahead(me)
        while self._index < len(self._legs) and self._done(self.leg, me):
            self._begin(self._index + 1, me)
        if self._index == len(self._legs):
            return Outcome.FINISHED
        self._cut_corner(me)
        leg = self.leg
        if self._is_blocked(leg, me) and not self._ground.leads(me.position, leg.end):
            # Its momentum has taken it behind a corner, unless the route has only just begun.
            return Outcome.STRAYED if self._index > 1 else Outcome.FAILED
        if not self._is_thrown(leg, me) and self._strayed(leg, me):
            if self._slides and me.position[2] < min(leg.start[2], leg.end[2]) - 2 * SAME_HEIGHT:
                return Outcome.FAILED  # It has slid off, and might do so again.
            return Outcome.FAILED if leg.travel in (*_RISKY, Travel.LAUNCH) else Outcome.STRAYED
        distance = math.dist(me.position, leg.end)
        patience = STALL_SECONDS + me.period + (leg.travel is not Travel.WALK)
        if distance < self._closest - 4:
            self._closest, self._gained_at = distance, me.time
        elif me.time - self._gained_at > patience + self.waiting_seconds:
            return Outcome.FAILED
        waiting = self._waits.step(self.ahead(6), me)
        return waiting or self._ways[leg.travel](leg, me)

    def _is_blocked(self, leg: Leg, me: BodyState) -> bool:
        """Whether a body that slides has stood for a moment on a walk, with nothing to wait for."""
        if me.speed > STANDING_SPEED or not me.on_ground or leg.travel is not Travel.WALK:
            self._moved_at = me.time
        return self._slides and me.time - self._moved_at > BLOCKED_SECONDS and not self.waiting_seconds

    def _skip_ahead(self, me: BodyState) -> None:
        """A lift, a train, a pad or a teleporter takes the body before it gets to the node."""
        for offset, leg in enumerate(self.ahead(5)):
            if leg.travel is Travel.TELEPORT and math.dist(me.position, leg.end) < 64:
                self._begin(self._index + offset + 1, me)
                return
            if offset and leg.travel is Travel.RIDE and me.on_ground:
                lift = self._ground.lift_at(leg.start)
                if lift and self._ground.carries(lift, me.position):
                    self._begin(self._index + offset, me)
                    return
            if offset and self._has_set_off(leg, me):
                self._begin(self._index + offset, me)
                break
        self._launched |= self._is_thrown(self.leg, me)

    def _has_set_off(self, leg: Leg, me: BodyState) -> bool:
        if leg.travel is Travel.CARRY:
            return self._ground.is_carried(me.position)
        if leg.travel is Travel.LAUNCH and self._ground.throw_at(leg.start):
            return self._is_thrown(leg, me)
        return leg.travel is Travel.LAUNCH and self._ground.is_pushed(me.position)

    def _is_thrown(self, leg: Leg, me: BodyState) -> bool:
        """Whether the pad or teleporter at the start of a leg has just acted on the body."""
        if leg.travel is not Travel.LAUNCH or not (zone := self._ground.throw_at(leg.start)):
            return False
        return has_thrown(zone, me.position, me.velocity)

    def _done(self, leg: Leg, me: BodyState) -> bool:
        distance, height = flat_distance(me.position, leg.end), abs(me.position[2] - leg.end[2])
        if leg.spot & Spot.PAD and leg.travel is not Travel.WALK and self._ground.throw_at(leg.end):
            return False  # It is over when the body is thrown.
        if self._is_thrown(leg, me):
            return False
        match leg.travel:
            case Travel.RIDE:
                return height < self._body.step
            case Travel.CARRY:
                return distance < 2 * self._body.radius and height < self._body.step / 2
            case Travel.DROP | Travel.JUMP | Travel.CLIMB | Travel.LAUNCH:
                landed = me.supported and (leg.travel in (Travel.DROP, Travel.CLIMB) or self._launched)
                near = LANDING_DISTANCE * (2 if leg.travel is Travel.LAUNCH else 1)
                return landed and distance < near and height < (2 if me.afloat else 1) * SAME_HEIGHT
            case Travel.HOP:
                return me.on_ground and distance < 20 and height < self._body.step
        if me.afloat:
            return distance < 20 and height < 14 + 14 * (not leg.spot & Spot.AIRLESS)
        if not self._ground.geometry:
            return distance < max(32, self._body.speed * me.period / 2) and height < 3 * SAME_HEIGHT
        following = self.ahead(2)[-1]
        is_plain = leg.travel is following.travel is Travel.WALK and following is not leg
        if (
            is_plain
            and me.on_ground
            and height < SAME_HEIGHT
            and _is_between(me.position, leg.end, following.end)
        ):
            return True
        exact = leg.spot & Spot.BRINK or following.travel in _RISKY or following.travel is Travel.CROUCH
        airborne = not me.on_ground and not exact and leg.travel is Travel.WALK  # running down a stair
        is_near = distance < (8 if exact else 18) and height < SAME_HEIGHT * (1 + airborne)
        if is_near and self._slides and is_plain and me.on_ground and distance > 4:
            return self._ground.leads(me.position, following.end)
        return is_near

    def _cut_corner(self, me: BodyState) -> None:
        """Aim at a later node if a straight run gets there, so that the grid leaves no zigzag."""
        if not me.on_ground or me.time < self._cut_from or not self._ground.geometry:
            return
        plain = []
        for leg in self.ahead(8):
            if leg.travel is not Travel.WALK or flat_distance(me.position, leg.end) > LOOK_AHEAD:
                break
            plain.append(leg)
        offset = len(plain) - 1
        while offset > 0:
            end = plain[offset].end
            height = self._ground.run(me.position, end)
            if height is not None and abs(height - end[2]) < self._body.step:
                self._begin(self._index + offset, me)
                return
            offset //= 2

    def _strayed(self, leg: Leg, me: BodyState) -> bool:
        if leg.travel is Travel.TELEPORT:
            return flat_distance(me.position, leg.start) > STRAY_DISTANCE
        if leg.travel is Travel.LAUNCH:
            has_landed = self._launched and me.supported and not self._ground.is_pushed(me.position)
            return has_landed or (me.on_ground and math.dist(me.position, leg.start) > 2 * STRAY_DISTANCE)
        if leg.travel is Travel.CARRY:
            return me.supported and self._ground.model_under(me.position) == 0
        if flat_distance(me.position, leg.end) > flat_distance(self._origin, leg.end) + STRAY_DISTANCE:
            return True
        has_fallen = me.position[2] < min(self._origin[2], leg.start[2], leg.end[2]) - 3 * SAME_HEIGHT
        if self._slides and has_fallen:
            return True
        heights = (self._origin[2], leg.start[2], leg.end[2])
        margin = 40 if self._ground.geometry else 160
        return me.supported and not min(heights) - margin < me.position[2] < max(heights) + 3 * margin

    def _head_for(self, point: Point, me: BodyState, limit: float = math.inf) -> Step:
        limit = min(limit, self._body.speed)
        return accelerate(self._body, me, velocity_to(me.position, point, me.period, limit))

    def _land_on(self, point: Point, me: BodyState) -> Step:
        return land_on(self._body, me, point)._replace(committed=True)

    def _walk(self, leg: Leg, me: BodyState) -> Step:
        if me.afloat:
            return self._swim(leg, me)
        if not me.on_ground and not leg.spot & Spot.BRINK and flat_distance(me.position, leg.end) < 32:
            following = self.ahead(2)[-1]  # The body is flying over this leg's end.
            leg = following if following.travel is Travel.WALK else leg
        step = self._head_for(leg.end, me, self._pace(me))._replace(committed=bool(leg.spot & Spot.ALOFT))
        is_at_a_lip = self._is_blocked(leg, me) and leg.end[2] > me.position[2] + 1
        return step._replace(rise=1) if is_at_a_lip else step

    def _pace(self, me: BodyState) -> float:
        """The most speed for a walk. A body that slides would fly off the crest of a slope by a brink."""
        if not self._slides or not any(it.spot & Spot.BRINK for it in self.ahead(3)):
            return math.inf
        if not me.on_ground:
            return max(LEDGE_SPEED, me.speed)
        following = self.ahead(2)[-1]
        turn = wrap(yaw_to(following.start, following.end) - yaw_to(ZERO, me.velocity))
        if (
            following.travel is Travel.JUMP
            and abs(turn) > 30
            and flat_distance(me.position, self.leg.end) < RUN_UP
        ):
            return LEDGE_SPEED
        if me.velocity[2] > 0:
            return max(LEDGE_SPEED, me.speed * CREST_CLIMB / me.velocity[2])
        is_steep = abs(self.leg.end[2] - me.position[2]) > self._body.step
        return (LEDGE_SPEED + self._body.speed) / 2 if is_steep else math.inf

    def _swim(self, leg: Leg, me: BodyState) -> Step:
        yaw, height = yaw_to(me.position, leg.end), leg.end[2] - me.position[2]
        rise = (height > 0) - (height < 0) if me.speed < 40 and abs(height) > 4 else 0
        return Step(yaw, 1.0, rise, look=(yaw, pitch_to(me.position, leg.end)))

    def _crouch(self, leg: Leg, me: BodyState) -> Step:
        return Step(yaw_to(me.position, leg.end), 1.0, rise=-1)

    def _drop(self, leg: Leg, me: BodyState) -> Step:
        if me.afloat:
            return self._swim(leg, me)
        if not me.on_ground:
            return self._land_on(leg.end, me)
        if me.position[2] < leg.end[2] + SAME_HEIGHT or not self._ground.geometry:
            return self._head_for(leg.end, me)
        (x0, y0, _), (x, y, z) = leg.start, leg.end
        past_the_ledge = (x + (x - x0) / 4, y + (y - y0) / 4, z)
        speed = self._body.speed if self._ground.lift_at(leg.end) else LEDGE_SPEED
        if self._slides:
            if flat_distance(me.position, past_the_ledge) < 12 or me.time - self._gained_at > BLOCKED_SECONDS:
                self._way_off = self._way_off or self._ground.way_off(me.position, leg.end)
            past_the_ledge = self._way_off or past_the_ledge
        elif flat_distance(me.position, past_the_ledge) < 8:  # The landing is under the ledge.
            around = (ahead_of(me.position, 1.5 * self._body.radius, yaw) for yaw in range(0, 360, 45))
            past_the_ledge = next((it for it in around if self._ground.model_under(it) < 0), past_the_ledge)
        return self._head_for(past_the_ledge, me, speed)

    def _hop(self, leg: Leg, me: BodyState) -> Step:
        yaw = yaw_to(me.position, leg.end)
        if me.afloat:
            return Step(yaw, 1.0, rise=1, look=(yaw, 0.0), committed=True)
        if me.position[2] > max(leg.start[2] + self._body.step, leg.end[2] + SAME_HEIGHT) and me.on_ground:
            return self._drop(leg, me)  # on top of a railing
        step = self._head_for(leg.end, me)
        if me.on_ground and (not self._launched or me.speed < 20):
            if self._slides and me.speed > HOP_DRIFT:  # The jump would keep all of that speed.
                return self._head_for(leg.end, me, HOP_DRIFT / 2)
            if me.speed * abs(math.sin(math.radians(yaw_to(ZERO, me.velocity) - yaw))) > HOP_DRIFT:
                return self._head_for(leg.start, me)
            self._launched = True
            return Step(yaw, 1.0, rise=1, committed=True, landing=leg.end)
        return step._replace(committed=not me.on_ground)

    def _jump(self, leg: Leg, me: BodyState) -> Step:
        """Step back, run one frame at the speed that the distance needs, and take off."""
        if not me.on_ground and self._launched:
            return self._land_on(leg.end, me)
        self._launched = False
        body = self._body
        flight = seconds_aloft(body, body.jump_speed, leg.end[2] - leg.start[2])
        x, y = velocity_to(leg.start, leg.end, flight, body.speed)
        run_up = (leg.start[0] - x * me.period, leg.start[1] - y * me.period, leg.start[2])
        if flat_distance(me.position, leg.start) < 9 and math.dist(me.velocity[:2], (x, y)) < 50:
            self._launched = me.on_ground
            return Step(yaw_to(me.position, leg.end), 0.0, rise=1, committed=True, landing=leg.end)
        if flat_distance(me.position, run_up) > 5:
            return self._head_for(run_up, me)._replace(committed=True)
        coasting = (me.velocity[0] * body.coasting, me.velocity[1] * body.coasting)
        must_brake = math.dist(coasting, (x, y)) > body.speed + 15
        return accelerate(body, me, (0.0, 0.0) if must_brake else (x, y))._replace(committed=True)

    def _running_jump(self, leg: Leg, me: BodyState) -> Step:
        """Run at the gap, and take off as soon as the flight can be steered to the landing."""
        if not me.on_ground:
            return self._land_on(leg.end, me) if self._launched else self._head_for(leg.start, me)
        self._launched = False
        body, yaw = self._body, yaw_to(leg.start, leg.end)
        past = flat_distance(leg.start, leg.end) - flat_distance(me.position, leg.end)
        if past > -body.radius and self._ground.jump_reaches(leg.end, me, JUMPING_EFFORT):
            self._launched = True
            return Step(yaw, 0.0, rise=1, committed=True, landing=leg.end)
        if self._backs_up:
            self._backs_up = past > -RUN_UP * 0.6 and (me.speed > 5 or past > -body.radius)
        else:
            stride = min(body.speed, me.speed + body.grip * body.speed) * me.period + 3
            is_at_the_edge = past + stride > 0 and not self._ground.holds(ahead_of(me.position, stride, yaw))
            self._backs_up = is_at_the_edge or past > body.radius or (past > -body.radius and me.speed < 20)
        if self._backs_up:
            return self._head_for(ahead_of(leg.start, -RUN_UP, yaw), me)._replace(committed=True)
        flight = seconds_aloft(body, body.jump_speed, leg.end[2] - leg.start[2])
        speed = body.speed if leg.spot & Spot.PAD else 1.1 * flat_distance(leg.start, leg.end) / flight
        return self._head_for(ahead_of(leg.start, past + RUN_UP, yaw), me, speed)._replace(committed=True)

    def _climb(self, leg: Leg, me: BodyState) -> Step:
        if leg.end[2] > leg.start[2]:
            yaw = yaw_to(leg.start, leg.end)
            return Step(yaw, 1.0, look=(yaw, LADDER_PITCH), committed=True)
        yaw = yaw_to(leg.end, leg.start)
        if me.on_ground and me.position[2] > leg.end[2] + SAME_HEIGHT:  # back over the edge, slowly
            return Step(yaw + 180, 0.3, look=(yaw, -LADDER_PITCH), committed=True)
        return Step(yaw, 1.0, look=(yaw, -LADDER_PITCH), committed=True)

    def _ride(self, leg: Leg, me: BodyState) -> Step:
        return self._head_for(leg.start, me)._replace(committed=True)

    def _stay_aboard(self, leg: Leg, me: BodyState) -> Step:
        geometry, model = self._ground.geometry, self._ground.model_under(me.position)
        box = geometry.bounds(model) if geometry and model > 0 else None
        return self._head_for(box.centre if box else leg.start, me)._replace(committed=True)

    def _launch(self, leg: Leg, me: BodyState) -> Step:
        """Steer at once, unless the way there is through a further push."""
        if zone := self._ground.throw_at(leg.start):
            return self._throw(leg, zone, me)
        self._launched |= not me.on_ground
        if not self._launched or not self._ground.geometry:
            return self._head_for(leg.start, me)._replace(committed=True)
        steered = self._ground.land(me, Steering(leg.end))
        misses = steered.damage == math.inf or math.dist(steered.at, leg.end) > LANDING_DISTANCE
        if misses and self._ground.land(me, Steering()).last_push:
            return Step(committed=True)
        return self._land_on(leg.end, me)

    def _throw(self, leg: Leg, zone: Zone, me: BodyState) -> Step:
        self._launched |= not (me.supported or zone.exit) and leg is self._legs[0]  # planned in flight
        if not self._launched:
            inside = ahead_of(leg.start, self._body.radius, yaw_to(leg.start, zone.box.centre))
            return self._head_for(inside, me)._replace(committed=True)
        way = self._ground.way_to(leg.end, me, leg.start)
        return Step(committed=True) if way and me.velocity[2] >= way.below else self._land_on(leg.end, me)

    def _teleport(self, leg: Leg, me: BodyState) -> Step:
        return self._head_for(leg.start, me)


def _is_between(point: Point, start: Point, end: Point) -> bool:
    return flat_distance(start, point) + flat_distance(point, end) < flat_distance(start, end) + 4
