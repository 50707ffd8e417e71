"""How fast a society steps the real server, beside a bare client that only sends a move for each frame."""

import os
import signal
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack

import cams
from dca_nodes.games.quake2.client import Client
from dca_nodes.games.quake2.game import Quake2Session
from dca_nodes.games.quake2.protocol import Frame, Move
from dca_nodes.games.quake2.server import Server
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match

ROUNDS, FRAMES = 7, 300
MAP = find_game().ladder_map(21, 1)  # Rooms, a button and a door, and nothing that ends the walk.


def bare_client(stack: ExitStack, server: Server) -> Callable[[], object]:
    client = stack.enter_context(Client(server.address))
    server.join(client)

    def step() -> None:
        client.move(Move(yaw=server.frames * 5 % 360, forward=300))
        server.step()
        while not any(isinstance(happening, Frame) for happening in client.poll(1)):
            pass

    return step


def society(processes: bool) -> Callable[[ExitStack, Server], Callable[[], object]]:
    def start(stack: ExitStack, server: Server) -> Callable[[], object]:
        match = stack.enter_context(Match(Quake2Session(server)))
        match.seat(cams.load_society("reflex"), processes=processes)
        match.join()
        return match.step

    return start


def main() -> None:
    players = {
        "bare client": bare_client,
        "reflex, six processes": society(processes=True),
        "reflex, one process": society(processes=False),
    }
    rates: dict[str, list[float]] = {name: [] for name in players}
    with ExitStack() as stack:
        os.environ["CAMS_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        steps = {}
        for name, start in players.items():
            server = stack.enter_context(Server(lockstep=True))
            server.load(MAP.name, MAP.data)
            steps[name] = start(stack, server), server.pid
            # A held server wakes a thousand times a second, which would be charged to the others' rounds.
            os.kill(server.pid, signal.SIGSTOP)
        for _ in range(ROUNDS):
            for name, (step, pid) in steps.items():
                os.kill(pid, signal.SIGCONT)
                began = time.perf_counter()
                for _ in range(FRAMES):
                    step()
                rates[name].append(FRAMES / (time.perf_counter() - began))
                os.kill(pid, signal.SIGSTOP)
    print(f"Lockstep on the real server: median of {ROUNDS} interleaved rounds of {FRAMES} frames")
    for name, measured in rates.items():
        ratio = statistics.median(a / b for a, b in zip(measured, rates["bare client"], strict=True))
        print(f"  {name:<24}{statistics.median(measured):6.0f} frames/s {ratio:6.2f} x bare")


if __name__ == "__main__":
    main()
