"""Survey OpenArena's maps: `python -m benchmarks.openarena_maps [MAP ...]`. With no names, all that ship.

A place is connected if a node is near enough to touch it, and there is a way from that node to the map's
main ground and back. For a spawn, the way there is enough. A map with flags is surveyed for capture the flag.
"""

import argparse
import time
from collections import Counter

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from dca_nodes.games.openarena.maps import features_of, load_map, read_bsp, rules, shipped_maps
from dca_nodes.games.openarena.maps.mechanisms import site_of
from dca_nodes.games.openarena.physique import PHYSIQUE
from dca_nodes.navigation.derivation import survey, warm_up_survey
from dca_nodes.navigation.router import Router

GROUPS = {"start": "spawns", "weapon": "weapons", "flag": "flags"}
GROUPS |= dict.fromkeys(("health", "armour", "ammo", "powerup"), "items")
COLUMNS = ("spawns", "weapons", "items", "flags")


def usual_game(bsp):
    return rules.CAPTURE_THE_FLAG if bsp.has_flags else rules.FREE_FOR_ALL


def connections(bsp, graph):
    """Each spawn, item and flag of a map as it is spawned, with its node if it is connected, or else None."""
    router, count = Router(graph), graph.node_count
    shut = [n for n, it in enumerate(graph.gates) if not (it.automatic or any(s.nodes for s in it.switches))]
    usable = ~np.isin(router.gate_of, shut)
    links = csr_array(
        (np.ones(usable.sum()), (router.sources[usable], router.targets[usable])), (count, count)
    )
    parts = connected_components(links, connection="strong")[1]
    is_main = parts == np.bincount(parts, router.spots == 0).argmax()
    leads_there = np.zeros(count, bool)
    leads_there[breadth_first_order(links.T.tocsr(), is_main.argmax(), return_predecessors=False)] = True
    for feature in features_of(bsp):
        if feature.kind in GROUPS:
            offsets = router.positions - feature.position
            is_start = feature.kind == "start"  # A player may appear well above the floor.
            is_level = (offsets[:, 2] < 40) & (offsets[:, 2] > (-1024 if is_start else -40))
            is_near = is_level & (abs(offsets[:, :2]).max(axis=1) < 44)
            nodes = np.flatnonzero(is_near & (leads_there if is_start else is_main))
            nearest = min(nodes.tolist(), key=lambda node: np.linalg.norm(offsets[node]), default=None)
            yield feature, nearest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", metavar="MAP")
    parser.add_argument("--list", action="store_true", help="name what is not connected")
    parser.add_argument("--deathmatch", action="store_true", help="survey maps with flags for that too")
    options = parser.parse_args()
    warm_up_survey()
    print("| map | nodes | seconds |", " | ".join(COLUMNS), "|\n" + "|---" * 7 + "|")
    found, wanted, times = Counter(), Counter(), []
    for name in options.maps or shipped_maps():
        bsp = read_bsp(load_map(name).bsp)
        bsp, started = (
            bsp.spawned(game := rules.FREE_FOR_ALL if options.deathmatch else usual_game(bsp)),
            time.process_time(),
        )
        graph = survey(bsp.solids(), site_of(bsp, game), PHYSIQUE)
        times.append(time.process_time() - started)
        places = list(connections(bsp, graph))
        here = Counter(GROUPS[it.kind] for it, _ in places)
        connected = Counter(GROUPS[it.kind] for it, node in places if node is not None)
        found, wanted = found + connected, wanted + here
        shares = " | ".join(f"{connected[it]}/{here[it]}" if here[it] else "" for it in COLUMNS)
        print(f"| {name} | {graph.node_count:,} | {times[-1]:.1f} | {shares} |", flush=True)
        if options.list:
            print(*(f"{it.id} {it.position}" for it, node in places if node is None), sep=", ")
    shares = " | ".join(f"{found[it]}/{wanted[it]}" for it in COLUMNS)
    print(f"| all | | median {np.median(times):.1f}, most {max(times):.1f} | {shares} |")


if __name__ == "__main__":
    main()
