"""Tours OpenArena's maps on the real server: `python -m benchmarks.openarena_routes [MAP ...]`.

One player goes from each place to the next, drawn from the items and flags that are connected. A trip counts
if it ends alive, near enough to take the thing, within 30 seconds. The baseline is the time that the graph
expects.
"""

import argparse
import math
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

import cams
from benchmarks.openarena_maps import connections, usual_game
from benchmarks.routes import Percepts, Walker
from dca_nodes.games.api import Hosting, Mode
from dca_nodes.games.maps import Map
from dca_nodes.games.openarena.game import OpenArena
from dca_nodes.games.openarena.maps import read_bsp
from dca_nodes.games.openarena.surveyor import terrain_of
from dca_nodes.match.loop import Match
from dca_nodes.messages import STAND, Action, Look, Percept
from dca_nodes.navigation import Navigator, Point

LIMIT_SECONDS = 30.0
NEAR = 36.0


class Tourist(Walker):
    """Presses fire when dead, to come back."""

    @cams.on(Percept)
    def walk(self, now: Percept) -> Action:
        return super().walk(now) if now.me.alive else Action(STAND, Look(0.0), True)


class Trip(NamedTuple):
    outcome: str  # arrived, died or late
    seconds: float
    expected: float
    failed_edges: int
    path: list[Point]


def places_in(played: Map) -> list[Point]:
    bsp = read_bsp(played.data)
    graph = terrain_of(played.id, played.data, game := usual_game(bsp)).graph
    found = connections(bsp.spawned(game), graph)
    return [it.position for it, node in found if node is not None and it.kind != "start"]


def tour(played: Map, places: Iterable[Point], agent: type[Walker] = Tourist) -> Iterator[Trip]:
    terrain = terrain_of(played.id, played.data, usual_game(read_bsp(played.data)))
    agents = {part: f"openarena-{part}" for part in ("body", "percept", "effector")}
    links = ["body -> percept -> walker -> effector -> body", "percept -> effector"]
    hosting = Hosting(lockstep=True, players=2, mode=Mode.CTF if played.has_flags else Mode.DEATHMATCH)
    with OpenArena("openarena").host(played, hosting) as session, Match(session) as match:
        seat = match.seat(cams.Society.of({**agents, "walker": agent}, links), Percepts())
        walker = seat.live.agent("walker")
        assert isinstance(walker, Walker)
        walker.navigator = navigator = Navigator(terrain.graph, terrain.solids)
        walker.destination = (0.0, 0.0, 0.0)
        match.join()

        def percepts() -> Iterator[Percept]:
            while True:
                match.step()
                yield from (seen.message for seen in seat.batch if isinstance(seen.message, Percept))

        frames = percepts()
        for end in places:
            walker.destination = end
            first = next(now for now in frames if now.me.alive)
            expected, failures, path = navigator.seconds_to(end), navigator.failures, []
            for now in frames:
                path.append(at := now.me.position)
                is_near = max(abs(one - other) for one, other in zip(at, end, strict=True)) < NEAR
                if is_near or not now.me.alive or now.time - first.time > LIMIT_SECONDS:
                    outcome = "died" if not now.me.alive else "arrived" if is_near else "late"
                    yield Trip(outcome, now.time - first.time, expected, navigator.failures - failures, path)
                    break


def main() -> None:
    game, parser = OpenArena("openarena"), argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", metavar="MAP", default=[*game.arenas, *game.flag_arenas])
    parser.add_argument("--trips", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| map | trips | arrived | died | failed edges | time / expected |\n" + "|---" * 6 + "|")
    for played in map(game.read_map, options.maps):
        trips = list(tour(played, Random(options.seed).choices(places_in(played), k=options.trips)))
        arrived = [it for it in trips if it.outcome == "arrived" and it.expected < math.inf]
        ratio = sum(it.seconds for it in arrived) / (sum(it.expected for it in arrived) or math.nan)
        counts = (sum(it.outcome == outcome for it in trips) for outcome in ("arrived", "died"))
        row = played.name, len(trips), *counts, sum(it.failed_edges for it in trips), f"{ratio:.2f}"
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
