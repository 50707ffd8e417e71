"""The behaviour node: TD-FALCON chooses what to do, and `Heuristics` do it."""

import math
from typing import NamedTuple

import cams
from dca_nodes import navigation
from dca_nodes.learning.falcon import TDFalcon, TDSettings, Vocabulary
from dca_nodes.learning.falcon.network import Fraction
from dca_nodes.messages import STAND, Proposal, Situation
from dca_nodes.messages.sensed import Died, Hit, Hurt, Killed, Kind, Percept, Picked, Terrain
from dca_nodes.nodes.falcon.heuristics import Behaviour, Heuristics
from dca_nodes.nodes.falcon.humanlike import HumanlikeConfig
from dca_nodes.nodes.falcon.learner import Learner, tuned
from dca_nodes.skills import Locomotion

_DOING = ["now running around", "now collecting items", "now escaping", "now engaging"]
_FLAGS = ["being damaged", "opponent in sight", "adequate ammo", *_DOING]
VOCABULARY = Vocabulary(
    inputs=["health", *_FLAGS], actions=[it.label for it in Behaviour], flags=_FLAGS, exclusive=_DOING
)
SETTINGS = TDSettings(
    rho=(1.0, 1.0, 1.0), rate=0.2, discount=0.7, epsilon=0.3, epsilon_decay=0.0002, epsilon_floor=0.02
)

DAMAGE_SECONDS = 1.0
"""How long after a wound the bot counts as being damaged."""
SHORTEST_STEP, FIGHTING_STEP, QUIET_STEP = 0.25, 1.0, 2.5
"""Seconds from one choice to the next: when the inputs change, with an opponent in sight, and with none."""


class Inputs(NamedTuple):
    """The paper's inputs, less the four that say what the bot is doing."""

    health: float
    being_damaged: bool
    opponent_in_sight: bool
    adequate_ammo: bool


class Decision(NamedTuple):
    state: list[float]
    action: Behaviour
    began_at: float


def scripted(inputs: Inputs) -> Behaviour:
    """The fixed policy that the network is measured against."""
    if inputs.opponent_in_sight:
        return Behaviour.ESCAPE if inputs.health <= 0.4 and not inputs.adequate_ammo else Behaviour.ENGAGE
    return Behaviour.ENGAGE if inputs.adequate_ammo and inputs.health > 0.6 else Behaviour.COLLECT


class BehaviourSelector(Learner[TDFalcon]):
    class Config(HumanlikeConfig):
        kill_reward: Fraction = 1.0
        hit_reward: Fraction = 0.3
        """For a step in which any shot landed."""
        pickup_reward: Fraction = 0.2
        """For a weapon, armour or health; ammunition earns a quarter of it."""

        def __post_init__(self) -> None:
            TDFalcon(VOCABULARY, tuned(SETTINGS, self.tuning)).insert("\n".join(self.rules))

    config: Config

    @classmethod
    def prepare(cls) -> None:
        super().prepare()
        navigation.warm_up()

    def empty_network(self) -> TDFalcon:
        return TDFalcon(VOCABULARY, tuned(SETTINGS, self.config.tuning), self.config.seed)

    def start(self) -> None:
        super().start()
        self._locomotion = Locomotion()
        self._begin(None)

    def _begin(self, episode: int | None) -> None:
        self._episode = episode
        self._heuristics = Heuristics(self._locomotion, self.config, self.rng)
        self._forget_steps()

    def _forget_steps(self) -> None:
        self._step: Decision | None = None
        self._previous: tuple[Decision, float] | None = None
        self._reward, self._why = 0.0, ""

    @cams.on(Terrain)
    def survey(self, terrain: Terrain) -> None:
        self._locomotion.survey(terrain)

    @cams.on(Hurt)
    def hurt(self, wound: Hurt) -> None:
        self._heuristics.opponents.hurt_at = wound.time

    @cams.on(Hit, Killed, Picked)
    def rewarded(self, event: Hit | Killed | Picked) -> None:
        config = self.config
        if isinstance(event, Picked):
            reward = config.pickup_reward / (4 if event.kind is Kind.AMMO else 1)
        else:
            reward = config.hit_reward if isinstance(event, Hit) else config.kill_reward
            self._heuristics.opponents.struck(event)
        self._reward = max(self._reward, reward)

    @cams.on(Died)
    def died(self, _: Died) -> None:
        self._learn(None, None)
        self._forget_steps()
        self._heuristics.forget_life()

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal:
        now = seen.now
        if now.episode != self._episode:
            self._begin(now.episode)
        if not now.me.alive:
            self._forget_steps()
            return Proposal("respawn", move=STAND, trigger=True)
        seen = self._locomotion.observe(seen)
        self._heuristics.observe(seen.now)
        step = self._step_for(self._inputs(now), now.time)
        return self._heuristics.carry_out(step.action, seen, self._why)

    def _inputs(self, now: Percept) -> Inputs:
        return Inputs(
            health=min(math.ceil(now.me.health / 20), 5) / 5,
            being_damaged=now.time - self._heuristics.opponents.hurt_at < DAMAGE_SECONDS,
            opponent_in_sight=self._heuristics.opponents.in_sight(now.time),
            adequate_ammo=self._heuristics.supplies.well_armed,
        )

    def _step_for(self, inputs: Inputs, time: float) -> Decision:
        """The step under way, or a new one if it is time to choose."""
        last = self._step
        if last:
            changed = list(inputs) != last.state[: len(inputs)]
            length = SHORTEST_STEP if changed else FIGHTING_STEP if inputs.opponent_in_sight else QUIET_STEP
            if time - last.began_at < length - 1e-6:
                return last
        doing = last.action if last else Behaviour.RUN_AROUND
        state = [*inputs, *(behaviour is doing for behaviour in Behaviour)]
        action, self._why = self.choose(state, range(len(Behaviour)), scripted(inputs))
        self._learn(state, action)
        self._step, self._reward = Decision(state, Behaviour(action), time), 0.0
        return self._step

    def _learn(self, next_state: list[float] | None, next_action: int | None) -> None:
        """Learn from the step that has just ended. After a reward or a death, so does the one before it."""
        step, network = self._step, self.network
        if step is None or not self.learning:
            return
        network.learn(step.state, step.action, self._reward, next_state, next_action=next_action)
        if self._previous and (self._reward > 0 or next_state is None):
            earlier, its_reward = self._previous
            network.learn(earlier.state, earlier.action, its_reward, step.state, next_action=step.action)
        self._previous = step, self._reward
        network.end_trial()
