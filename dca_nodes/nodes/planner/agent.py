"""The planner node."""

import math
from collections.abc import Iterator

import msgspec

import cams
from dca_nodes.messages import Action, Injury, Intent, IntentReport, Proposal, Recall, Recollection, Situation
from dca_nodes.messages.sensed import Died, Fired, Flagged, Hit, Hurt, Killed, Picked, Terrain, Thing
from dca_nodes.navigation import warm_up
from dca_nodes.nodes.planner.agenda import Agenda
from dca_nodes.nodes.planner.executive import Executive, Settings
from dca_nodes.nodes.planner.flags import is_scored
from dca_nodes.nodes.planner.intents import is_fetched, is_won
from dca_nodes.nodes.planner.knowledge import Knowledge
from dca_nodes.nodes.planner.weapons import WeaponRecords
from dca_nodes.skills import Locomotion

ASK_AGAIN_SECONDS = 3.0
REFRESH_SECONDS = 10.0
"""While it takes intents in a deathmatch, it asks memory this often what has been learned since."""
_NO_ID = -(2**31)


class _State(msgspec.Struct):
    knowledge: Knowledge
    weapons: WeaponRecords = msgspec.field(name="armoury")
    agenda: Agenda = msgspec.field(default_factory=Agenda)


class Planner(cams.Agent):
    Config = Settings
    config: Settings
    outputs = (IntentReport,)
    _takes_intents = False

    @classmethod
    def prepare(cls) -> None:
        warm_up()

    def start(self) -> None:
        self._knowledge, self._weapons = Knowledge("", -1), WeaponRecords()
        self._locomotion, self._agenda = Locomotion(), Agenda()
        self._executive: Executive | None = None
        self._asked_at = -math.inf
        self.status = "waiting for a level"

    def save(self) -> _State:
        if self._executive:
            self._knowledge.explored = self._executive.exploration.save()
        return _State(self._knowledge, self._weapons, self._agenda)

    def restore(self, state: object, version: int) -> None:
        saved = msgspec.convert(state, _State)
        self._knowledge, self._weapons, self._executive = saved.knowledge, saved.weapons, None
        self._agenda, self._takes_intents = saved.agenda, bool(saved.agenda.standing)

    @cams.on(Terrain, needed=True)
    def learn_terrain(self, terrain: Terrain) -> None:
        if terrain != self._locomotion.terrain:
            self.save()  # The next executive takes the exploration over from the knowledge.
            self._locomotion.survey(terrain)
            self._executive = None

    @cams.on(Recollection)
    def remember(self, memory: Recollection) -> None:
        if memory.level != self._knowledge.level or self._executive is None:
            return
        if self._expects_returns:
            self._executive.expectations.recall(memory)
        if not self._knowledge.recalled:
            self._knowledge.recall(memory)
            self._executive.exploration.assume_seen(memory.explored)
            self._executive.avoid_injuries()

    @cams.on(Intent)
    def take(self, intent: Intent) -> None:
        self._takes_intents = True
        self._agenda.offer(msgspec.structs.replace(intent, sender=self.sender()))

    @cams.on(Action)
    def note_action(self, action: Action) -> None:
        if self._executive:
            self._executive.note_action(action, self.name)

    @property
    def _expects_returns(self) -> bool:
        return self._takes_intents and self._knowledge.has_met_a_player

    @cams.on(Picked, Hurt, Died, Fired, Hit, Killed)
    def note(self, event: Picked | Hurt | Died | Fired | Hit | Killed) -> None:
        if self._executive is None:
            return
        now, combat = self._locomotion.now, self._executive.combat
        match event:
            case Picked():
                item = self._knowledge.picked(event) or Thing(_NO_ID, event.kind, event.name, event.position)
                self._executive.expectations.picked(event)
                self._agenda.end_all("met", f"took the {event.name}", lambda it: is_fetched(it.intent, item))
            # An enemy moves on, but a place that hurts stays.
            case Hurt() | Died() if combat.enemy is None or isinstance(event, Died):
                self._knowledge.injured(Injury.of(event))
                self._executive.avoid_injuries()
            case Fired() if combat.enemy:
                combat.fired_at = event.time
                self._weapons.fired(event, math.dist(now.me.position, combat.enemy.position))
            case Hit() | Killed():
                combat.seconds_without_a_hit = 0.0
                if isinstance(event, Hit):
                    self._weapons.hit(event, now.period)
                else:
                    self._agenda.end_all("met", "killed", lambda it: is_won(it.intent, event))

    @cams.on(Flagged)
    def note_flag(self, event: Flagged) -> None:
        if self._executive:
            team = self._locomotion.now.me.team
            self._agenda.end_all("met", "captured", lambda it: is_scored(it.intent, event, team))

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
            self._agenda.end_all("dropped", "the level has ended", lambda it: it.until is not None)
        self._agenda.advance(now.time)
        self._report()
        if not self._locomotion.navigator.graph.node_count:
            self.status = "waiting for the level to be surveyed"
            return
        if self._executive is None:
            self._executive = Executive(self._locomotion, knowledge, self._weapons, self._agenda, self.config)
        wait = REFRESH_SECONDS if knowledge.recalled else ASK_AGAIN_SECONDS
        is_curious = self.config.recall and (self._expects_returns or not knowledge.recalled)
        if is_curious and now.time > self._asked_at + wait:
            self._asked_at = now.time
            yield Recall(now.level)
        for proposal in self._executive.decide(seen):
            self.status = f"{proposal.layer}: {proposal.why}"
            self._report()
            yield proposal

    def _report(self) -> None:
        """Not by yielding, since the deadline may close `decide` at any yield."""
        for report in self._agenda.take_reports():
            self.emit(report)
