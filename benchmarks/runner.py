"""What a Runner adds to a tick: three agents that do nothing, driven as an environment drives them.

python -m benchmarks.runner
"""

import socket
import time
from collections.abc import Callable

import cams

TICKS, ROUNDS = 1000, 20


class Frame(cams.Message):
    pass


class Percept(cams.Message):
    pass


class Action(cams.Message):
    pass


class Command(cams.Message):
    pass


class Body(cams.Agent):
    outputs = (Frame,)
    opens_ticks = True

    def start(self) -> None:
        self.server, self.client = socket.socketpair()
        self.watch(self.client, self.read)

    def read(self) -> None:
        self.client.recv(1)
        self.open_tick(Frame())

    @cams.on(Command)
    def act(self, command: Command) -> None:
        pass


class Perception(cams.Agent):
    @cams.on(Frame)
    def perceive(self, frame: Frame) -> Percept:
        return Percept()


class Effector(cams.Agent):
    @cams.on(Percept, Action)
    def effect(self, message: Percept | Action) -> Command | None:
        return Command() if isinstance(message, Action) else None


def microseconds(tick: Callable[[], None]) -> float:
    """Of processor time, in the best round."""
    rounds = []
    for _ in range(ROUNDS):
        began = time.thread_time()
        for _ in range(TICKS):
            tick()
        rounds.append(time.thread_time() - began)
    return 1e6 * min(rounds) / TICKS


def in_a_runner(*, timed: bool) -> float:
    nodes = {"body": Body, "percept": Perception, "effector": Effector}
    society = cams.Society.of(nodes, ["body -> percept -> effector -> body"])
    with cams.Runner(society, timed=timed) as live:
        tap, server = live.tap({"percept": [Percept]}), live.agent("body").server

        def tick() -> None:
            server.send(b"!")
            while not (seen := tap.receive(1.0)):
                pass
            live.inject("effector", Action(), tick=seen[0].tick)

        return microseconds(tick)


def called_directly() -> float:
    body, perception, effector = Body.create(), Perception.create(), Effector.create()
    server, client = socket.socketpair()

    def tick() -> None:
        server.send(b"!")
        client.recv(1)
        effector.effect(perception.perceive(Frame()))
        body.act(effector.effect(Action()) or Command())

    return microseconds(tick)


if __name__ == "__main__":
    baseline = called_directly()
    print(f"the handlers, called directly: {baseline:5.1f} us a tick")
    for name, timed in (("Runner(timed=False)", False), ("Runner", True)):
        cost = in_a_runner(timed=timed)
        print(f"{name + ':':30} {cost:5.1f} us a tick, {cost / baseline:.1f} times that")
