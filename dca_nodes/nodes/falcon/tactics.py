"""The tactics node: TD-FALCON chooses an intent, and the planner carries it out."""

import math

from msgspec.structs import replace

import cams
from dca_nodes.learning.falcon import TDFalcon, Vocabulary
from dca_nodes.messages import Action, Intent, IntentReport, Kind, Situation, Terrain, Weapon
from dca_nodes.messages.sensed import Died, Hit, Hurt, Killed, Picked
from dca_nodes.nodes.falcon import revised
from dca_nodes.nodes.falcon.learner import Learner, LearnerConfig, Rewards, tuned
from dca_nodes.skills.tactics import TACTICS

INTENTS = list(TACTICS.values())
VOCABULARY = revised.vocabulary(list(TACTICS))
REST_SECONDS = 4.0
"""A tactic that has come to nothing is not chosen again for this long."""


class TacticSelector(Learner[TDFalcon]):
    """It is silent until it has met a player, and so leaves the search for a CD to the planner."""

    class Config(LearnerConfig):
        planner: str = "planner"
        """The node that carries its intents out."""

        def __post_init__(self) -> None:
            _empty_network(self).insert("\n".join(self.rules))

    config: Config

    def empty_network(self, like: Vocabulary | None = None) -> TDFalcon:
        return _empty_network(self.config)

    def is_obeyed(self, action: Action) -> bool | None:
        step, ran = self._steps.step, action.intent
        if step is None or step.is_over:
            return None
        if not INTENTS[step.action].weight:
            return ran is None and action.winners.get("move") == self.config.planner
        return ran is not None and ran.sender == self.name and ran.has_goal_of(INTENTS[step.action])

    def start(self) -> None:
        super().start()
        self._arsenal: tuple[Weapon, ...] = ()
        self._begin(None)

    def _begin(self, episode: int | None) -> None:
        self._episode, self._has_met_a_player = episode, False
        self._steps = revised.Steps(self, Rewards())
        self._rests_until = [-math.inf] * len(INTENTS)
        self.status = "waiting to meet a player"

    @cams.on(Terrain, needed=True)
    def survey(self, terrain: Terrain) -> None:
        self._arsenal = terrain.weapons

    @cams.on(Hit, Killed, Picked, Hurt, Died)
    def note(self, event: Hit | Killed | Picked | Hurt | Died) -> None:
        self._steps.note(event)

    @cams.on(IntentReport)
    def hear_report(self, report: IntentReport) -> None:
        step = self._steps.step
        is_about_it = (
            step and report.intent.sender == self.name and report.intent.has_goal_of(INTENTS[step.action])
        )
        if step and is_about_it and report.outcome != "dropped":
            step.is_over = True
            if report.outcome == "failed" or report.intent.kind == "keep away":
                self._rests_until[step.action] = report.time + REST_SECONDS

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Intent | None:
        now = seen.now
        if now.episode != self._episode:
            self._begin(now.episode)
        self._has_met_a_player |= any(it.kind is Kind.PLAYER for it in now.things)
        if not (self._has_met_a_player and now.me.alive):
            return None
        before = self._steps.step
        action, why = self._steps.choice(seen, self._arsenal, self._allowed(seen))
        if self._steps.step is before:
            return None
        return replace(INTENTS[action], lifetime=revised.QUIET_STEP + 1, why=why)

    def _allowed(self, seen: Situation) -> list[int]:
        now = seen.now
        return [
            action
            for action, intent in enumerate(INTENTS)
            if now.time >= self._rests_until[action] and (intent.distance is None or now.enemies)
        ]


def _empty_network(config: LearnerConfig) -> TDFalcon:
    return TDFalcon(VOCABULARY, tuned(revised.SETTINGS, config.tuning), config.seed)
