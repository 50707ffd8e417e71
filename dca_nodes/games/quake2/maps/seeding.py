"""Making a seed count on a server whose generator always starts alike.

The server can read a map's entities from a file beside it, which changes neither the map nor its checksum.
"""

import random

from dca_nodes.games.bsp.entities import BspEntity, parse_entities
from dca_nodes.games.bsp.lumps import explaining_faults, read_lumps
from dca_nodes.games.quake2.maps.layout import HEADER, LUMPS

_TIMERS = 3
_STARTS_ON = "1"


def seeded_entities(name: str, bsp: bytes, seed: int) -> bytes:
    """The map's entities, with its spawn points in the seed's order, and timers that set nothing off.

    A timer draws a number whenever it runs out, and so shifts all later draws by the seed's own pattern.
    """
    with explaining_faults(name):
        lump = read_lumps(bsp, {"entities": LUMPS["entity_bytes"]}, HEADER)["entities"]
        entities = list(parse_entities(lump.tobytes()))
    chance = random.Random(f"spawns {seed}")
    spots = [it for it in entities if it.classname == "info_player_deathmatch"]
    spots.sort(key=lambda _: chance.random())  # Unlike `shuffle`, this is the same in every Python.
    entities = [spots.pop() if it.classname == "info_player_deathmatch" else it for it in entities]
    for _ in range(_TIMERS):
        wait = 0.2 + chance.random()
        timing = {"wait": f"{wait:.4f}", "random": f"{wait * chance.random() * 0.9:.4f}", "pausetime": "-1"}
        entities.append(BspEntity(classname="func_timer", spawnflags=_STARTS_ON, **timing))
    fields = ("".join(f'"{key}" "{value}"\n' for key, value in it.items()) for it in entities)
    return "".join(f"{{\n{it}}}\n" for it in fields).encode("latin-1")
