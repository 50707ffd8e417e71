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
from dca_nodes.nodes.bpnn.surroundings import Floats
from dca_nodes.nodes.dice import dice

SHIPPED = Path(__file__).with_name("weights")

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


def act(network: RingNetwork, habits: Habits, seen: Situation, ring: Floats, own: Floats) -> Action:
    now = seen.now
    random = np.random.default_rng(dice(habits.seed, now.time, *now.me.position).getrandbits(64))
    chosen = network.choose(ring[None], own[None], habits.temperature, random, habits.boldness * _IS_BOLD)
    return actions.decode(seen, chosen[0].tolist())


class NeuralPlayer(cams.Agent):
    class Config(Habits):
        pass

    config: Config

    def start(self) -> None:
        try:
            self._network = load_network(self.config.model)
        except BadInput as error:
            raise cams.Fatal(str(error)) from None
        self._senses = Senses()

    @cams.on(Situation)
    def decide(self, seen: Situation) -> Proposal:
        if not seen.now.me.alive:
            return Proposal("respawn", move=STAND, trigger=True, why="dead")
        action = act(self._network, self.config, seen, *self._senses.read(seen))
        self._senses.last_action = action
        return Proposal("network", move=action.move, look=action.look, trigger=action.trigger)

    def save(self) -> Memory:
        return self._senses.memory()

    def restore(self, state: object, version: int) -> None:
        self._senses = Senses(msgspec.convert(state, Memory))
