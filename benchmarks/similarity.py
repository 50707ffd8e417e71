"""The time to compare 21 players on 100 levels, and how often planted groups of players are recovered."""

import time
from random import Random

from dca_nodes.evaluation.metrics import PlayerGraph, best_clustering, edit_distances
from dca_nodes.games.traces import Touch

PLAYERS, LEVELS, FEATURES = 21, 100, 20


def planted(chance: Random) -> tuple[list[PlayerGraph], tuple[int, ...]]:
    """Two to six groups, each with its own route. Players vary in pace, and one in five skips a point."""
    routes = [chance.sample(range(FEATURES), 12) for _ in range(chance.randint(2, 6))]
    groups = tuple(player % len(routes) for player in range(PLAYERS))
    graphs = []
    for group in groups:
        skipped = chance.choice(routes[group]) if chance.random() < 0.2 else None
        now, touches = 0.0, []
        for feature in routes[group]:
            now += round(3 * chance.lognormvariate(0, 0.3), 1)
            if feature != skipped:
                touches.append(Touch(now, str(feature)))
        graphs.append(PlayerGraph.of(touches))
    return graphs, groups


def main() -> None:
    levels = [planted(Random(seed)) for seed in range(LEVELS)]
    began = time.process_time()
    found = [best_clustering(edit_distances(graphs)) for graphs, _ in levels]
    seconds = time.process_time() - began
    recovered = sum(
        it is not None and it.labels == groups for it, (_, groups) in zip(found, levels, strict=True)
    )
    print(f"{PLAYERS} players on {LEVELS} levels: {seconds:.1f} s of CPU")
    print(f"planted groups recovered exactly on {recovered} of {LEVELS} levels")


if __name__ == "__main__":
    main()
