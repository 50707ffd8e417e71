"""The ladder as a Gymnasium environment on the real server, for those who bring their own learner."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

import cams
from dca_nodes.angles import wrap
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation import lockstep
from dca_nodes.games.quake2.campaign import Course, judge, ladder_course
from dca_nodes.games.quake2.levels import DEFAULT_SEED, parse_levels
from dca_nodes.games.quake2.server import Server
from dca_nodes.messages import Action, Look, Move, Percept
from dca_nodes.observation import OBSERVATION_SIZE, observe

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
        self._levels = parse_levels(levels if isinstance(levels, str) else ",".join(map(str, levels)))
        if limit is not None and not limit > 0:
            raise BadInput(f"limit is {limit}; give a number of game seconds above 0")
        self._ladder_seed, self._limit = ladder_seed, limit
        self.observation_space = spaces.Box(-1.0, 1.0, (OBSERVATION_SIZE,), np.float32)
        # Forward, left, rise, turn, tilt, fire. Choice 0 of each does nothing.
        self.action_space = spaces.MultiDiscrete([3, 3, 3, len(TURNS), len(TILTS), 2])
        self._episode = ExitStack()
        self._course: Course | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        self._level = int((options or {}).get("level", self.np_random.choice(self._levels)))
        course = ladder_course(self._level, self._ladder_seed, self._limit)
        self._server = self._episode.enter_context(Server(lockstep=True))
        self._server.load(course.name, course.bsp)
        senses = cams.Society.of(
            {role: f"quake2-{role}" for role in ("body", "percept", "effector")},
            ["body -> percept -> effector -> body"],
        )
        self._runner = self._episode.enter_context(cams.Runner(lockstep.for_lockstep(senses, self._server)))
        self._seat = lockstep.Seat(self._runner, Percept, waits_for=Percept)
        self._take(*lockstep.join(self._server, [self._seat]))
        self._course = course
        return observe(self.percept), self._info()

    def step(self, action: NDArray[np.integer[Any]]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._course is None:
            raise gym.error.ResetNeeded("the level is over or has not begun; call reset()")
        if not self.action_space.contains(np.asarray(action)):
            raise BadInput(f"{action!r} is not an action; take one from {self.action_space}")
        health = self.percept.me.health
        self._runner.inject("effector", self._action(*np.asarray(action).tolist()), tick=self._seat.tick)
        self._take(*lockstep.step(self._server, [self._seat]))
        assert self._seat.view
        outcome = judge(self._seat.view, self._course)
        verdict = outcome.verdict if outcome else None
        if outcome:
            self._course = None
        reward = (verdict == "found") + HEALTH_WORTH * (max(self.percept.me.health, 0) - health) - STEP_COST
        ended = verdict in ("found", "died")
        return observe(self.percept), reward, ended, verdict == "out of time", self._info(verdict == "found")

    def close(self) -> None:
        self._course = None
        self._episode.close()

    def _take(self, batch: list[cams.Seen]) -> None:
        percepts = [seen.message for seen in batch if isinstance(seen.message, Percept)]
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
