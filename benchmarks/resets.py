"""What a lockstep server costs: a reset, and a frame with one bare client.

python -m benchmarks.resets
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import psutil

from benchmarks.processor import own_seconds
from dca_nodes.games.api import Hosting, Session
from dca_nodes.games.episodes import Episodes
from dca_nodes.games.openarena import client as openarena, protocol as openarena_protocol
from dca_nodes.games.quake2 import client as quake2, protocol as quake2_protocol
from dca_nodes.games.registry import find_game

RESETS, FRAMES = 15, 3000
GAMES = {
    "quake2": (quake2.Client, quake2_protocol.Move),
    "openarena": (openarena.Client, openarena_protocol.Move),
}


def processor_seconds() -> float:
    """Ours and our servers', running or ended."""
    return own_seconds(*(it.pid for it in psutil.Process().children()))


def cost(count: int, work: Iterator[None]) -> tuple[float, float]:
    """Milliseconds of processor and of the wall clock, for each piece of work after the first."""
    next(work)
    used, began = processor_seconds(), time.perf_counter()
    for _ in range(count):
        next(work)
    return (processor_seconds() - used) / count * 1000, (time.perf_counter() - began) / count * 1000


@contextmanager
def joined(name: str, session: Session):
    with GAMES[name][0](session.address) as client:
        while not client.frame:
            session.step()
            session.admitted()
            client.poll()
        yield client


def resets(name: str, episodes: Episodes, *, keep: bool) -> Iterator[None]:
    played = (game := find_game(name)).read_map(game.arenas[0])
    for seed in range(RESETS + 1):
        if not keep:
            episodes.close()
        with joined(name, episodes.host(played, Hosting(lockstep=True, seed=seed))):
            pass
        yield


def frames(name: str, episodes: Episodes) -> Iterator[None]:
    played = (game := find_game(name)).read_map(game.arenas[0])
    session = episodes.host(played, Hosting(lockstep=True))
    with joined(name, session) as client:
        for frame in range(FRAMES + 1):
            client.move(GAMES[name][1](yaw=frame % 360))
            session.step()
            client.poll(1)
            yield


def main() -> None:
    for name in GAMES:
        with Episodes(find_game(name)) as episodes:
            reset = partial(resets, name, episodes)
            new, kept = cost(RESETS, reset(keep=False)), cost(RESETS, reset(keep=True))
            frame = cost(FRAMES, frames(name, episodes))
        print(f"{name}, in ms of processor (and of the wall clock):")
        print("  start a server and join it: {:.0f} ({:.0f})".format(*new))
        print(
            "  the same with Episodes: {:.0f} ({:.0f}), which is {:.2f} of that".format(
                *kept, kept[0] / new[0]
            )
        )
        print("  a frame: {:.2f} ({:.2f})".format(*frame))


if __name__ == "__main__":
    main()
