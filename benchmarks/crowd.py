"""How many bots play one real-time deathmatch on this machine with no tick late.

The bots run as `cams run` runs them, with a process for each node, and then in a `Runner` with one process
for each bot. The baseline is as many bare clients, which only answer each frame with a move. A relay times
every answer from the moment at which the server sent its frame. An answer is late if that took longer than
the society's budget. Missed ticks are by the societies' own count. Processor time and memory are those of the
bots with their supervisors, and leave out the server and the relay.
"""

import argparse
import gc
import math
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from ctypes import c_int
from typing import TypeVar

import numpy as np
import psutil

import cams
from benchmarks.processor import seconds_of
from benchmarks.relay import Relay, await_answers, pass_on
from dca_nodes.games.quake2.client import Client
from dca_nodes.games.quake2.protocol import Frame, Move
from dca_nodes.games.quake2.server import FORCE_RESPAWN, Server
from dca_nodes.games.registry import find_game
from dca_nodes.match.compiling import compile_once
from dca_nodes.match.players import seeded

WARM_UP = 80
"""Answers from every bot, among them those of the handshake."""
_SPAWN = multiprocessing.get_context("spawn")

T = TypeVar("T")
Missed = Callable[[], int]
"""A bot's count of its missed ticks."""


def play_bare(society: cams.Society, _: c_int) -> None:
    settings = society.nodes["body"].config
    with Client(settings["server"], settings["name"], timeout=120) as client:
        while True:
            for happening in client.poll(0.25):
                if isinstance(happening, Frame):
                    client.move(Move(yaw=3 * happening.number, forward=300))


def play_in_one_process(society: cams.Society, missed: c_int) -> None:
    with cams.Runner(society) as live:
        gc.freeze()  # As a node's process does. Otherwise a full collection stops the bot for 50 ms.
        while True:
            live.step(0.25)
            missed.value = live.counts("body").missed


def spawned(play: Callable[[cams.Society, c_int], None]) -> Callable[[ExitStack, cams.Society], Missed]:
    def start(stack: ExitStack, society: cams.Society) -> Missed:
        missed = _SPAWN.RawValue(c_int)
        process = _SPAWN.Process(target=play, args=(society, missed))
        process.start()
        stack.callback(process.join)
        stack.callback(process.kill)
        return lambda: missed.value

    return start


def launched(stack: ExitStack, society: cams.Society) -> Missed:
    live = stack.enter_context(cams.launch(society))
    return lambda: live.client.ps().ticks.missed


WAYS = {"bare": spawned(play_bare), "processes": launched, "one-process": spawned(play_in_one_process)}


def measure(society: cams.Society, way: str, count: int, where: str, seconds: float) -> None:
    with ExitStack() as stack:
        os.environ["CAMS_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        arena = find_game().read_map(where)
        server = Server(deathmatch=True, lockstep=False, players=count, dmflags=FORCE_RESPAWN)
        stack.enter_context(server).load(arena.name, arena.data)
        others = set(psutil.Process().children(recursive=True))
        relays, tallies = [Relay(stack, server.address) for _ in range(count)], []
        aside = stack.enter_context(ThreadPoolExecutor(1))

        def while_relaying(task: Callable[[], T]) -> T:
            done = aside.submit(task)
            pass_on(relays, math.inf, until=done.done)
            return done.result()

        def start_all() -> None:
            for number, relay in enumerate(relays):
                name = f"bot{number}"
                bot = (
                    seeded(society, number).with_name(name).configure("body", server=relay.address, name=name)
                )
                tallies.append(WAYS[way](stack, bot))

        def take_stock() -> np.ndarray:
            spent = seconds_of(it.pid for it in bots)
            return np.array([sum(it() for it in tallies), spent, time.monotonic()])

        while_relaying(start_all)
        await_answers(relays, WARM_UP)
        bots = [it for it in psutil.Process().children(recursive=True) if it not in others]
        before = while_relaying(take_stock)
        await_answers(relays, 2)
        for relay in relays:
            relay.reactions.clear()
        pass_on(relays, seconds)
        await_answers(relays, 1)  # An answer that is overdue must be counted too.
        times = np.array([it.since_sent for relay in relays for it in relay.reactions])
        missed, busy, elapsed = while_relaying(take_stock) - before
        memory = sum(it.memory_full_info().pss for it in bots)
    median, high, worst = 1000 * np.percentile(times, [50, 99, 100])
    print(
        f"{way:12}{count:5}{len(times):9}{np.sum(times > society.budget):6}{missed:8.0f}"
        f"{median:11.1f}{high:8.1f}{worst:8.1f}{busy / elapsed:7.2f}{memory / 1e6:7.0f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--society", default="full")
    parser.add_argument("--bots", type=int, nargs="+", default=[8, 12])
    parser.add_argument("--ways", choices=list(WAYS), nargs="+", default=list(WAYS))
    parser.add_argument("--map", default="courtyard")
    parser.add_argument("--seconds", type=float, default=60, help="of play for each row")
    options = parser.parse_args()
    compile_once()
    society = cams.load_society(options.society)
    cores = len(os.sched_getaffinity(0))
    print(f"{society.name} on {options.map}, on {cores} cores; late is over {1000 * society.budget:.0f} ms")
    print(f"{'':12} bots  answers  late  missed  median ms  p99 ms  max ms  cores     MB")
    for count in options.bots:
        for way in options.ways:
            measure(society, way, count, options.map, options.seconds)


if __name__ == "__main__":
    main()
