"""Each mechanism is played on the real server, beside a control that shows it to be needed."""

import contextlib
import math
from random import Random

import pytest

from dca_nodes.games.quake2.client import Client
from dca_nodes.games.quake2.levels import ARENAS, Box, Heading, Level, arena, ladder_level
from dca_nodes.games.quake2.levels.entities import ITEMS, MONSTERS
from dca_nodes.games.quake2.levels.ladder.passages import GAP, PASSAGES, TELEPORTER, PassageBuilder
from dca_nodes.games.quake2.levels.ladder.rooms import ROOMS, RoomBuilder
from dca_nodes.games.quake2.protocol import ConfigIndex, Move, Stat
from dca_nodes.games.quake2.server import Server
from tests.quake2_support import next_frame

WALK, JUMP, CROUCH = 0, 300, -300


class Player:
    """Steered at 10 Hz with one 100 ms move a frame, as the bots are."""

    def __init__(self, server, level):
        server.load(level.name, level.bsp())
        self.server, self.level, self.touched = server, level, []
        self.client = Client(server.address)
        server.join(self.client)

    @property
    def state(self):
        return self.client.frame.player

    @property
    def floor(self):
        return round(self.state.origin[2] - 24)

    @property
    def pickup(self):
        return self.state.stats[Stat.PICKUP] and self.client.configstrings[self.state.stats[Stat.PICKUP]]

    def step(self, **controls):
        self.client.move(Move(**controls))
        self.server.step()
        next_frame(self.client)
        for feature in self.level.features:
            if feature.touched_by(self.state.origin) and feature.id not in self.touched:
                self.touched.append(feature.id)

    def go(self, x, y, up=lambda player: WALK, pitch=0, frames=90):
        for _ in range(frames):
            east, north = x - self.state.origin[0], y - self.state.origin[1]
            if math.hypot(east, north) < 20:
                return not self.state.dead
            self.step(yaw=math.degrees(math.atan2(north, east)), pitch=pitch, forward=300, up=up(self))
        return False


def hopping(player):
    """Jump whenever something is in the way."""
    return JUMP if player.state.on_ground and math.hypot(*player.state.velocity) < 1 else WALK


def crouching(_player):
    return CROUCH


def jumping_at(x):
    return lambda player: JUMP if abs(player.state.origin[0] - x) <= 15 else WALK


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        yield server


@pytest.fixture
def enter(server):
    with contextlib.ExitStack() as clients:

        def enter(level, server=server):
            clients.close()
            player = Player(server, level)
            clients.enter_context(player.client)
            return player

        yield enter


