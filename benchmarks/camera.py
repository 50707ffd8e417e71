"""The camera's time for a frame, beside a ray for each pixel: `python -m benchmarks.camera [MAP ...]`.

The views are from where a map's players and items start, with two players and two items in each. The rays
are navigation's, in one compiled call, and meet only the level. Times are processor time.
"""

import argparse
import math
import time

import numpy as np

from dca_nodes.angles import FIELD_OF_VIEW, SCREEN_SHAPE, ahead_of, direction
from dca_nodes.games.registry import find_game
from dca_nodes.messages import Kind, Percept, Player, Thing
from dca_nodes.navigation import Geometry
from dca_nodes.vision import Camera, warm_up

MAPS = ("courtyard", "foundry", "crossroads", "aggressor", "oa_dm1", "q3dm6ish", "suspended", "oa_shouse")
MAPS += ("oa_ctf4ish", "oasago2")
SIZE, VIDEO = (160, 120), (640, 360)
REACH = 16384.0


def level(source):
    """A map's solids, and the places where players and items start in it."""
    is_quake2 = source in find_game("quake2").arenas or source.endswith(".bsp")
    game = find_game("quake2" if is_quake2 else "openarena")
    played = game.read_map(source)
    kinds = ("start", "weapon", "health", "armour", "ammo")
    return game.solids(played.data)[0], [it.position for it in played.features if it.kind in kinds]


def viewers(places, count, steepest=15.0):
    random = np.random.default_rng(1)
    for _ in range(count):
        x, y, z = random.choice(places).tolist()
        yield Player((x, y, z + 8.0), random.uniform(-180, 180), random.uniform(-steepest, steepest))


def rays(me, size):
    """Through the centre of each pixel, as (height, width, 3), each going one unit ahead."""
    spread = math.tan(math.radians(FIELD_OF_VIEW / 2))
    across, up = (1 - (2 * np.arange(count) + 1) / count for count in size)
    lefts = across[None, :, None] * spread * direction(me.yaw + 90)
    ups = up[:, None, None] * spread * SCREEN_SHAPE * direction(me.yaw, me.pitch + 90)
    return direction(me.yaw, me.pitch) + lefts + ups


def percept_of(me):
    kinds = enumerate((Kind.PLAYER, Kind.HEALTH, Kind.WEAPON, Kind.PLAYER))
    things = (Thing(n, it, "", ahead_of(me.position, 150 + 100 * n, me.yaw - 30 + 20 * n)) for n, it in kinds)
    return Percept("", 0, 0.0, me, things=tuple(things))


def milliseconds(work, cases):
    started = time.process_time()
    for case in cases:
        work(case)
    return (time.process_time() - started) * 1000 / len(cases)


def row(source):
    solids, places = level(source)
    making = milliseconds(Camera, [solids])
    camera, large, geometry = Camera(solids, SIZE), Camera(solids, VIDEO), Geometry(solids)
    percepts = [percept_of(me) for me in viewers(places, 400)]
    seeing = min(milliseconds(camera.see, percepts) for _ in range(3))
    shading = min(milliseconds(lambda it: camera.see(it).picture, percepts) for _ in range(3))
    video = milliseconds(lambda it: large.see(it).picture, percepts[:100])
    casts = [(it.me.eye, it.me.eye + REACH * rays(it.me, SIZE)) for it in percepts[:40]]
    geometry.cast(*casts[0])
    casting = milliseconds(lambda it: geometry.cast(*it), casts)
    figures = (
        f"{making:.0f} | {seeing:.3f} | {shading:.3f} | {video:.1f} | {casting:.1f} | {casting / seeing:.0f}"
    )
    return f"| {source} | {figures} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", metavar="MAP", default=MAPS)
    sources = parser.parse_args().maps
    warm_up()
    print("Milliseconds, at 160x120 but for the video frame, which is 640x360.\n")
    print("| map | first camera | depth and labels | with picture | video frame | rays | times faster |")
    print("|---" * 7 + "|")
    for source in sources:
        print(row(source), flush=True)


if __name__ == "__main__":
    main()
