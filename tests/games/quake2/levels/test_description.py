import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.levels import Box, Heading, Level

HALL = Box(0, 0, 0, 512, 512, 160)


def vault():
    """A hall with a key, a locked door, a vault with the CD, and a pad to a closet with a pad back."""
    level = Level("vault")
    level.room(HALL)
    level.room(Box(512, 192, 0, 576, 320, 128))
    level.room(Box(576, 0, 0, 832, 512, 160))
    level.start((64, 64, 0))
    level.door(Box(536, 192, 0, 552, 320, 128), opened_by=level.item("blue_key", (64, 448, 0)))
    level.item("cd", (704, 256, 0))
    return level


def test_transitions_pass_through_the_door_and_end_at_the_cd():
    hall = ["start-1", "blue_key-1", "door-1"]
    within_hall = {(one, other) for one in hall for other in hall if one != other}
    assert set(vault().transitions) == within_hall | {("door-1", "cd-1")}


def test_a_teleporter_is_a_one_way_transition():
    level = vault()
    level.room(Box(0, 1024, 0, 256, 1280, 160))
    level.item("medkit", (64, 1088, 0))
    level.teleporter((400, 400, 0), to=(192, 1200, 0))
    assert [pair for pair in level.transitions if "medkit-1" in pair] == [("teleporter-1", "medkit-1")]


def test_a_level_can_be_changed_after_it_was_written():
    level = vault()
    level.bsp()
    level.wall(Box(256, 0, 0, 288, 512, 160))
    with pytest.raises(BadInput, match="no way leads to the CD"):
        level.bsp()


def test_a_key_behind_its_own_door_is_refused():
    level = Level("shut")
    level.room(HALL)
    level.start((64, 64, 0))
    level.door(Box(256, 0, 0, 272, 512, 160), opened_by=level.item("red_key", (400, 64, 0)))
    level.item("cd", (400, 400, 0))
    with pytest.raises(BadInput, match="near side of its door"):
        level.bsp()


def test_a_level_needs_a_room_and_a_start():
    level = Level("bare")
    with pytest.raises(BadInput, match="solid rock"):
        level.map_source()
    level.room(HALL)
    with pytest.raises(BadInput, match="add a start"):
        level.bsp()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda level: Level("../up"), "cannot name a level"),
        (lambda level: Level("quoted", '" "sky" "x'), "cannot be a title"),
        (lambda level: Level("endless", time_limit=float("nan")), "positive number"),
        (lambda level: level.room(Box(64, 0, 0, 0, 64, 64)), "low corner first"),
        (lambda level: level.room(Box(0, 0, 0, 5000, 64, 64)), "within ±4000"),
        (lambda level: level.item("cd", (0.5, 0, 0)), "whole numbers"),
        (lambda level: level.item("cd", (64, 64)), "give 3"),
        (lambda level: level.room(HALL, "Bricks"), "did you mean 'brick'"),
        (lambda level: level.item("railgnu", (64, 64, 0)), "did you mean 'railgun'"),
        (lambda level: level.monster("xyz", (64, 64, 0)), "choose from guard"),
        (lambda level: level.pool(HALL, "tea"), "no liquid 'tea'"),
        (lambda level: level.stairs(Box(0, 0, 0, 16, 64, 128), Heading.EAST), "at least 64 long"),
        (lambda level: level.ramp(HALL, "up"), "not a heading"),
        (lambda level: level.lift(Box(0, 0, 0, 32, 32, 128)), "at least 64 by 64"),
        (lambda level: level.door(HALL, opened_by=level.features[0]), "start-1 cannot open a door"),
        (lambda level: level.door(HALL, opened_by=level.features[1]), "used up by another door"),
        (lambda level: (level.item("medkit", (4, 64, 0)), level.bsp()), "medkit-1 of vault is in a wall"),
        (
            lambda level: (level.teleporter((99, 99, 0), to=(999, 0, 0)), level.bsp()),
            "teleporter-1 .* in a wall",
        ),
        (lambda level: [level.item("shard", (64, 64, 0)) for _ in range(100)], "over 100 entities"),
        (lambda level: [level.wall(HALL) for _ in range(2000)], "over 2000 shapes"),
    ],
)
def test_a_mistake_is_named_with_its_fix(mistake, message):
    with pytest.raises(BadInput, match=message):
        mistake(vault())
