"""The `bpnn` agent: senses, the ring network, and an action drawn from its outputs."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

import cams
from dca_nodes.errors import BadInput
from dca_nodes.learning.bpnn import RingNetwork
from dca_nodes.messages import STAND, Action, Proposal, Situation
from dca_nodes.nodes.bpnn import actions
from dca_nodes.nodes.bpnn.senses import SHAPE, Senses, SensesState
from dca_nodes.nodes.bpnn.surroundings import BEARINGS, Floats
from dca_nodes.nodes.fatal import fatal_if_unusable
from dca_nodes.skills.randomness import seeded_random

SHIPPED = Path(__file__).with_name("weights")
STALLED_SECONDS = 1.6
HEADING_SECONDS = 2.0

_FAVOURED = {("rise", 1), ("rise", -1), ("pitch", 45.0), ("trigger", True)}
_IS_FAVOURED = np.array(
    [(name, it) in _FAVOURED for name, options in actions.CHOICES.items() for it in options]
)


class PolicyConfig(cams.Config):
    model: str = ""
    """A file that `dca train bpnn` wrote. By default, the shipped one."""
    seed: int = 0
    temperature: Annotated[float, msgspec.Meta(ge=0, le=10)] = 0.5
    """0 always takes the likeliest action, and 1 draws actions as often as the teacher took them."""
    boldness: Annotated[float, msgspec.Meta(ge=0, le=10)] = 1.0
    """Added to the logits of jumping, crouching, climbing and firing, which cost less to try than to omit."""


def load_network(model: str) -> RingNetwork:
    path = Path(model).expanduser() if model else SHIPPED / "bpnn.safetensors"
    network = RingNetwork.load(path)
    shape = network.shape
    if (shape.channels, shape.own, shape.options) != (SHAPE.channels, SHAPE.own, SHAPE.options):
        raise BadInput(f"{path} has other inputs or outputs than this player; use one from `dca train bpnn`")
    return network


def act(
    network: RingNetwork,
    policy: PolicyConfig,
    seen: Situation,
    ring: Floats,
    own: Floats,
    direction_bias: Floats | float = 0.0,
) -> Action:
    now = seen.now
    random = np.random.default_rng(seeded_random(policy.seed, now.time, *now.me.position).getrandbits(64))
    option_bias = policy.boldness * _IS_FAVOURED
    chosen = network.choose(ring[None], own[None], policy.temperature, random, option_bias, direction_bias)
    return actions.decode(seen, chosen[0].tolist())


class _RandomHeading(msgspec.Struct):
    yaw: float
    began: float


class _State(msgspec.Struct):
    memory: SensesState
    heading: _RandomHeading | None = msgspec.field(name="whim")


class NeuralPlayer(cams.Agent):
    class Config(PolicyConfig):
        restlessness: Annotated[float, msgspec.Meta(ge=0, le=100)] = 6.0
        """How hard a random heading pulls on the directions' logits, once the player mills about."""

    config: Config

    def start(self) -> None:
        with fatal_if_unusable():
            self._network = load_network(self.config.model)
        self._senses = Senses()
        self._heading: _RandomHeading | None = None

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal:
        if not seen.now.me.alive:
            return Proposal("respawn", move=STAND, trigger=True, why="dead")
        ring, own = self._senses.read(seen)
        action = act(self._network, self.config, seen, ring, own, self._direction_bias(seen))
        self._senses.last_action = action
        why = "drawn one way, after milling about" if self._heading else ""
        return Proposal("network", move=action.move, look=action.look, trigger=action.trigger, why=why)

    def save(self) -> _State:
        return _State(self._senses.memory(), self._heading)

    def restore(self, state: object, version: int) -> None:
        saved = msgspec.convert(state, _State)
        self._senses, self._heading = Senses(saved.memory), saved.heading

    def _direction_bias(self, seen: Situation) -> Floats | float:
        """Where no way looks best, fresh draws go round in circles. Noise that lasts gets out."""
        now = seen.now
        if self._heading and not 0 <= now.time - self._heading.began < HEADING_SECONDS:
            self._heading = None
        if any(now.hazards) or not self.config.restlessness:
            self._heading = None
        elif not self._heading and now.me.on_ground and self._senses.seconds_here(now) > STALLED_SECONDS:
            yaw = seeded_random(self.config.seed, now.time).uniform(-180, 180)
            self._heading = _RandomHeading(yaw, now.time)
        if self._heading is None:
            return 0.0
        cosines = np.cos(np.radians(now.me.yaw + BEARINGS - self._heading.yaw))
        return np.asarray(self.config.restlessness * cosines, np.float32)
