"""The random action generator that Youngblood and Holder ran beside their reflex agent."""

import cams
from dca_nodes.angles import wrap
from dca_nodes.messages import Look, Move, Proposal, Situation
from dca_nodes.skills.randomness import seeded_random

TURN_RATE = 300.0

# Name: the bearing to move along (None stands), the way to turn, and whether to rise or crouch.
ACTIONS = {
    "forward": (0, 0, 0),
    "back": (180, 0, 0),
    "step left": (90, 0, 0),
    "step right": (-90, 0, 0),
    "turn left": (None, 1, 0),
    "turn right": (None, -1, 0),
    "jump": (0, 0, 1),
    "crouch": (0, 0, -1),
    "fire": (None, 0, 0),
}


class RandomActor(cams.Agent):
    class Config(cams.Config):
        seed: int = 0

    config: Config

    @cams.on(Situation, needed=True)
    def decide(self, seen: Situation) -> Proposal | None:
        now, me = seen.now, seen.now.me
        if not me.alive:
            return None
        name = seeded_random(self.config.seed, *me.position, now.time).choice(list(ACTIONS))
        bearing, turn, rise = ACTIONS[name]
        move = Move(wrap(me.yaw + (bearing or 0)), speed=float(bearing is not None), rise=rise)
        look = Look(wrap(me.yaw + turn * TURN_RATE * now.period))
        return Proposal("random", move, look, trigger=name == "fire", why=name)
