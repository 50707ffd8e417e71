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
from dca_nodes.nodes.bpnn.senses import SHAPE, Memory, Senses
from dca_nodes.nodes.bpnn.surroundings import BEARINGS, Floats
from dca_nodes.nodes.fatal import fatal_if_unusable
from dca_nodes.skills.randomness import seeded_random

SHIPPED = Path(__file__).with_name("weights")
MILLING_SECONDS = 1.6
WHIM_SECONDS = 2.0

_BOLD = {("rise", 1), ("rise", -1), ("pitch", 45.0), ("trigger", True)}
_IS_BOLD = np.array([(name, it) in _BOLD for name, options in actions.CHOICES.items() for it in options])


class Habits(cams.Config):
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
    if (shape.channels, shape.own, shape.manners) != (SHAPE.channels, SHAPE.own, SHAPE.manners):
        raise BadInput(f"{path} has other inputs or outputs than this player; use one from `dca train bpnn`")
    return network


def act(
    network: RingNetwork,
    habits: Habits,
    seen: Situation,
    ring: Floats,
    own: Floats,
    pull: Floats | float = 0.0,
) -> Action:
    now = seen.now
    random = np.random.default_rng(seeded_random(habits.seed, now.time, *now.me.position).getrandbits(64))
    chosen = network.choose(
        ring[None], own[None], habits.temperature, random, habits.boldness * _IS_BOLD, pull
    )
    return actions.decode(seen, chosen[0].tolist())


class _Whim(msgspec.Struct):
    yaw: float
    began: float


class _State(msgspec.Struct):
    memory: Memory
    whim: _Whim | None


class NeuralPlayer(cams.Agent):
    class Config(Habits):
        restlessness: Annotated[float, msgspec.Meta(ge=0, le=100)] = 6.0
        """How hard a random heading pulls on the directions' logits, once the player mills about."""

    config: Config

    def start(self) -> None:
        with fatal_if_unusable():
            self._network = load_network(self.config.model)
        self._senses = Senses()
        self._whim: _Whim | None = None

    @cams.on(Situation)
    def decide(self, seen: Situation) -> Proposal:
        if not seen.now.me.alive:
            return Proposal("respawn", move=STAND, trigger=True, why="dead")
        ring, own = self._senses.read(seen)
        self._senses.last_action = action = act(self._network, self.config, seen, ring, own, self._pull(seen))
        why = "drawn one way, after milling about" if self._whim else ""
        return Proposal("network", move=action.move, look=action.look, trigger=action.trigger, why=why)

    def save(self) -> _State:
        return _State(self._senses.memory(), self._whim)

    def restore(self, state: object, version: int) -> None:
        saved = msgspec.convert(state, _State)
        self._senses, self._whim = Senses(saved.memory), saved.whim

    def _pull(self, seen: Situation) -> Floats | float:
        """Where no way looks best, fresh draws go round in circles. Noise that lasts gets out."""
        now = seen.now
        if self._whim and not 0 <= now.time - self._whim.began < WHIM_SECONDS:
            self._whim = None
        if any(now.hazards) or not self.config.restlessness:
            self._whim = None
        elif not self._whim and now.me.on_ground and self._senses.seconds_here(now) > MILLING_SECONDS:
            self._whim = _Whim(seeded_random(self.config.seed, now.time).uniform(-180, 180), now.time)
        if self._whim is None:
            return 0.0
        cosines = np.cos(np.radians(now.me.yaw + BEARINGS - self._whim.yaw))
        return np.asarray(self.config.restlessness * cosines, np.float32)
