import struct
import zipfile

import numpy as np
import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.openarena import drawing
from dca_nodes.games.openarena.maps import (
    features_of,
    find_map,
    fixtures_of,
    load_map,
    map_id,
    pk3,
    read_bsp,
    shipped_maps,
    surfaces,
)
from dca_nodes.games.openarena.maps.mechanisms import site_of
from dca_nodes.messages.graph import Effect
from dca_nodes.messages.solids import STOPS_PLAYERS, STOPS_SHOTS, STOPS_SIGHT, Box
from tests.openarena_map_support import Plan, arch, island, map_of, with_everything

WALL = [(100, -50, 0), (100, -50, 100), (100, 50, 100), (100, 50, 0)]


def test_a_shipped_map_is_found_in_any_case_and_travels_without_its_lighting():
    found = load_map("OASago2")
    assert (found.name, found.archive) == ("oasago2", None)
    assert found == find_map("oaSAGO2", [])
    assert len(shipped_maps()) == 72
    assert struct.unpack_from("<6i", found.bsp, 8 + 14 * 8)[1::2] == (0, 0, 0)
    assert map_id(found.bsp) != map_id(load_map("aggressor").bsp)
    with pytest.raises(BadInput, match=r"no map 'agressor' \(is it aggressor\?\)"):
        load_map("agressor")


def test_the_users_maps_come_first_and_a_later_archive_overrides(tmp_path):
    island().pk3(tmp_path, "aggressor", "a.pk3")
    later = with_everything().pk3(tmp_path, "Aggressor", "B.pk3")
    (tmp_path / "c.pk3").write_bytes(b"PK broken")
    assert find_map("aggressor", [tmp_path]) == load_map(f"{later}:AGGRESSOR") == load_map(later)
    assert find_map("aggressor", [tmp_path]).archive == later
    for name in ("elsewhere", "../B", str(later)):
        with pytest.raises(BadInput, match="--maps"):
            find_map(name, [tmp_path])


