"""Episodes of learners among other players, whichever library asks for them."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral, Real
from os import PathLike, fspath
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from msgspec.structs import replace
from numpy.typing import NDArray

from dca_nodes.envs.learner import Learner, society_for
from dca_nodes.envs.rewards import Reward, frags
from dca_nodes.envs.roster import Players, Roster, listed
from dca_nodes.envs.screen import RENDER_SIZE, Screen
from dca_nodes.errors import BadInput
from dca_nodes.games.api import Ability, Hosting, Mode
from dca_nodes.games.episodes import Episodes
from dca_nodes.games.registry import find_game
from dca_nodes.games.traces import DEFAULT_GAME
from dca_nodes.match.loop import Match
from dca_nodes.messages import Died, Killed
from dca_nodes.spaces.actions import MAX_SKIP, Actions
from dca_nodes.spaces.observations import SIZE, Observation, Observations

Source = str | PathLike[str]


@dataclass(frozen=True)
class Terms:
    """The settings of an environment. docs/environments.md describes each."""

    _: KW_ONLY
    game: str = DEFAULT_GAME
    map: Source | Sequence[Source] | None = None
    mode: str = Mode.DEATHMATCH
    opponents: Players = ()
    mates: Players = ()
    observation: str | Sequence[str] = "vector"
    size: Sequence[int] = SIZE
    actions: str = "keys"
    frame_skip: int = 1
    reward: Reward = frags
    seconds: float = 60.0
    aim: str | None = None
    render_mode: str | None = None
    render_size: Sequence[int] = RENDER_SIZE

    def __post_init__(self) -> None:
        if not (isinstance(self.frame_skip, Integral) and 1 <= self.frame_skip <= MAX_SKIP):
            raise BadInput(f"frame_skip is {self.frame_skip!r}; give a whole number from 1 to {MAX_SKIP}")
        if not (isinstance(self.seconds, Real) and self.seconds > 0):
            raise BadInput(f"seconds is {self.seconds!r}; give a number of game seconds above 0")
        if not all(isinstance(it, str | PathLike) for it in listed(self.map)):
            raise BadInput(f"{self.map!r:.80} is no map; give a name, a file, or a list of those")
        if not callable(self.reward):
            raise BadInput(f"reward is {self.reward!r:.80}; give a function of a percept and its events")
        if str(self.mode).strip().lower() not in list(Mode):
            raise BadInput(f"there is no mode {self.mode!r:.80}; choose one of {', '.join(Mode)}")


class Arena:
    """Every episode has new players, so that nothing but the seed and the actions decides it."""

    def __init__(self, learners: int, terms: Terms) -> None:
        self.terms, self._mode = terms, Mode(str(terms.mode).strip().lower())
        self.game = game = find_game(terms.game)
        game.require(Ability.LOCKSTEP, "choose another game")
        self.observations, self.actions = Observations(terms.observation, terms.size), Actions(terms.actions)
        self._screen = Screen(game, self.observations, terms.render_mode, terms.render_size)
        sources: Sequence[str | None] = [fspath(it) for it in listed(terms.map)] or [None]
        self._maps = [replace(game.map_for(self._mode, it), deathmatch=True) for it in sources]
        own = [society_for(game, self.actions)] * learners
        self._against = partial(Roster, game, self._mode, terms.aim, own, terms.mates)
        self._roster = self._against(terms.opponents)
        self.learners: list[Learner] = []
        self._servers, self._episode = Episodes(game), ExitStack()
        self._match: Match | None = None
        self._infos: list[dict[str, Any]] = []

    @property
    def is_over(self) -> bool:
        return self._match is None or self._match.seconds >= self.terms.seconds

    def begin(self, random: np.random.Generator, options: Mapping[str, Any] | None) -> None:
        """`options` may give other "opponents", which hold from then on."""
        self._leave()
        if options and "opponents" in options:
            self._roster = self._against(options["opponents"])
        played, seed = self._maps[random.integers(len(self._maps))], int(random.integers(2**31))
        self._screen.show(played)
        with ExitStack() as episode:
            hosting = Hosting(True, len(self._roster.places), mode=self._mode, seed=seed)
            match = episode.enter_context(Match(self._servers.host(played, hosting)))
            self.learners = [Learner(self.actions) for _ in range(self._roster.learners)]
            self._roster.seat(match, seed, self.learners)
            self._match, self._episode = match, episode.pop_all()
        self._infos = [{"map": played.name, "kills": 0, "deaths": 0} for _ in self.learners]

    def advance(self, actions: Sequence[object]) -> list[float]:
        """Hold each learner's action for `frame_skip` frames, and return their rewards."""
        if self._match is None or self.is_over:
            raise ResetNeeded("the episode is over or has not begun; call reset()")
        choices, rewards = [self.actions.check(it) for it in actions], [0.0] * len(actions)
        for _ in range(self.terms.frame_skip):
            for learner, chosen in zip(self.learners, choices, strict=True):
                learner.act(chosen)
            self._match.step()
            for index, learner in enumerate(self.learners):
                rewards[index] += self._judge(learner, self._infos[index])
            if self.is_over:
                break
        return rewards

    def observe(self, index: int) -> Observation:
        return self.observations.observe(self.learners[index].now)

    def info(self, index: int) -> dict[str, Any]:
        assert self._match
        me = self.learners[index].now.me
        return self._infos[index] | {"time": self._match.seconds, "health": me.health, "team": me.team}

    def render(self) -> NDArray[np.uint8] | None:
        """Through the first learner's eyes."""
        if not self.learners:
            raise ResetNeeded("there is nothing to show yet; call reset()")
        return self._screen.render(self.learners[0].now)

    def close(self) -> None:
        with self._servers:
            self._leave()

    def _leave(self) -> None:
        self._match = None
        self._episode.close()

    def _judge(self, learner: Learner, info: dict[str, Any]) -> float:
        learner.check()
        for event in learner.events:
            info["kills"] += isinstance(event, Killed)
            info["deaths"] += isinstance(event, Died)
        reward = self.terms.reward(learner.now, learner.events)
        if not (isinstance(reward, Real | np.bool_) and math.isfinite(reward)):
            raise BadInput(f"the reward function gave {reward!r:.80}; return a finite number")
        return float(reward)
