"""What an environment shows: observations to its learners, and pictures to people."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from dca_nodes.errors import BadInput
from dca_nodes.games.api import Game, Map
from dca_nodes.messages import Percept
from dca_nodes.messages.solids import Solids
from dca_nodes.spaces.observations import Observations

RENDER_MODES = ["rgb_array"]
RENDER_SIZE = (640, 360)


class Screen:
    def __init__(
        self, game: Game, observations: Observations, render_mode: str | None, render_size: Sequence[int]
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise BadInput(f'there is no render_mode {render_mode!r:.80}; give "rgb_array" or None')
        self._game, self._observations = game, observations
        self._video = Observations("picture", render_size) if render_mode else None
        self._shown: Map | None = None

    def show(self, played: Map) -> None:
        """Call when an episode begins."""
        for each in (self._observations, self._video):
            if each and each.has_images and played is not self._shown:
                each.survey(_solids(self._game, played.data))
        self._shown = played

    def render(self, now: Percept) -> NDArray[np.uint8] | None:
        return np.asarray(self._video.observe(now)) if self._video else None


@lru_cache(maxsize=16)
def _solids(game: Game, data: bytes) -> Solids:
    if (shape := game.solids(data)) is None:
        raise BadInput(f"{game.title} does not give a level's shape, so it has no images; use the vector")
    return shape[0]
