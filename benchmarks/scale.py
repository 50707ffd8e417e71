"""How processor time and peak memory grow when a map, a network, a society or a demo is ten times the size.

A job that must touch all of its input should show about 10. Memory is what Python and numpy allocate.
"""

import gc
import itertools
import struct
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import cams
from cams._society.checks import check
from cams._society.wiring import wire
from dca_nodes.evaluation.demos import import_demo
from dca_nodes.games.quake2.levels import Box, Level
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.maps.mechanisms import site_of
from dca_nodes.learning.falcon import TDFalcon, Vocabulary, from_bytes, to_bytes
from dca_nodes.navigation.derivation import survey
from dca_nodes.navigation.router import Router

Jobs = Iterator[tuple[str, Callable[[], object]]]

SAMPLE_DEMO = Path(__file__).parents[1] / "tests/samples/demo-v1.dm2"
SHORTEST_TIMING = 0.1
ROUNDS = 3


def rooms(rows: int) -> Level:
    """Rows of eight rooms. Each has a pillar, and a door to the room before it."""
    level = Level("rooms")
    for y in range(-3200, -3200 + 640 * rows, 640):
        for x in range(-2560, 2560, 640):
            level.room(Box(x, y, 0, x + 512, y + 512, 320))
            level.block(Box(x + 192, y + 192, 0, x + 320, y + 320, 320))
            if x > -2560:
                level.room(Box(x - 128, y + 192, 0, x, y + 320, 128))
                level.door(Box(x - 72, y + 192, 0, x - 56, y + 320, 128))
        level.room(Box(-2368, y + 512, 0, -2240, y + 640, 128))
    level.start((-2500, -3140, 0))
    return level


def map_jobs(times: int, folder: Path) -> Jobs:
    data = rooms(times).bsp()
    bsp = read_bsp(data)
    router = Router(survey(bsp.solids(), site_of(bsp)))
    starts = itertools.cycle(range(0, len(router.spots), 97))  # the processor would learn a single search
    yield "map of 8 rooms: build", lambda: rooms(times).bsp()
    yield "  read and index", lambda: read_bsp(data).geometry()
    yield "  survey", lambda: survey(bsp.solids(), site_of(bsp))
    yield "  search everywhere", lambda: router.reach(next(starts))


def network_jobs(times: int, folder: Path) -> Jobs:
    network = TDFalcon(Vocabulary([f"input {n}" for n in range(8)], ["a", "b", "c", "d"]))
    chance = np.random.default_rng(0)
    states, actions = chance.random((300 * times, 8)), np.eye(4)[chance.integers(4, size=300 * times)]
    network.extend(np.hstack([states, 1 - states, actions, states[:, :1], 1 - states[:, :1]]))
    text = "\n".join(map(str, network.rules()))
    yield "FALCON of 300 nodes: choose", lambda: network.values(states[0])
    yield "  save and load", lambda: from_bytes(to_bytes(network))
    yield "  print as rules", network.rules
    yield "  read rules", lambda: TDFalcon(network.vocabulary).insert(text)


def society_jobs(times: int, folder: Path) -> Jobs:
    voters = [f"voter{number}" for number in range(10 * times - 2)]
    agents = {"source": "Source", "teller": "Teller"} | dict.fromkeys(voters, "Voter")
    tables = [f'[nodes.{name}]\nagent = "benchmarks.footprint:{agent}"' for name, agent in agents.items()]
    file = folder / f"society{times}.toml"
    file.write_text("\n".join([f'links = ["source -> {", ".join(voters)} -> teller"]', *tables]))
    society = cams.load_society(file)
    interfaces = check(society)
    yield "society of 10 nodes: load", lambda: cams.load_society(file)
    yield "  wire", lambda: wire(society, interfaces)


def demo_jobs(times: int, folder: Path) -> Jobs:
    """The sample's level, and then a player who circles before twenty entities that move."""
    blocks = [SAMPLE_DEMO.read_bytes()[:-4]]
    for number in range(1000, 1000 + 300 * times):
        player = struct.pack(
            "<BH6hi", 17, 2 | 256, number % 99, number % 77, 192, 0, 99 * (number % 300), 0, 0
        )
        entities = b"".join(struct.pack("<BBh", 1, entity, number % 999) for entity in range(2, 22))
        frame = struct.pack("<BiiBB", 20, number, -1, 0, 0) + player + b"\x12" + entities + b"\0\0"
        blocks.append(struct.pack("<i", len(frame)) + frame)
    file = folder / f"demo{times}.dm2"
    file.write_bytes(b"".join(blocks))
    yield "demo of 300 frames: import", lambda: list(import_demo(file))


def seconds(job: Callable[[], object]) -> float:
    gc.collect()
    gc.freeze()  # or the job would pay for sweeping all that the imports made
    began, runs = time.process_time(), 0
    while (spent := time.process_time() - began) < SHORTEST_TIMING:
        job()
        runs += 1
    return spent / runs


def peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    print(f"{'':30}{'usual ms':>10}{'time x':>8}{'usual kB':>10}{'memory x':>10}")
    with tempfile.TemporaryDirectory() as folder:
        for jobs in (map_jobs, network_jobs, society_jobs, demo_jobs):
            for (title, usual), (_, large) in zip(jobs(1, Path(folder)), jobs(10, Path(folder)), strict=True):
                short, long = np.min([(seconds(usual), seconds(large)) for _ in range(ROUNDS)], axis=0)
                low, high = peak_bytes(usual), peak_bytes(large)
                print(
                    f"{title:30}{1000 * short:10.3f}{long / short:8.1f}{low / 1000:10.0f}{high / low:10.1f}"
                )


if __name__ == "__main__":
    main()