def test_a_zip_bomb_is_refused_by_its_stated_size(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "bomb.pk3", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("maps/bomb.bsp", bytes(2**20))
    monkeypatch.setattr(pk3, "MAX_MAP_FILE_BYTES", 2**19)
    with pytest.raises(BadInput, match="over 524,288 bytes"):
        load_map(tmp_path / "bomb.pk3")


@pytest.mark.parametrize(
    ("lump", "at", "value", "words"),
    [
        (7, 32, 999, "model's list of brushes"),
        (8, 8, 99, "brush's shader"),
        (9, 0, -1, "side's plane"),
        (11, 0, 500, "triangle's corner"),
        (13, 12, 2**31 - 1, "list of vertices"),
        (13, 96, 5, "patch's size"),
    ],
)
def test_an_index_that_leads_astray_is_named(lump, at, value, words):
    lumps = with_everything().lumps()
    lumps[lump] = lumps[lump][:at] + struct.pack("<i", value) + lumps[lump][at + 4 :]
    with pytest.raises(BadInput, match=f"mine is damaged: .*{words}"):
        read_bsp(map_of(lumps), "mine")


def test_other_games_maps_and_too_many_curves_are_refused(monkeypatch):
    with pytest.raises(BadInput, match="version 38, from another game"):
        read_bsp(b"IBSP&\0\0\0" + bytes(200))
    monkeypatch.setattr(surfaces, "MAX_PATCH_TRIANGLES", 7)
    with pytest.raises(BadInput, match="too large"):
        read_bsp(with_everything().bsp())


@pytest.mark.parametrize(
    ("plan", "stopped"),
    [
        (Plan().block(100, -50, 0, 108, 50, 100), (True, True, True)),
        (Plan().block(100, -50, 0, 108, 50, 100, shader="banner"), (True, True, True)),
        (Plan().block(100, -50, 0, 108, 50, 100, shader="glass"), (False, True, True)),
        (Plan().block(100, -50, 0, 108, 50, 100, shader="clip"), (False, False, True)),
        (Plan().patch([(100, y, z) for y in (-50, 0, 50) for z in (0, 50, 100)]), (True, True, True)),
        (Plan().face(WALL, "curtain"), (True, False, False)),
        (Plan().face(WALL, "lava"), (True, False, False)),
        (Plan().face(WALL, "flame"), (False, False, False)),
    ],
)
def test_what_stops_sight_shots_and_players(plan, stopped):
    geometry = read_bsp(plan.bsp()).geometry()
    masks = STOPS_SIGHT, STOPS_SHOTS, STOPS_PLAYERS
    assert tuple(not geometry.clear((0, 9, 40), (200, 9, 40), mask) for mask in masks) == stopped


def test_a_box_meets_a_patch_only_where_they_touch():
    slope = [(x, y, x + y) for y in (0, 50, 100) for x in (0, 50, 100)]
    geometry = read_bsp(Plan().patch(slope).bsp()).geometry()
    box = Box((-10.0, -10.0, -10.0), (10.0, 10.0, 10.0))
    assert geometry.trace((50, 50, 500), (50, 50, 0), box).end[2] == pytest.approx(130, abs=0.1)
    # Beside the patch's edge only a bevel keeps the box from stopping on the plane beyond it.
    assert geometry.trace((105, 50, 500), (105, 50, 0), box).end[2] == pytest.approx(170, abs=0.1)
    assert geometry.trace((111, 50, 500), (111, 50, 0), box).fraction == 1


@pytest.mark.parametrize(
    ("fields", "types"),
    [
        ({}, [0, 3, 4]),
        ({"notfree": 1}, [3, 4]),
        ({"notteam": 1}, [0]),
        ({"gametype": "ffa, ctfelim"}, [0, 4]),
        ({"!gametype": "team"}, [0, 4]),
    ],
)
def test_a_wall_is_there_only_in_its_types_of_game(fields, types):
    bsp = read_bsp(island().add("func_static", (50, -50, 0, 60, 50, 100), **fields).bsp())
    assert [it for it in (0, 3, 4) if not bsp.spawned(it).geometry().clear((0, 0, 9), (99, 0, 9))] == types


def test_a_trigger_that_kills_through_a_relay_is_deadly():
    plan = Plan().add("trigger_multiple", (0, 0, 0, 9, 9, 9), target="a")
    plan.add("target_relay", targetname="a", target="B").add("target_kill", targetname="b")
    plan.add("trigger_hurt", (20, 0, 0, 29, 9, 9), spawnflags=1)
    bsp = read_bsp(plan.bsp())
    assert bsp.deadly_zones() == [Box((0, 0, 0), (9, 9, 9))]
    assert [zone.effect for zone in site_of(bsp).zones] == [Effect.KILLS]


def test_flags_rest_on_the_floor_and_everything_is_a_feature():
    bsp = read_bsp(with_everything().bsp())
    assert bsp.flag_bases()["blue"] == pytest.approx((800, 64, 15), abs=0.1)
    assert read_bsp(island().bsp()).flag_bases() == {}
    assert sorted(it.kind for it in fixtures_of(bsp)) == ["button", "door", "lift", "teleporter"]
    assert {"start-1", "red_flag-1", "blue_flag-1", "lift-1"} < {it.id for it in features_of(bsp)}


def test_a_curved_floor_is_drawn_facing_up():
    data = Plan().patch(arch(0, 512, 80)).face(WALL, "flame").bsp()
    mesh, floors = drawing.mesh_of(data), list(drawing.floors_of(data))
    vertices = np.frombuffer(mesh.vertices, "<f4").reshape(-1, 8)
    assert len(vertices) == sum(it.count for it in mesh.batches) == 3 * len(floors) > 3 * 8
    assert vertices[:, 2].max() == 80
    assert (vertices[:, 5] > 0.7).all()
