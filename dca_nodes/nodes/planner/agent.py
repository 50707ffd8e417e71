"""The planner node."""

import math
from collections.abc import Iterator

import msgspec

import cams
from dca_nodes.messages import (
    Died,
    Fired,
    Hit,
    Hurt,
    Injury,
    Killed,
    Percept,
    Picked,
    Proposal,
    Recall,
    Recollection,
    Situation,
    Terrain,
)
from dca_nodes.navigation import warm_up
from dca_nodes.nodes.foresight import Foresight
from dca_nodes.nodes.planner.armoury import Armoury
from dca_nodes.nodes.planner.knowledge import Knowledge
from dca_nodes.nodes.planner.pilot import Pilot, Settings

ASK_AGAIN_SECONDS = 3.0


class _State(msgspec.Struct):
    knowledge: Knowledge
    armoury: Armoury


class Planner(cams.Agent):
    Config = Settings
    config: Settings

    @classmethod
    def prepare(cls) -> None:
        warm_up()

    def start(self) -> None:
        self._knowledge, self._armoury = Knowledge("", -1), Armoury()
        self._terrain: Terrain | None = None
        self._pilot: Pilot | None = None
        self._now: Percept | None = None
        self._foresight = Foresight()
        self._asked_at = -math.inf
        self.status = "waiting for a level"

    def save(self) -> _State:
        self._put_pilot_on_record()
        return _State(self._knowledge, self._armoury)

    def restore(self, state: object, version: int) -> None:
        saved = msgspec.convert(state, _State)
        self._knowledge, self._armoury, self._pilot = saved.knowledge, saved.armoury, None

    @cams.on(Terrain)
    def learn_terrain(self, terrain: Terrain) -> None:
        if terrain != self._terrain:
            self._put_pilot_on_record()
            self._terrain, self._pilot = terrain, None

    @cams.on(Recollection)
    def remember(self, memory: Recollection) -> None:
        if memory.level == self._knowledge.level and self._pilot and not self._knowledge.recalled:
            self._knowledge.recall(memory)
            self._pilot.recall(memory)

    @cams.on(Picked, Hurt, Died, Fired, Hit, Killed)
    def note(self, event: Picked | Hurt | Died | Fired | Hit | Killed) -> None:
        pilot, now = self._pilot, self._now
        if pilot is None or now is None:
            return
        match event:
            case Picked():
                self._knowledge.picked(event)
            case Hurt() if pilot.enemy is None:  # An enemy moves on, but a place that hurts stays.
                self._knowledge.injured(Injury(event.position, event.amount))
                pilot.avoid_injuries()
            case Died():
                self._knowledge.injured(Injury(event.position, 0, deaths=1))
                pilot.avoid_injuries()
            case Fired() if pilot.enemy:
                self._armoury.fired(event, math.dist(now.me.position, pilot.enemy.position))
            case Hit():
                self._armoury.hit(event)
                pilot.scored()
            case Killed():
                pilot.scored()

    @cams.on(Situation)
    def decide(self, seen: Situation) -> Iterator[Proposal | Recall]:
        self._now = now = seen.now
        for thing in now.things:
            if thing.slot is not None:
                self._armoury.saw(thing.slot, thing.name)
        if (pilot := self._pilot_for(now)) is None:
            self.status = "waiting for the level to be surveyed"
            return
        if (
            self.config.recall
            and not self._knowledge.recalled
            and now.time > self._asked_at + ASK_AGAIN_SECONDS
        ):
            self._asked_at = now.time
            yield Recall(now.level)
        for proposal in pilot.decide(self._foresight.correct(seen, pilot.navigator)):
            self.status = f"{proposal.layer}: {proposal.why}"
            yield self._foresight.note(now, proposal)

    def _pilot_for(self, now: Percept) -> Pilot | None:
        if (now.level, now.episode) != (self._knowledge.level, self._knowledge.episode):
            self._knowledge, self._pilot, self._asked_at = Knowledge(now.level, now.episode), None, -math.inf
        terrain = self._terrain
        if self._pilot is None and terrain and terrain.level == now.level and terrain.graph.node_count:
            self._pilot = Pilot(terrain, self._knowledge, self._armoury, self.config)
        return self._pilot

    def _put_pilot_on_record(self) -> None:
        if self._pilot:
            self._knowledge.explored = self._pilot.exploration.save()
