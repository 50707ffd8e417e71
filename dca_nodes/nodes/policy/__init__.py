"""The `policy` agent: a policy that was trained in an environment, as a decider in any society."""

from typing import Annotated, ClassVar

import msgspec
import numpy as np

import cams
from dca_nodes.errors import BadInput
from dca_nodes.messages import Intent, Percept, Proposal, Situation, Terrain
from dca_nodes.nodes.fatal import fatal_if_unusable
from dca_nodes.nodes.policy.models import Model, load_model
from dca_nodes.spaces.actions import MAX_SKIP, Actions
from dca_nodes.spaces.observations import SIZE, Observations

USUAL_SURVEY_SECONDS = 3.0


class Policy(cams.Agent):
    class Config(cams.Config):
        model: str = ""
        """An ONNX file, or a Python file that holds `function`."""
        function: str = ""
        """The name of a function in that file. With no file, MODULE:NAME."""
        observation: str | tuple[str, ...] = "vector"
        """This and the next three must be as in the environment."""
        size: tuple[int, int] = SIZE
        actions: str = "keys"
        frame_skip: Annotated[int, msgspec.Meta(ge=1, le=MAX_SKIP)] = 1
        temperature: Annotated[float, msgspec.Meta(ge=0, le=10)] = 1.0
        """For a model that gives logits: 0 takes the likeliest choices, and 1 draws them as in training."""

        def __post_init__(self) -> None:
            Observations(self.observation, self.size), Actions(self.actions)

    config: Config
    patience = 30.0
    _prepared: ClassVar[dict[Config, Model]] = {}
    """A restart goes on with the model that was playing, whatever has become of its file."""

    @classmethod
    def prepare(cls, config: Config) -> None:
        observations = Observations(config.observation, config.size)
        observations.blank()
        with fatal_if_unusable():
            model = load_model(config.model, config.function, observations, Actions(config.actions))
        cls._prepared[config] = model

    def start(self) -> None:
        if self.config not in self._prepared:
            self.prepare(self.config)
        self._model = self._prepared.pop(self.config)  # No other node may share a function's state.
        self._observations = Observations(self.config.observation, self.config.size)
        self._actions = Actions(self.config.actions)
        self._noise = np.random.default_rng(self.random.getrandbits(64))
        self._level: str | None = None
        self._choices: list[int] = []
        self._frames_left, self._has_warned = 0, False
        self.status = self.config.model or self.config.function

    @cams.on(Terrain)
    def survey(self, terrain: Terrain) -> None:
        if terrain.solids:
            self._level = terrain.level
            self._observations.survey(terrain.solids)
        elif self._observations.has_images:
            raise cams.Fatal(f"this game gives no level's shape, so {self.name} can have no images")

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal | Intent | None:
        now = seen.now
        if self._observations.has_images and self._level != now.level:
            self._await_terrain(now)
            return None
        if not self._frames_left:
            self._choices, self._frames_left = self._choose(now), self.config.frame_skip
        self._frames_left -= 1
        return self._actions.carry_out(self._choices, now)

    def _await_terrain(self, now: Percept) -> None:
        if self._level is not None or now.time < USUAL_SURVEY_SECONDS:
            return
        link = f"body -> surveyor -> {self.name}"
        if now.time > self.patience:
            raise cams.Fatal(f"{self.name} needs terrain for its images; link {link}")
        if not self._has_warned:
            self._has_warned = True
            self.log.warning("it does nothing until it has terrain for its images, which takes %s", link)

    def _choose(self, now: Percept) -> list[int]:
        output, counts = np.asarray(self._model(self._observations.observe(now))), self._actions.counts
        with fatal_if_unusable(f"{self.status} cannot play: "):
            if output.dtype.kind != "f" or output.size != sum(counts):
                return self._actions.check(output)
            if np.isnan(output).any():
                raise BadInput("its logits are not numbers; use a checkpoint from before training diverged")
        # The greatest of logits with Gumbel noise is a draw from their softmax.
        noisy = output.ravel() + self.config.temperature * self._noise.gumbel(size=output.size)
        return [int(part.argmax()) for part in np.split(noisy, np.cumsum(counts[:-1], dtype=int))]
