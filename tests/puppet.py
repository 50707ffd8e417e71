"""A player on the real server whose mind is the test: body, percept and effector, and nothing between."""

import contextlib
import typing

import cams
from dca_nodes.angles import pitch_to, yaw_to
from dca_nodes.evaluation import lockstep
from dca_nodes.games.quake2.levels import Box, Level
from dca_nodes.games.quake2.server import Server
from dca_nodes.messages import Action, Happening, Look, Percept


class Puppet:
    def __init__(self, runner):
        self.runner = runner
        self.seat = lockstep.Seat(runner, Percept, *typing.get_args(Happening), waits_for=Percept)
        self.events = []
        self.now = None

    def take(self, batch):
        for seen in batch:
            if isinstance(seen.message, Percept):
                self.now = seen.message
            elif isinstance(seen.message, Happening):
                self.events.append(seen.message)

    def happened(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def sees(self, kind):
        return [thing for thing in self.now.things if thing.kind is kind]

    def facing(self, point):
        return Look(yaw_to(self.now.me.eye, point), pitch_to(self.now.me.eye, point))


class Stage:
    def __init__(self, server, puppets):
        self.server, self.puppets = server, puppets
        self.me = puppets[0]

    def do(self, *actions, frames=1):
        """Give each puppet its action for some frames. The rest stand, and None gives no command at all."""
        actions = [*actions, *[Action()] * (len(self.puppets) - len(actions))]
        for _ in range(frames):
            for puppet, action in zip(self.puppets, actions, strict=True):
                if action:
                    puppet.runner.inject("effector", action, tick=puppet.seat.tick)
            self.take(lockstep.step(self.server, [puppet.seat for puppet in self.puppets]))
        return self.me.now

    def until(self, condition, *actions, frames=200):
        for _ in range(frames):
            if condition():
                return
            self.do(*[action() if callable(action) else action for action in actions])
        raise AssertionError(f"still waiting after {frames} frames: {self.me.now}")

    def take(self, batches):
        for puppet, batch in zip(self.puppets, batches, strict=True):
            puppet.take(batch)


def room(length=1024):
    """A bare room along +x, with the first start at the origin."""
    level = Level("room")
    level.room(Box(-128, -256, 0, length, 256, 256))
    level.start((0, 0, 0))
    return level


@contextlib.contextmanager
def staged(level, players=1, action_age=0.0, **body):
    """The puppets have landed, and are in order from west to east."""
    senses = cams.Society.of(
        {role: f"quake2-{role}" for role in ("body", "percept", "effector")},
        ["body -> percept -> effector -> body"],
    ).configure("body", **body)
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Server(deathmatch=players > 1, players=players, dmflags=512))
        server.load(level.name, level.bsp())
        society = lockstep.for_lockstep(senses, server).configure("body", action_age=action_age)
        stage = Stage(server, [Puppet(stack.enter_context(cams.Runner(society))) for _ in range(players)])
        stage.take(lockstep.join(server, [puppet.seat for puppet in stage.puppets]))
        stage.do(frames=8)
        yield Stage(server, sorted(stage.puppets, key=lambda puppet: puppet.now.me.position))
