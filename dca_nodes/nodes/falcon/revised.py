"""The revised design: losses cost as gains pay, time is discounted by the second, and credit is traced back.

One network is both actor and critic. For each state, the node of `AS_USUAL` holds what is expected to follow,
and the node of each real action holds how much better than that it has turned out. Both are `EVEN`, plus
`KILL` for each kill more than deaths. An action's own total would go stale as play improves, and by more
than actions differ.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from dca_nodes.learning.falcon import TDFalcon, TDSettings, Vocabulary
from dca_nodes.messages import Died, Hit, Hurt, Killed, Kind, Picked, Player, Situation, Weapon
from dca_nodes.nodes.falcon import inputs
from dca_nodes.nodes.falcon.learner import Learner, Rewards

SETTINGS = TDSettings(
    rho=(1.0, 1.0, 1.0),
    rate=0.003,  # at the least: until then, a node keeps the mean of its lessons
    discount=0.95,  # for each second
    bounded=False,
    epsilon=0.6,
    epsilon_decay=0.00004,
    epsilon_floor=0.0,
)
AS_USUAL = "carry on as usual"
EVEN, KILL = 0.5, 0.07
DAMAGE_PER_KILL = 120
"""So much damage, dealt or taken, counts as one more kill or death. Health and armour won count too."""
TRACE = 0.6
"""The share of a surprise that is passed on to the step before."""
TRACED_STEPS = 5
BORROWED_LESSONS = 8
"""A new node starts from the value of the nearest, which counts as so many lessons."""
CRITIC_RATE = 0.12
"""High, since whatever the critic has yet to learn is put down to the actions."""
DOUBT = 0.1
"""How far off a value may be after one lesson. Exploration tries the action that could be the best."""
FALSE_START_SECONDS = 0.35
SHORTEST_STEP, FIGHTING_STEP, QUIET_STEP = 1.0, 2.0, 4.0
"""Seconds from one choice to the next: when the inputs change, with an opponent in sight, and with none."""

State = TypeVar("State", bound=Sequence[float])


def vocabulary(actions: Sequence[str]) -> Vocabulary:
    return Vocabulary(inputs=inputs.NAMES, actions=[*actions, AS_USUAL], flags=inputs.FLAGS)


@dataclass
class Step(Generic[State]):
    state: State
    action: int
    began_at: float
    why: str
    is_exploring: bool
    reward: float = 0.0
    is_over: bool = False
    trace: float = 1.0
    advantage: float = 0.0


class Credit(Generic[State]):
    """TD(λ), over steps of unequal length. Death ends no trial: the next life follows."""

    def __init__(self, node: Learner[TDFalcon]) -> None:
        self.step: Step[State] | None = None
        self._node, self._as_usual = node, node.network.vocabulary.actions.index(AS_USUAL)
        self._traced: deque[Step[State]] = deque()

    def begin(self, state: State, allowed: Sequence[int], time: float, scripted: int) -> Step[State]:
        """Ends the step under way, and chooses the next."""
        node, last = self._node, self.step
        is_credited = node.obedience.end_step() and node.learning
        if last and is_credited:
            self._trace_back(last, state, time)
        self.step = step = self._next_step(state, allowed, time, scripted)
        # What follows a trial of another action, or another node's, says nothing of the choices before it.
        is_unbroken = is_credited or (last and time - last.began_at < FALSE_START_SECONDS)
        while len(self._traced) >= (TRACED_STEPS if is_unbroken and not step.is_exploring else 1):
            self._learn(self._traced.popleft())
        return step

    def _next_step(self, state: State, allowed: Sequence[int], time: float, scripted: int) -> Step[State]:
        network = self._node.network
        action, why = self._node.choose(state, allowed, scripted)
        if network.winner is not None or not self._node.learning:
            return Step(state, action, time, why, is_exploring=False)
        values = network.values(state)
        action = max(allowed, key=lambda it: values[it] + DOUBT / math.sqrt(network.lessons(state, it) + 1))
        return Step(state, action, time, why, is_exploring=values[action] < max(values[it] for it in allowed))

    def _trace_back(self, step: Step[State], state: State, time: float) -> None:
        network = self._node.network
        discount = network.settings.discount ** (time - step.began_at)
        before, after = (network.value(it, self._as_usual) - EVEN for it in (step.state, state))
        self._traced.append(step)
        for it in self._traced:
            it.advantage += it.trace * (KILL * step.reward + discount * after - before)
            it.trace *= TRACE * discount

    def _learn(self, step: Step[State]) -> None:
        network = self._node.network
        self._move(step.state, step.action, EVEN + step.advantage, network.settings.rate)
        if not step.is_exploring:
            expected = network.value(step.state, self._as_usual)
            self._move(step.state, self._as_usual, expected + step.advantage, CRITIC_RATE)
        network.end_trial()

    def _move(self, state: State, action: int, target: float, least_rate: float) -> None:
        network = self._node.network
        rate = max(least_rate, 1 / (network.lessons(state, action) + BORROWED_LESSONS + 1))
        value = network.value(state, action)
        network.teach(state, action, min(max(value + rate * (target - value), 0.0), 1.0))


class Steps(Credit[inputs.Inputs]):
    """The steps of a fight, and their rewards."""

    def __init__(self, node: Learner[TDFalcon], rewards: Rewards) -> None:
        super().__init__(node)
        self._kill_reward, self._reckoning = rewards.kill, inputs.Reckoning()
        self._per_point_dealt = rewards.hit / Rewards().hit / DAMAGE_PER_KILL
        self._per_point_won = rewards.pickup / Rewards().pickup / DAMAGE_PER_KILL
        self._strength, self._has_picked = 0, False

    def note(self, event: Hit | Killed | Picked | Hurt | Died) -> None:
        self._reckoning.note(event)
        if (step := self.step) is None:
            return
        match event:
            case Hit():
                step.reward += inputs.damage_of(event) * self._per_point_dealt
            case Hurt():
                step.reward -= event.amount / DAMAGE_PER_KILL
            case Picked() if event.kind in (Kind.HEALTH, Kind.ARMOUR):
                self._has_picked = True
            case Killed() | Died():
                step.reward += self._kill_reward if isinstance(event, Killed) else -1
                step.is_over = True

    def choice(self, seen: Situation, arsenal: Sequence[Weapon], allowed: Sequence[int]) -> tuple[int, str]:
        """That of the step under way, or of a new one if it is time to choose."""
        state, time, last = self._reckoning.read(seen, arsenal), seen.now.time, self.step
        self._note_gains(seen.now.me)
        if last and not last.is_over and state.opponent_in_sight == last.state.opponent_in_sight:
            usual = FIGHTING_STEP if state.opponent_in_sight else QUIET_STEP
            if time - last.began_at < (usual if state == last.state else SHORTEST_STEP) - 1e-6:
                return last.action, last.why
        step = self.begin(state, allowed, time, allowed[0])
        return step.action, step.why

    def _note_gains(self, me: Player) -> None:
        strength = me.health + me.armour
        if self.step and self._has_picked:
            self.step.reward += max(strength - self._strength, 0) * self._per_point_won
        self._strength, self._has_picked = strength, False
