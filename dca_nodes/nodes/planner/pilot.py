"""Plays one level: keeps track of it, and turns the chosen goal into legs, head and trigger."""

import math
from collections.abc import Iterator
from typing import Annotated

import msgspec

import cams
from dca_nodes.angles import direction, flat_distance, pitch_to, turn_towards, wrap, yaw_to
from dca_nodes.messages import (
    STAND,
    Look,
    Medium,
    Move,
    Percept,
    Proposal,
    Recollection,
    Situation,
    Terrain,
    Thing,
    Vector,
)
from dca_nodes.navigation import LIQUID, Navigator, Step
from dca_nodes.nodes.dice import dice
from dca_nodes.nodes.planner import combat, goals
from dca_nodes.nodes.planner.armoury import Armoury
from dca_nodes.nodes.planner.exploration import Exploration
from dca_nodes.nodes.planner.goals import Intent, Outlook
from dca_nodes.nodes.planner.knowledge import Knowledge

IGNORING_SECONDS = 20.0
STALEMATE_SECONDS = 6.0
LINGERING_SECONDS = 1.0
SETBACKS_BORNE = 6
AIM_TOLERANCE = 4.0
SECONDS_PER_INJURY_POINT = 0.01
SECONDS_PER_DEATH = 1.0


class Settings(cams.Config):
    seed: int = 0
    turn_rate: Annotated[float, msgspec.Meta(gt=0)] = 720.0
    """Degrees a second."""
    glances: bool = True
    """Whether to look aside at what is unseen. If not, the planner walks up to it."""
    recall: bool = True
    """Whether to ask long-term memory about each level."""


