"""The reflex agent of Youngblood and Holder: subsumption layers, of which the highest that applies wins."""

from typing import Annotated

import msgspec

import cams
from dca_nodes.messages import Proposal, Situation
from dca_nodes.nodes.reflex import layers
from dca_nodes.skills import Aim
from dca_nodes.skills.randomness import seeded_random

Positive = Annotated[float, msgspec.Meta(gt=0)]


class Reflex(cams.Agent):
    class Config(cams.Config):
        seed: int = 0
        goal_range: Positive = 512.0
        """A goal in view is approached from this distance."""
        fire_range: Positive = 384.0
        turn_rate: Positive = 360.0
        """Degrees a second."""

    config: Config

    def start(self) -> None:
        self._escape: layers.Escape | None = None

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal:
        now, config = seen.now, self.config
        rng = seeded_random(config.seed, now.time, *now.me.position)
        aim = Aim(config.turn_rate, tolerance=layers.AIM_TOLERANCE)
        self._escape = layers.escape_if_stuck(seen, self._escape, rng)
        return (
            layers.dead(now)
            or layers.unstuck(now, self._escape, aim)
            or layers.fire(now, config.fire_range, aim)
            or layers.approach(now, config.goal_range, aim)
            or layers.wander(now, rng)
        )

    def save(self) -> layers.Escape | None:
        return self._escape

    def restore(self, state: object, version: int) -> None:
        self._escape = msgspec.convert(state, layers.Escape | None)
