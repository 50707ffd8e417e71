"""OpenArena in lockstep: its speed, and whether the built-in bots fight as they do in real time.

python -m benchmarks.openarena_server [--minutes 6] [--servers 6]
"""

import argparse
import math
import time
from contextlib import ExitStack

from dca_nodes.games.openarena.client import Client
from dca_nodes.games.openarena.protocol import Move
from dca_nodes.games.openarena.server import Server

MAP, BOTS, SKILL = "aggressor", 8, 5
RATE, STEPS = 20, 3000


def steps_a_second(players: int) -> float:
    with Server() as server, ExitStack() as stack:
        server.load(MAP)
        clients = [stack.enter_context(Client(server.address, f"p{it}")) for it in range(players)]
        while not all(client.frame for client in clients):
            server.step()
            for client in clients:
                client.poll()
        began = time.perf_counter()
        for step in range(STEPS):
            for client in clients:
                client.move(Move(yaw=step % 360, attack=True))
            server.step()
            for client in clients:
                client.poll()
        return STEPS / (time.perf_counter() - began)


def kills_a_minute(lockstep: bool, servers: int, minutes: float) -> tuple[float, float]:
    """With the half-width of its 95% interval."""
    with ExitStack() as stack:
        running = [
            stack.enter_context(Server(lockstep=lockstep, players=BOTS, seed=it)) for it in range(servers)
        ]
        for server in running:
            server.load(MAP)
        for server in running:
            for _ in range(BOTS):
                server.add_bot(SKILL)
        if lockstep:
            for _ in range(round(60 * RATE * minutes)):
                for server in running:
                    server.step()
        else:
            time.sleep(60 * minutes)
        kills = sum(player.kills for server in running for player in server.log.players.values())
    return kills / servers / minutes, 1.96 * math.sqrt(kills) / servers / minutes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=6, help="of real time")
    parser.add_argument("--servers", type=int, default=6)
    options = parser.parse_args()
    empty, two = steps_a_second(0), steps_a_second(2)
    print(f"steps a second: {empty:.0f} with nobody, {two:.0f} with two players ({two / empty:.2f} of that)")
    real = kills_a_minute(False, options.servers, options.minutes)
    held = kills_a_minute(True, options.servers, options.minutes)
    print(f"kills a minute among {BOTS} bots of skill {SKILL}:")
    print("  real time {:.1f} ± {:.1f}, lockstep {:.1f} ± {:.1f}".format(*real, *held), end="")
    print(f" ({held[0] / real[0]:.2f} of that)")


if __name__ == "__main__":
    main()
