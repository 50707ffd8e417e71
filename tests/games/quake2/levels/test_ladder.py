import hashlib
import os
import subprocess
import sys
from collections import Counter

import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.ladder import parse_levels
from dca_nodes.games.quake2.levels import LEVEL_COUNT, ladder_level
from dca_nodes.games.quake2.levels.ladder.floorplan import read_routes
from dca_nodes.games.quake2.levels.ladder.recipes import RECIPES
from dca_nodes.games.quake2.levels.transitions import reachable

IDEAS = (
    "rooms corridors mazes doors buttons keys stairs ramps jumps gaps crouching lifts ladders "
    "water lava teleporters health weapons monsters"
)
DIGEST = "04cf64e1984858c4071f090d8854f21a192bda3bb594cb5df75729c77e6ccd2d"


@pytest.fixture(scope="module")
def ladder():
    return [ladder_level(number) for number in range(1, LEVEL_COUNT + 1)]


def test_the_ladder_is_the_same_bytes_every_time(ladder):
    """Published figures rest on these bytes. Whoever changes the digest measures them again."""
    assert hashlib.sha256(b"".join(level.bsp() for level in ladder)).hexdigest() == DIGEST


def test_the_bytes_do_not_depend_on_the_order_of_hashes():
    code = "from dca_nodes.games.quake2.levels import *; print(ladder_level(98, 5).bsp().hex())"
    for hash_seed in "1", "2":
        printed = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": hash_seed}
        )
        assert bytes.fromhex(printed.decode()) == ladder_level(98, 5).bsp()


def test_another_seed_moves_things_but_keeps_them(ladder):
    for number, level in enumerate(ladder, 1):
        other = ladder_level(number, seed=2)
        assert (other.title, other.ideas, other.time_limit) == (level.title, level.ideas, level.time_limit)
        assert [feature.id for feature in other.features] == [feature.id for feature in level.features]
        assert other.features != level.features


def test_every_idea_comes_in_alone_before_any_are_mixed(ladder):
    met = {"rooms"}
    for level in ladder[:50]:
        assert len(set(level.ideas) - met) <= 1, level.title
        met |= set(level.ideas)
    assert met == set(IDEAS.split())


def test_every_feature_can_be_reached_and_every_lock_is_needed(ladder):
    for level in ladder:
        transitions = level.transitions
        assert reachable(level.features, transitions) == {feature.id for feature in level.features}
        assert [feature.id for feature in level.features if feature.kind == "goal"] == ["cd-1"]
        for opener in filter(None, (feature.needs for feature in level.features)):
            assert "cd-1" not in reachable(
                level.features, [pair for pair in transitions if opener not in pair]
            )


def test_time_limits_grow_from_one_minute_to_five(ladder):
    limits = [level.time_limit for level in ladder]
    assert (limits[0], limits[-5:]) == (60, [300] * 5)
    assert all(60 <= limit <= 240 for limit in limits[:-5])


def test_more_than_two_guards_are_met_with_a_weapon_and_health(ladder):
    for level in ladder:
        kinds = Counter(feature.kind for feature in level.features)
        monsters = [feature.id for feature in level.features if feature.kind == "monster"]
        if set(monsters) - {"guard-1", "guard-2"}:
            assert kinds["weapon"] and kinds["health"] >= len(monsters) / 3, level.title


@pytest.mark.parametrize("number", range(96, 101))
def test_the_last_five_are_like_the_original_game(ladder, number):
    plans, links = read_routes(RECIPES[number - 1][1:])
    features = ladder[number - 1].features
    assert sum(plan.kind not in ("corner", "junction") for plan in plans) >= 12
    assert len(links) >= len(plans), "a tree has no loop"
    assert sum(feature.kind == "monster" for feature in features) >= 10
    assert sum(feature.needs is not None for feature in features) >= 2
    assert len({feature.position[2] // 128 for feature in features if feature.kind == "monster"}) >= 2


@pytest.mark.parametrize(("number", "seed"), [(0, 1), (101, 1), (1, -1), (1, 2**32)])
def test_a_level_or_seed_out_of_range_is_refused(number, seed):
    with pytest.raises(BadInput, match=r"from [01] to"):
        ladder_level(number, seed)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1-3,15", [1, 2, 3, 15]),
        (" 7 , 2 - 4,3,\r\n", [7, 2, 3, 4]),
        ("007 98..100", [7, 98, 99, 100]),
        ("1\N{EN DASH}2", [1, 2]),
        ("All", list(range(1, 101))),
    ],
)
def test_a_list_of_levels_is_read_as_people_type_it(text, numbers):
    assert parse_levels(text, LEVEL_COUNT) == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "as in 1-10,15"),
        ("1-", "as in 1-10,15"),
        ("1.5", "as in 1-10,15"),
        ("1," * 600, "as in 1-10,15"),
        ("9-3", "write 3-9"),
        ("0-4", "no level 0"),
        ("1-999999999", "no level 999999999"),
    ],
)
def test_a_bad_list_of_levels_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        parse_levels(text, LEVEL_COUNT)
