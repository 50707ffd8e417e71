"""The ladder as a Gymnasium environment on the real server, for those who bring their own learner."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from dca_nodes.angles import wrap
from dca_nodes.envs.observation import OBSERVATION_SIZE, observe
from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.api import Hosting, Map
from dca_nodes.games.ladder import DEFAULT_SEED
from dca_nodes.games.referee import judge
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.societies import senses_of
from dca_nodes.messages import Action, Look, Move, Percept

TURNS = (0.0, 3.0, -3.0, 12.0, -12.0, 45.0, -45.0)
TILTS = (0.0, 10.0, -10.0)
SIGNS = (0, 1, -1)
STEP_COST = 0.001
HEALTH_WORTH = 0.005

Observation = NDArray[np.float32]


class LadderEnv(gym.Env[Observation, NDArray[np.integer[Any]]]):
    """Find the CD. A step is one game frame, and the game waits for it however long it takes.

    Each `reset` draws one of `levels` from the ladder of `ladder_seed`; its `options` may name a "level".
    docs/gymnasium.md describes the observation, the action and the reward.
    """

    def __init__(
        self,
        levels: str | Iterable[int] = "1-10",
        ladder_seed: int = DEFAULT_SEED,
        limit: float | None = None,
    ) -> None:
        self._game = find_game()
        listed = levels if isinstance(levels, str) else ",".join(map(str, levels))
        self._levels = self._game.parse_levels(listed)
        if limit is not None and not limit > 0:
            raise BadInput(f"limit is {limit}; give a number of game seconds above 0")
        self._ladder_seed, self._limit = ladder_seed, limit
        self.observation_space = spaces.Box(-1.0, 1.0, (OBSERVATION_SIZE,), np.float32)
        # Forward, left, rise, turn, tilt, fire. Choice 0 of each does nothing.
        self.action_space = spaces.MultiDiscrete([3, 3, 3, len(TURNS), len(TILTS), 2])
        self._episode = ExitStack()
        self._map: Map | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        self._level = int((options or {}).get("level", self.np_random.choice(self._levels)))
        played = self._game.ladder_map(self._level, self._ladder_seed).within(self._limit)
        session = self._episode.enter_context(self._game.host(played, Hosting(lockstep=True)))
        self._match = self._episode.enter_context(Match(session))
        self._seat = self._match.seat(senses_of(self._game), awaited=Percept)
        self._match.join()
        self._perceive()
        self._map = played
        return observe(self.percept), self._info()

    def step(self, action: NDArray[np.integer[Any]]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._map is None:
            raise gym.error.ResetNeeded("the level is over or has not begun; call reset()")
        if not self.action_space.contains(np.asarray(action)):
            raise BadInput(f"{action!r} is not an action; take one from {self.action_space}")
        health = self.percept.me.health
        self._seat.act(self._action(*np.asarray(action).tolist()))
        self._match.step()
        self._perceive()
        assert self._seat.now
        outcome = judge(self._seat.now, self._map)
        verdict = outcome.verdict if outcome else None
        if outcome:
            self._map = None
        reward = (verdict == "found") + HEALTH_WORTH * (max(self.percept.me.health, 0) - health) - STEP_COST
        ended = verdict in ("found", "died")
        return observe(self.percept), reward, ended, verdict == "out of time", self._info(verdict == "found")

    def close(self) -> None:
        self._map = None
        self._episode.close()

    def _perceive(self) -> None:
        percepts = [seen.message for seen in self._seat.batch if isinstance(seen.message, Percept)]
        if not percepts:
            raise Failure("the game server sent no frame")
        self.percept = percepts[-1]
        """All that the observation was made from, for wrappers that make their own."""

    def _action(self, forward: int, left: int, rise: int, turn: int, tilt: int, fire: int) -> Action:
        me = self.percept.me
        yaw = wrap(me.yaw + TURNS[turn])
        bearing = math.degrees(math.atan2(SIGNS[left], SIGNS[forward]))
        move = Move(yaw + bearing, float(bool(forward or left)), SIGNS[rise])
        return Action(move, Look(yaw, me.pitch + TILTS[tilt]), bool(fire))

    def _info(self, completed: bool = False) -> dict[str, Any]:
        me = self.percept.me
        return {"level": self._level, "time": self.percept.time, "health": me.health, "is_success": completed}


gym.register("Ladder-v0", entry_point=f"{__name__}:LadderEnv")
