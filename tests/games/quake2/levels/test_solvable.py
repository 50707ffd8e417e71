"""Navigation derives its graph from the written file alone, so it checks the generator independently."""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from dca_nodes.games.quake2.levels import ARENAS, LEVEL_COUNT, Box, Level, arena, ladder_level
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.maps.mechanisms import site_of
from dca_nodes.messages.graph import Spot
from dca_nodes.navigation.derivation import survey
from dca_nodes.navigation.router import Router


def faults(level):
    """The features that cannot be touched unhurt, and a safe place with no way back, if there is one."""
    bsp = read_bsp(level.bsp())
    router = Router(survey(bsp.solids(), site_of(bsp)))
    safe = router.spots & Spot.HARMFUL == 0
    start = router.nearest(next(feature.position for feature in level.features if feature.kind == "start"))[0]

    def spread(node, sources, targets):
        kept = safe[sources] & safe[targets]
        edges = coo_array((np.ones(kept.sum()), (sources[kept], targets[kept])), shape=(len(safe),) * 2)
        return breadth_first_order(edges, node, return_predecessors=False)

    reached = spread(start, router.sources, router.targets)
    places = router.positions[reached]
    missed = []
    for feature in level.features:
        box = feature.box.grown(32 if feature.kind == "button" else 0)  # One last stride presses it.
        if not ((places >= box[:3]) & (places <= box[3:])).all(axis=1).any():
            missed.append(feature.id)
    beside_start = reached[1]  # No edge leads into an entrance itself.
    traps = np.setdiff1d(reached, spread(beside_start, router.targets, router.sources))
    return missed + [f"trap at {router.position(node)}" for node in traps[:1]]


@pytest.mark.parametrize("number", range(1, LEVEL_COUNT + 1))
def test_a_ladder_level_has_a_safe_way_to_everything_and_back(number):
    assert faults(ladder_level(number)) == []


@pytest.mark.parametrize("name", ARENAS)
def test_an_arena_has_a_safe_way_to_everything_and_back(name):
    assert faults(arena(name)) == []


def test_the_check_finds_a_shelf_out_of_reach_and_a_pit_with_no_way_out():
    level = Level("unfair")
    level.room(Box(0, 0, 0, 512, 512, 256))
    level.room(Box(0, 384, -128, 128, 512, 0))
    level.block(Box(384, 384, 0, 512, 512, 128))
    level.start((64, 64, 0))
    level.item("cd", (448, 448, 128))
    missed, trap = faults(level)
    assert missed == "cd-1" and trap.startswith("trap")


def test_the_level_in_the_manual_can_be_finished(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[4] / "docs" / "levels.md").read_text()
    monkeypatch.chdir(tmp_path)
    example = {}
    exec(manual.split("```python")[1].split("```")[0], example)
    assert (tmp_path / "levels/maps/vault.bsp").read_bytes() == example["level"].bsp()
    assert faults(example["level"]) == []
