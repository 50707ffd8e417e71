"""The planner as the expert: it says what it would do in every frame, whoever has the controls."""

import math
from collections.abc import Iterator
from pathlib import Path

import cams
from dca_nodes.messages import Proposal, Recall, Situation
from dca_nodes.nodes.bpnn.actions import enemy
from dca_nodes.nodes.bpnn.player import PolicyConfig, act, load_network
from dca_nodes.nodes.bpnn.senses import Senses
from dca_nodes.nodes.planner import Planner
from dca_nodes.nodes.planner.executive import Settings
from dca_nodes.skills.randomness import seeded_random
from dca_nodes.training.labels import label_of
from dca_nodes.training.lessons import ExampleLog, write_lesson

TURN_SECONDS = 1.5
"""How long the expert or the learner keeps the controls."""
STALLED_WITHIN = 48.0
LEGS_AHEAD = 4


class Expert(Planner):
    class Config(Settings):
        lesson: cams.HostPath = ""
        """The file to write at the end."""
        learner: str = ""
        """A model. Without one, the expert plays alone."""
        expert_share: float = 1.0

    config: Config

    def start(self) -> None:
        super().start()
        self._senses, self._examples = Senses(), ExampleLog()
        self._learner = load_network(self.config.learner) if self.config.learner else None
        self._policy = PolicyConfig(seed=self.config.seed)
        self._expert_since = 0.0

    def stop(self) -> None:
        write_lesson(Path(self.config.lesson), self._examples.lesson())

    @cams.on(Situation)
    def decide(self, seen: Situation) -> Iterator[Proposal | Recall]:
        now = seen.now
        proposals = [it for it in super().decide(seen) if isinstance(it, Proposal)]
        if not proposals or not self._executive or not now.me.alive:
            return
        legs = self._executive.navigator.legs(LEGS_AHEAD) if proposals[-1].layer != "fight" else []
        action = right = label_of(seen, proposals[-1], legs)
        ring, own = self._senses.read(seen)
        roll = seeded_random(self.config.seed, now.time // TURN_SECONDS).random()
        if self._learner and roll >= self.config.expert_share:
            action, self._expert_since = act(self._learner, self._policy, seen, ring, own), now.time
        if not self._is_stuck(seen):
            self._examples.add(seen, ring, own, right)
        self._senses.last_action = action
        yield Proposal("lesson", move=action.move, look=action.look, trigger=action.trigger)

    def _is_stuck(self, seen: Situation) -> bool:
        """Whether the expert itself has been getting nowhere, which is nothing to learn."""
        here = seen.now.me.position
        in_one_place = all(math.dist(moment.position, here) < STALLED_WITHIN for moment in seen.trail)
        return in_one_place and self._expert_since < seen.trail[0].time and not enemy(seen)
