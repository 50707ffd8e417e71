"""One learner among other players, for Gymnasium."""

from typing import Any

import gymnasium as gym
from gymnasium.utils import EzPickle

from dca_nodes.envs.arena import Arena, Terms
from dca_nodes.envs.roster import Players
from dca_nodes.envs.screen import RENDER_MODES
from dca_nodes.messages import Percept
from dca_nodes.spaces.observations import Observation


class DeathmatchEnv(gym.Env[Observation, Any], EzPickle):
    """The game waits for each step however long it takes. docs/environments.md describes the settings."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 10}  # noqa: RUF012

    def __init__(self, *, opponents: Players = "reflex", **settings: Any) -> None:
        EzPickle.__init__(self, opponents=opponents, **settings)
        self._arena = arena = Arena(1, Terms(opponents=opponents, **settings))
        self.observation_space, self.action_space = arena.observations.space, arena.actions.space
        self.render_mode = arena.terms.render_mode
        self.metadata = self.metadata | {"render_fps": arena.game.rate / arena.terms.frame_skip}

    @property
    def percept(self) -> Percept:
        """All that the observation was made from, for wrappers that make their own."""
        return self._arena.learners[0].now

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._arena.begin(self.np_random, options)
        return self._arena.observe(0), self._arena.info(0)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        [reward] = self._arena.advance([action])
        return self._arena.observe(0), reward, False, self._arena.is_over, self._arena.info(0)

    def render(self) -> Any:
        return self._arena.render()

    def close(self) -> None:
        self._arena.close()
