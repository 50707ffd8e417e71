import math
from collections import Counter
from itertools import combinations

import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.levels import ARENAS, arena
from dca_nodes.games.quake2.maps import read_bsp


@pytest.mark.parametrize("name", ARENAS)
def test_an_arena_is_stocked_for_eight(name):
    kinds = Counter(feature.kind for feature in arena(name).features)
    assert (kinds["start"], kinds["weapon"], kinds["ammo"]) == (8, 9, 9)
    assert kinds["health"] >= 4 and kinds["armour"] >= 2


@pytest.mark.parametrize("name", ARENAS)
def test_an_arena_has_long_sight_lines_and_close_cover(name):
    level = arena(name)
    geometry = read_bsp(level.bsp(), name).geometry()
    eyes = [(x, y, z + 22) for x, y, z in (feature.position for feature in level.features)]
    lines = [(math.dist(one, other), geometry.clear(one, other)) for one, other in combinations(eyes, 2)]
    assert max(length for length, clear in lines if clear) > 1000
    assert min(length for length, clear in lines if not clear) < 300


def test_an_unknown_arena_gets_the_nearest_name():
    assert arena("Foundry").name == "foundry"
    with pytest.raises(BadInput, match="did you mean 'courtyard'"):
        arena("cortyard")
