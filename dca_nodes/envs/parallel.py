"""Several learners in one game, for PettingZoo."""

from copy import deepcopy
from numbers import Integral
from typing import Any, Self

import numpy as np
from gymnasium import Space
from gymnasium.error import ResetNeeded
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv

from dca_nodes.envs.arena import Arena, Terms
from dca_nodes.envs.screen import RENDER_MODES
from dca_nodes.errors import BadInput
from dca_nodes.match.players import MAX_PLAYERS
from dca_nodes.messages import Percept
from dca_nodes.spaces.observations import Observation

Infos = dict[str, dict[str, Any]]


class ParallelDeathmatch(ParallelEnv[str, Observation, Any], EzPickle):
    metadata = {"name": "deathmatch_v0", "render_modes": RENDER_MODES}  # noqa: RUF012

    def __init__(self, players: int, terms: Terms) -> None:
        if not (isinstance(players, Integral) and 1 <= players <= MAX_PLAYERS):
            raise BadInput(f"players is {players!r}; give a whole number from 1 to {MAX_PLAYERS}")
        EzPickle.__init__(self, players, terms)
        arena = Arena(players, terms)
        self._arena: Arena = arena
        self._random: np.random.Generator = np.random.default_rng()
        self.possible_agents = [f"player_{index}" for index in range(players)]
        self.agents: list[str] = []
        # Copies, since each is seeded by itself.
        self.observation_spaces = {it: deepcopy(arena.observations.space) for it in self.possible_agents}
        self.action_spaces = {it: deepcopy(arena.actions.space) for it in self.possible_agents}
        self.render_mode = terms.render_mode
        self.metadata = self.metadata | {"render_fps": arena.game.rate / terms.frame_skip}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def percepts(self) -> dict[str, Percept]:
        """All that the observations were made from."""
        return {name: it.now for name, it in zip(self.possible_agents, self._arena.learners, strict=False)}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self._arena.begin(self._random, options)
        self.agents = list(self.possible_agents)
        return self._look()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not (agents := self.agents):
            raise ResetNeeded("the episode is over or has not begun; call reset()")
        if actions.keys() != {*agents}:
            raise BadInput(f"actions came for {list(actions)!r:.200}; give one for each of {agents}")
        rewards = dict(zip(agents, self._arena.advance([actions[it] for it in agents]), strict=True))
        (observations, infos), is_over = self._look(), self._arena.is_over
        if is_over:
            self.agents = []
        return observations, rewards, dict.fromkeys(agents, False), dict.fromkeys(agents, is_over), infos

    def render(self) -> Any:
        return self._arena.render()

    def close(self) -> None:
        self.agents = []
        self._arena.close()

    def _look(self) -> tuple[dict[str, Observation], Infos]:
        arena, seats = self._arena, list(enumerate(self.agents))
        return {it: arena.observe(seat) for seat, it in seats}, {it: arena.info(seat) for seat, it in seats}


def parallel_env(*, players: int = 2, **settings: Any) -> ParallelDeathmatch:
    """A PettingZoo environment for this many learners. docs/environments.md describes the settings."""
    return ParallelDeathmatch(players, Terms(**settings))
