"""The ladder as a Gymnasium environment on the real server, for those who bring their own learner."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any

import gymnasium as gym
from gymnasium.utils import EzPickle

from dca_nodes.envs.learner import Learner, society_for
from dca_nodes.envs.screen import RENDER_MODES, RENDER_SIZE, Screen
from dca_nodes.errors import BadInput
from dca_nodes.games.api import Hosting, Map
from dca_nodes.games.episodes import Episodes
from dca_nodes.games.ladder import DEFAULT_SEED
from dca_nodes.games.referee import judge
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.societies import without_past
from dca_nodes.messages import Percept
from dca_nodes.spaces.actions import Actions
from dca_nodes.spaces.observations import SIZE, Observation, Observations

STEP_COST = 0.001
HEALTH_WORTH = 0.005


class LadderEnv(gym.Env[Observation, Any], EzPickle):
    """Find the CD. A step is one game frame, and the game waits for it however long it takes.

    Each `reset` draws one of `levels` from the ladder of `ladder_seed`; its `options` may name a "level".
    docs/environments.md describes the observation, the action and the reward.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        levels: str | Iterable[int] = "1-10",
        ladder_seed: int = DEFAULT_SEED,
        limit: float | None = None,
        *,
        observation: str | Sequence[str] = "ladder",
        size: Sequence[int] = SIZE,
        actions: str = "ladder",
        render_mode: str | None = None,
        render_size: Sequence[int] = RENDER_SIZE,
    ) -> None:
        self._game = find_game()
        listed = levels if isinstance(levels, str) else ",".join(map(str, levels))
        EzPickle.__init__(
            self,
            listed,
            ladder_seed,
            limit,
            observation=observation,
            size=size,
            actions=actions,
            render_mode=render_mode,
            render_size=render_size,
        )
        self._levels = self._game.parse_levels(listed)
        if limit is not None and not limit > 0:
            raise BadInput(f"limit is {limit}; give a number of game seconds above 0")
        self._build = cache(lambda level: self._game.ladder_map(level, ladder_seed).within(limit))
        self._observations, self._actions = Observations(observation, size), Actions(actions)
        self._screen = Screen(self._game, self._observations, render_mode, render_size)
        self._society = without_past(society_for(self._game, self._actions))
        self.observation_space, self.action_space = self._observations.space, self._actions.space
        self.render_mode = render_mode
        self._servers, self._episode = Episodes(self._game), ExitStack()
        self._map: Map | None = None

    @property
    def percept(self) -> Percept:
        """All that the observation was made from, for wrappers that make their own."""
        return self._learner.now

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._leave()
        self._level = int((options or {}).get("level", self.np_random.choice(self._levels)))
        played = self._build(self._level)
        self._screen.show(played)
        session = self._servers.host(played, Hosting(lockstep=True))
        self._match = self._episode.enter_context(Match(session))
        self._learner = Learner(self._actions)
        self._learner.sit(self._match, self._society)
        self._match.join()
        self._learner.check()
        self._map = played
        return self._observations.observe(self.percept), self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._map is None:
            raise gym.error.ResetNeeded("the level is over or has not begun; call reset()")
        learner, health = self._learner, self.percept.me.health
        learner.act(self._actions.check(action))
        self._match.step()
        learner.check()
        assert learner.seat.now
        outcome = judge(learner.seat.now, self._map)
        verdict = outcome.verdict if outcome else None
        if outcome:
            self._map = None
        reward = (verdict == "found") + HEALTH_WORTH * (max(learner.now.me.health, 0) - health) - STEP_COST
        observation, info = self._observations.observe(learner.now), self._info(verdict == "found")
        return observation, reward, verdict in ("found", "died"), verdict == "out of time", info

    def render(self) -> Any:
        return self._screen.render(self.percept)

    def close(self) -> None:
        with self._servers:
            self._leave()

    def _leave(self) -> None:
        self._map = None
        self._episode.close()

    def _info(self, completed: bool = False) -> dict[str, Any]:
        me = self.percept.me
        return {"level": self._level, "time": self.percept.time, "health": me.health, "is_success": completed}
