"""The `bpnn-paper` agent of Youngblood and Holder: from position and heading to action bits."""

from pathlib import Path

import cams
from dca_nodes.learning.bpnn import PaperNetwork
from dca_nodes.learning.bpnn.paper import ON
from dca_nodes.messages import Proposal, Situation
from dca_nodes.nodes.bpnn.bits import ACTIONS, INPUTS, input_bits, perform
from dca_nodes.nodes.bpnn.player import SHIPPED
from dca_nodes.nodes.fatal import fatal_if_unusable
from dca_nodes.skills.randomness import seeded_random


class PaperPlayer(cams.Agent):
    class Config(cams.Config):
        model: str = ""
        """A file that `dca train bpnn-paper` wrote. By default, the shipped one."""
        seed: int = 0

    config: Config

    def start(self) -> None:
        path = Path(self.config.model or SHIPPED / "bpnn-paper.safetensors").expanduser()
        with fatal_if_unusable():
            self._network = network = PaperNetwork.load(path)
        if (len(network.to_hidden), network.to_output.shape[1]) != (INPUTS, len(ACTIONS)):
            raise cams.Fatal(
                f"{path} has other inputs or outputs than this player; use `dca train bpnn-paper`"
            )

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal | None:
        now, me = seen.now, seen.now.me
        if not me.alive:
            return None
        outputs = self._network.outputs(input_bits(me))
        layer, names = "network", [name for name, output in zip(ACTIONS, outputs, strict=True) if output > ON]
        if not names:
            layer, names = "random", [seeded_random(self.config.seed, now.time, *me.position).choice(ACTIONS)]
        action = perform(me, names, now.period)
        return Proposal(layer, action.move, action.look, action.trigger, action.weapon, ", ".join(names))