def two_rooms(name):
    """The start at x = -320 and the far room about x = 320, with one of the ladder's passages between."""
    kind, level = PASSAGES[name], Level("bench")
    half = kind.length // 2
    level.room(Box(-448, -192, 0, -half, 192, 160))
    level.room(Box(half, -192, kind.rise, 448, 192, kind.rise + 160))
    level.start((-320, 0, 0))
    opener = None
    if kind.opened_by == "button":
        opener = level.button((-320, 192, 0), Heading.NORTH)
    elif kind.opened_by:
        opener = level.item(kind.opened_by, (-320, 160, 0))
    opening = Box(-half, -kind.width // 2, 0, half, kind.width // 2, kind.rise + 128)
    level.room(opening)
    kind.build(PassageBuilder(level, opening, Heading.EAST, kind.rise, opener))
    return level


WALKED = ["arch", "wide", "corridor", "door", "steps", "stairs", "ramp", "bridge", "moat"]
WORKED = {
    "ledge": {"up": hopping},
    "hurdle": {"up": hopping},
    "crawl": {"up": crouching},
    "ladder": {"pitch": -45},
}
LOCKED = ["barred", "blue", "red"]
JUMPED = {"gap": 16, "leap": -GAP // 2}


def test_every_kind_of_passage_is_played_here():
    assert {*WALKED, *WORKED, *LOCKED, *JUMPED, "lift", "dive", TELEPORTER} == set(PASSAGES)


@pytest.mark.parametrize("name", [*WALKED, "lift"])
def test_a_passage_is_walked_there_and_back_unhurt(enter, name):
    player = enter(two_rooms(name))
    assert player.go(320, 0)
    assert player.floor == PASSAGES[name].rise
    assert player.go(-320, 0)
    assert (player.floor, player.state.health) == (0, 100)


@pytest.mark.parametrize("name", WORKED)
def test_an_obstacle_stops_a_walker_and_yields_to_its_own_move(enter, name):
    player = enter(two_rooms(name))
    assert not player.go(320, 0, frames=30)
    assert player.go(320, 0, **WORKED[name])
    assert player.go(-320, 0, **WORKED[name])
    assert player.state.health == 100


@pytest.mark.parametrize("name", LOCKED)
def test_a_locked_door_opens_only_after_its_key_or_button_and_stays_open(enter, name):
    player = enter(two_rooms(name))
    assert not player.go(320, 0, frames=30)
    assert player.go(-320, 0) and player.go(-320, 176) and player.go(-320, 0)
    assert player.go(320, 0)
    for _ in range(60):
        player.step()
    assert player.go(-320, 0)
    assert player.touched == ["start-1", "door-1", f"{PASSAGES[name].opened_by}-1"]


@pytest.mark.parametrize("name", JUMPED)
@pytest.mark.parametrize("early", [0, 30, 60])
def test_a_gap_is_jumped_both_ways_from_any_of_three_frames(enter, name, early):
    player = enter(two_rooms(name))
    assert player.go(320, 0, up=jumping_at(JUMPED[name] - early))
    assert player.go(-320, 0, up=jumping_at(JUMPED[name] + GAP + early))
    assert player.state.health == 100


def test_a_walker_falls_into_a_gap_and_can_take_the_stairs_back(enter):
    player = enter(two_rooms("gap"))
    assert not player.go(320, 0, frames=30)
    assert not player.go(320, 0, up=hopping, frames=15)
    assert all(player.go(*place) for place in [(48, 0), (48, 104), (-152, 104), (-152, 0), (-320, 0)])
    assert (player.floor, player.state.health) == (0, 100)


def test_the_lava_under_a_leap_kills_but_that_beside_a_bridge_can_be_left(enter):
    player = enter(two_rooms("leap"))
    assert not player.go(320, 0)
    assert player.state.dead
    player = enter(two_rooms("bridge"))
    assert all(player.go(*place) for place in [(-64, 0), (0, 110), (64, 0), (320, 0)])
    assert 50 < player.state.health < 100


def test_a_dive_must_be_swum_under_water(enter):
    player = enter(two_rooms("dive"))
    assert not player.go(320, 0, up=lambda player: JUMP * (player.state.origin[0] > -170), frames=40)
    assert player.go(64, 0, up=crouching)
    assert player.state.render_flags & 1
    assert player.go(320, 0) and player.go(-64, 0, up=crouching) and player.go(-320, 0)
    assert player.state.health == 100


def test_a_teleporter_is_seen_to_be_touched_and_delivers_its_player(enter):
    level = Level("pads")
    level.room(Box(0, 0, 0, 512, 256, 160))
    level.room(Box(0, 512, 64, 512, 768, 224))
    level.start((64, 128, 0))
    level.teleporter((400, 128, 0), to=(128, 640, 64), facing=90)
    player = enter(level)
    while player.state.origin[1] < 256 and player.server.frames < 60:
        player.step(forward=300)
    assert player.state.origin[:2] == pytest.approx((128, 640), abs=1)
    assert player.touched == ["start-1", "teleporter-1"]


@pytest.mark.parametrize(
    ("name", "move"), [("plinth", hopping), ("cubby", crouching), ("dais", None), ("well", None)]
)
def test_an_item_in_a_special_spot_takes_its_move_to_reach(enter, name, move):
    level, box = Level("show"), Box(-320, -320, 0, 320, 320, 192)
    level.room(box)
    room = RoomBuilder(level, box, Random(1))
    ROOMS[name].build(room)
    level.start((-280, 0, 0))
    x, y, _ = level.item("cd", room.item_spots[0]).position
    player = enter(level)
    if move:
        player.go(x, y, frames=25)
        assert not player.pickup
    player.go(x, y, up=move or crouching)
    for _ in range(10):
        player.step(up=CROUCH)
    assert player.pickup == "Data CD"


def test_a_feature_is_touched_in_the_very_frame_that_the_game_gives_its_item(enter):
    for seed in range(1, 5):
        level = ladder_level(1, seed)
        player, cd = enter(level), level.features[-1]
        while not player.pickup and player.server.frames < 80:
            assert cd.id not in player.touched
            player.go(*cd.position[:2], frames=1)
        assert (player.pickup, player.touched) == ("Data CD", ["start-1", "cd-1"])


def models_in_view(player):
    names = player.client.configstrings
    return [names.get(ConfigIndex.MODELS + entity.model, "") for entity in player.client.frame.entities]


def test_the_game_knows_every_item_and_monster_and_a_monster_attacks(enter):
    level = Level("zoo")
    level.room(Box(0, 0, 0, 2048, 512, 160))
    level.start((1024, 64, 0))
    for index, name in enumerate(ITEMS):
        level.item(name, (64 + 64 * index, 256, 0))
    for index, name in enumerate(MONSTERS):
        level.monster(name, (800 + 64 * index, 448, 0), facing=270)
    player = enter(level)
    models = models_in_view(player)
    assert sum(model.startswith(("models/items/", "models/weapons/g_")) for model in models) == len(ITEMS)
    assert sum(model.startswith("models/monsters/") for model in models) == len(MONSTERS)
    while player.state.health == 100 and player.server.frames < 200:
        player.step()
    assert player.state.health < 100


@pytest.mark.parametrize("number", [96, 97, 98, 99, 100])
def test_the_largest_levels_arrive_whole_in_every_frame(enter, server, number):
    level = ladder_level(number)
    player = enter(level)
    player.step()
    assert not player.client.frame.repeated
    places = [entity.origin for entity in player.client.frame.entities]
    for feature in level.features:
        if feature.kind not in ("door", "lift", "ladder", "button"):
            assert min(math.dist(feature.position, place) for place in places) < 12, feature.id


def test_arenas_hold_every_weapon_in_a_deathmatch(enter):
    with Server(deathmatch=True, players=2) as server:
        for name in ARENAS:
            player = enter(arena(name), server)
            assert len({model for model in models_in_view(player) if "/weapons/g_" in model}) == 9
            player.step()
            assert player.touched[0].startswith("start-")