class Pilot:
    def __init__(self, terrain: Terrain, knowledge: Knowledge, armoury: Armoury, settings: Settings) -> None:
        self.navigator = Navigator(terrain.graph, terrain.solids)
        self.exploration = Exploration(self.navigator, knowledge.explored, glances=settings.glances)
        self.enemy: Thing | None = None
        self._knowledge, self._armoury = knowledge, armoury
        self._seed, self._turn_rate = settings.seed, settings.turn_rate
        self._footwork = combat.Footwork()
        self._intent: Intent | None = None
        self._in_view: set[int] = set()
        self._is_enemy_new = False
        self._failures_before = 0
        self._arrived_at = self._dived_at = math.inf
        self._fought_in_vain = self._wanted_yaw = 0.0
        self.avoid_injuries()

    def avoid_injuries(self) -> None:
        self.navigator.avoid(
            (injury.position, injury.amount * SECONDS_PER_INJURY_POINT + injury.deaths * SECONDS_PER_DEATH)
            for injury in self._knowledge.injuries
        )

    def recall(self, memory: Recollection) -> None:
        self.exploration.assume_seen(memory.explored)
        self.avoid_injuries()

    def scored(self) -> None:
        self._fought_in_vain = 0.0

    def decide(self, seen: Situation) -> Iterator[Proposal]:
        """First carry on with the present goal, which is quick. Then think again, and perhaps do better."""
        now = seen.now
        self._observe(now)
        if not now.me.alive:
            self._intent = None
            yield Proposal("respawn", move=STAND, trigger=True, why="dead")
            return
        carrying_on = self._intent and self._intent.goal != "fight" and self._carry_out(self._intent, seen)
        if carrying_on:
            yield carrying_on
        self.exploration.look(now.me)
        if carrying_on and self.navigator.committed:
            return
        for _ in range(3):
            if not self._reconsider(now) and carrying_on:
                return
            assert self._intent
            if proposal := self._carry_out(self._intent, seen):
                yield proposal
                return
            carrying_on = None

    def _observe(self, now: Percept) -> None:
        geometry = self.navigator.geometry
        self.navigator.observe(now)
        if geometry and abs(wrap(now.me.yaw - self._wanted_yaw)) > 1:
            self.navigator.interrupt()  # Another node has the body, so a lack of progress is no failure.
        self._knowledge.see(now, geometry)
        self.enemy = combat.pick_enemy(now, self._knowledge, geometry, self.enemy.id if self.enemy else None)
        self._is_enemy_new = self.enemy is not None and self.enemy.id not in self._in_view
        self._in_view = {thing.id for thing in now.things}
        if self.enemy:
            self._fought_in_vain += now.period
            if self._fought_in_vain > STALEMATE_SECONDS:
                self._knowledge.ignore(self.enemy.id, now.time + IGNORING_SECONDS)
                self._fought_in_vain = 0.0
        submerged = now.me.medium is not Medium.AIR and geometry and geometry.contents(now.me.eye) & LIQUID
        self._dived_at = min(self._dived_at, now.time) if submerged else math.inf

    def _reconsider(self, now: Percept) -> bool:
        """Choose the goal afresh. Returns whether it has changed."""
        before = self._intent
        self._intent = after = goals.choose(
            Outlook(
                now,
                self._knowledge,
                self.navigator,
                self.exploration,
                self.enemy,
                now.time - self._dived_at,
                before,
                lambda: dice(self._seed, now.time),
            )
        )
        if before and (before.goal, before.destination) == (after.goal, after.destination):
            return False
        self._failures_before, self._arrived_at = self.navigator.failures, math.inf
        return True

    def _carry_out(self, intent: Intent, seen: Situation) -> Proposal | None:
        """None if the intent has come to nothing, in which case it is dropped."""
        now = seen.now
        step = self._dodge(now) if intent.goal == "fight" else self._travel(intent, now)
        if step is None:
            self._give_up(intent, now)
            return None
        if step.look and not step.committed and now.me.medium is Medium.WATER and self._wants_to_look():
            step = Step()  # A swimmer goes where it looks, so it stops to look about.
        look, trigger = self._aim(seen, step)
        self._wanted_yaw = look.yaw
        distance = math.dist(now.me.position, self.enemy.position) if self.enemy else 400.0
        goal, why = intent.goal, intent.why
        if goal != "fight" and (switch := self.navigator.errand):
            task = f"using the {switch.key}" if switch.key else "working a switch"
            goal, why = "open the way", f"{task}, in order to {goal}"
        return Proposal(
            goal,
            move=Move(step.yaw, step.speed, step.rise),
            look=look,
            trigger=trigger,
            weapon=self._armoury.best(now.me, distance),
            why=why,
            route=() if goal == "fight" else self.navigator.ahead(),
        )

    def _wants_to_look(self) -> bool:
        exploring = self._intent is not None and self._intent.goal == "explore"
        return exploring and self.exploration.worth_a_glance is not None

    def _travel(self, intent: Intent, now: Percept) -> Step | None:
        step = self.navigator.toward(intent.destination)
        if step is None or self.navigator.failures > self._failures_before + SETBACKS_BORNE:
            return None
        if not step.arrived:
            return step
        self._arrived_at = min(self._arrived_at, now.time)
        if intent.thing is None or now.time > self._arrived_at + LINGERING_SECONDS:
            return None
        return step._replace(rise=1) if intent.destination[2] > now.me.position[2] + 24 else step

    def _give_up(self, intent: Intent, now: Percept) -> None:
        if intent.thing:
            self._knowledge.ignore(intent.thing.id, now.time + IGNORING_SECONDS)
        if intent.node is not None and self.navigator.seconds_to(intent.destination) < math.inf:
            self.exploration.give_up(intent.node)
        self._intent = None

    def _dodge(self, now: Percept) -> Step:
        assert self.enemy
        weapon, chance = self._armoury.pattern(now.me.weapon), dice(self._seed, now.time)
        move = self._footwork.move(now, self.enemy, weapon, self.navigator, chance)
        if move is None:
            return self.navigator.run(0.0, speed=0.0)._replace(rise=-now.me.crouched)
        return self.navigator.run(move.yaw)

    def _aim(self, seen: Situation, step: Step) -> tuple[Look, bool]:
        now, me = seen.now, seen.now.me
        if step.look:
            return Look(*step.look), step.fire
        eye = self.navigator.after(step, me.eye)  # A shot leaves from where this frame's move ends.
        if self.enemy:
            enemy = combat.when_the_shot_leaves(now, self.enemy, self.navigator.geometry)
            point = combat.lead(eye, enemy, self._armoury.shot_speed(me.weapon), self.navigator.geometry)
        else:
            point = combat.unseen_threat(seen) or self.exploration.worth_a_glance or self._road_ahead(now)
        yaw = yaw_to(eye, point)
        look = Look(turn_towards(me.yaw, yaw, self._turn_rate * now.period), pitch_to(eye, point))
        if self.enemy is None or abs(wrap(look.yaw - yaw)) > AIM_TOLERANCE:
            return look, False
        if now.lead and self._is_enemy_new:
            return look, False  # Its speed is not known yet, so neither is where the shot would find it.
        return look, math.dist(eye, point) > self._armoury.pattern(me.weapon).nearest

    def _road_ahead(self, now: Percept) -> Vector:
        me = now.me
        far = (point for point in self.navigator.ahead(3) if flat_distance(point, me.position) > 96)
        dx, dy, _ = direction(me.yaw)
        x, y, _ = next(far, (me.position[0] + 200 * dx, me.position[1] + 200 * dy, 0.0))
        return (x, y, me.eye[2])
