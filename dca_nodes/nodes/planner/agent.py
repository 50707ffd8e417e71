"""The planner node."""

import math
from collections.abc import Iterator

import msgspec

import cams
from dca_nodes.messages import Injury, Proposal, Recall, Recollection, Situation
from dca_nodes.messages.sensed import Died, Fired, Hit, Hurt, Killed, Picked, Terrain
from dca_nodes.navigation import warm_up
from dca_nodes.nodes.planner.executive import Executive, Settings
from dca_nodes.nodes.planner.knowledge import Knowledge
from dca_nodes.nodes.planner.weapons import WeaponRecords
from dca_nodes.skills import Locomotion

ASK_AGAIN_SECONDS = 3.0


class _State(msgspec.Struct):
    knowledge: Knowledge
    weapons: WeaponRecords = msgspec.field(name="armoury")


class Planner(cams.Agent):
    Config = Settings
    config: Settings

    @classmethod
    def prepare(cls) -> None:
        warm_up()

    def start(self) -> None:
        self._knowledge, self._weapons = Knowledge("", -1), WeaponRecords()
        self._locomotion = Locomotion()
        self._executive: Executive | None = None
        self._asked_at = -math.inf
        self.status = "waiting for a level"

    def save(self) -> _State:
        if self._executive:
            self._knowledge.explored = self._executive.exploration.save()
        return _State(self._knowledge, self._weapons)

    def restore(self, state: object, version: int) -> None:
        saved = msgspec.convert(state, _State)
        self._knowledge, self._weapons, self._executive = saved.knowledge, saved.weapons, None

    @cams.on(Terrain, needed=True)
    def learn_terrain(self, terrain: Terrain) -> None:
        if terrain != self._locomotion.terrain:
            self.save()  # The next executive takes the exploration over from the knowledge.
            self._locomotion.survey(terrain)
            self._executive = None

    @cams.on(Recollection)
    def remember(self, memory: Recollection) -> None:
        if memory.level == self._knowledge.level and self._executive and not self._knowledge.recalled:
            self._knowledge.recall(memory)
            self._executive.exploration.assume_seen(memory.explored)
            self._executive.avoid_injuries()

    @cams.on(Picked, Hurt, Died, Fired, Hit, Killed)
    def note(self, event: Picked | Hurt | Died | Fired | Hit | Killed) -> None:
        if self._executive is None:
            return
        now, combat = self._locomotion.now, self._executive.combat
        match event:
            case Picked():
                self._knowledge.picked(event)
            # An enemy moves on, but a place that hurts stays.
            case Hurt() | Died() if combat.enemy is None or isinstance(event, Died):
                self._knowledge.injured(Injury.of(event))
                self._executive.avoid_injuries()
            case Fired() if combat.enemy:
                self._weapons.fired(event, math.dist(now.me.position, combat.enemy.position))
            case Hit() | Killed():
                combat.seconds_without_a_hit = 0.0
                if isinstance(event, Hit):
                    self._weapons.hit(event, now.period)

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Iterator[Proposal | Recall]:
        seen = self._locomotion.observe(seen)
        now, knowledge = seen.now, self._knowledge
        for thing in now.things:
            if thing.slot is not None:
                self._weapons.saw(thing.slot, thing.name)
        if (now.level, now.episode) != (knowledge.level, knowledge.episode):
            self._knowledge = knowledge = Knowledge(now.level, now.episode)
            self._executive, self._asked_at = None, -math.inf
        if not self._locomotion.navigator.graph.node_count:
            self.status = "waiting for the level to be surveyed"
            return
        if self._executive is None:
            self._executive = Executive(self._locomotion, knowledge, self._weapons, self.config)
        if self.config.recall and not knowledge.recalled and now.time > self._asked_at + ASK_AGAIN_SECONDS:
            self._asked_at = now.time
            yield Recall(now.level)
        for proposal in self._executive.decide(seen):
            self.status = f"{proposal.layer}: {proposal.why}"
            yield proposal
