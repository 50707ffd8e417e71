import dataclasses
import struct

import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.entities import BspEntity, parse_entities
from dca_nodes.games.quake2.drawing import floors_of, mesh_of
from dca_nodes.games.quake2.levels import Box, Level, ladder_level
from dca_nodes.games.quake2.map_features import find_features
from dca_nodes.games.quake2.maps import read_bsp
from dca_nodes.games.quake2.maps.mechanisms import site_of
from dca_nodes.games.quake2.protocol import map_checksum
from dca_nodes.games.quake2.protocol.download import MAX_MAP_FILE_BYTES
from dca_nodes.navigation import Matter
from tests.map_support import extended, with_lump
from tests.quake2_support import hall

# planes, vertices, nodes, leaves, texinfo, faces, brushes, models, entities, deathmatch spawns, checksum
PUBLIC_MAPS = {
    "backup": (402, 1054, 357, 360, 63, 722, 248, 2, 65, 5, 1636505766),
    "city": (1282, 5066, 1565, 1573, 498, 3641, 567, 7, 126, 6, -472080678),
    "sample": (34, 44, 13, 15, 3, 40, 16, 1, 5, 0, -1285394547),
    "terminal": (1862, 6759, 1895, 1897, 1789, 5177, 864, 1, 26, 8, -1249356079),
    "testbox": (52, 168, 33, 35, 17, 130, 7, 1, 17, 0, 312353513),
    "testbox2": (66, 149, 22, 26, 22, 126, 16, 3, 75, 1, 1143989831),
    "wfall": (2246, 3958, 1533, 1535, 194, 2910, 542, 1, 23, 5, 917713192),
}


@pytest.mark.parametrize("name", PUBLIC_MAPS)
def test_public_maps_give_the_values_of_an_independent_parser(public_data, name):
    data = (public_data / "quake2" / "maps" / f"{name}.bsp").read_bytes()
    bsp = read_bsp(data)
    lumps = bsp.planes, bsp.vertices, bsp.nodes, bsp.leaves, bsp.texinfo, bsp.faces, bsp.brushes, bsp.models
    counts = map(len, (*lumps, bsp.entities, bsp.find("info_player_deathmatch")))
    assert (*counts, map_checksum(data)) == PUBLIC_MAPS[name]


def test_the_geometry_is_that_of_the_level():
    geometry = read_bsp(hall()).geometry()
    wall = geometry.trace((0, 0, 24), (2000, 0, 24))
    assert wall.end == pytest.approx((1024, 0, 24), abs=0.1)
    assert (wall.normal, wall.matter, wall.model) == ((-1, 0, 0), Matter.SOLID, 0)


def test_an_extended_map_with_numbers_past_16_bits_is_the_same_map():
    narrow = ladder_level(60, 1).bsp()
    wide = extended(narrow, unused=70_000)
    before, after = read_bsp(narrow), read_bsp(wide)
    assert min(after.sides["plane"].min(), after.leaf_brushes.max(), after.edges["vertices"].min()) > 2**16
    assert after.solids() == before.solids()
    assert find_features(after) == find_features(before)
    assert list(floors_of(after)) == list(floors_of(before))
    assert mesh_of(wide) == mesh_of(narrow)


@pytest.mark.parametrize("widen", [bytes, extended])
def test_either_format_may_pass_the_limits_of_the_original_game(widen):
    lights = b'{ "classname" "light" "message" "%s" }' % (b"x" * 100) * 10_000
    data = with_lump(widen(hall()), 0, lambda text: lights + text)
    bsp = read_bsp(with_lump(with_lump(data, 13, lambda it: it * 2000), 14, lambda it: it + bytes(120_000)))
    assert (len(bsp.find("light")), len(bsp.solids().poses), len(bsp.brushes) > 8192) == (10_000, 2000, True)


def with_long_brush_lists(leaves):
    return leaves + (bytes(48) + struct.pack("<I", 2**16)) * 17


def patched(lump, offset, value):
    data = bytearray(hall())
    (start,) = struct.unpack_from("<i", data, 8 + 8 * lump)
    data[start + offset : start + offset + len(value)] = value
    return bytes(data)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: b"", "does not start with IBSP"),
        (lambda: b"PACK" + bytes(200), "pak0.pak:maps/base1.bsp"),
        (lambda: b"IBSP\x2e\0\0\0" + bytes(200), "version 46"),
        (lambda: b"PK\3\4" + bytes(200), "a zip archive; call it NAME.pkz"),
        (lambda: b"QBSP" + hall()[4:], "end in the middle of a record"),
        (lambda: with_lump(hall(), 13, lambda it: it * 8193), "too large: it has 8,193 models"),
        (lambda: with_lump(hall(), 0, lambda _: b"{}" * 65537), "too large: it has over 65,536 entities"),
        (lambda: with_lump(hall(), 5, lambda _: bytes(76 * 2**19)), "too large: without its lighting"),
        (lambda: with_lump(extended(hall(), 2**16), 8, with_long_brush_lists), "share their brush lists"),
        (lambda: hall()[:100], "ends inside its header"),
        (lambda: hall()[:-200], "outside the file"),
        (lambda: b"IBSP" + bytes(MAX_MAP_FILE_BYTES), "the limit for a map"),
        (lambda: patched(1, 0, struct.pack("<f", float("nan"))), "a plane's normal is out of range"),
        (lambda: patched(4, 4, struct.pack("<i", 10**6)), "a node's child is out of range"),
        (lambda: patched(14, 0, struct.pack("<i", -5)), "a brush's first side is out of range"),
        (lambda: patched(14, 4, struct.pack("<i", 12)), "its brushes share their sides"),
        (lambda: patched(0, 0, b"}"), "entity 1 has a misplaced '}'"),
    ],
)
def test_a_damaged_map_is_refused_with_the_cause(damage, message):
    with pytest.raises(BadInput, match=message) as error:
        read_bsp(damage(), "my.bsp")
    assert str(error.value).startswith("my.bsp")


def test_a_tree_with_a_cycle_is_still_read():
    assert read_bsp(patched(4, 4, struct.pack("<i", 0))).solids().poses


def test_entities_are_read_as_the_game_reads_them():
    text = (
        b'// made by hand\r\n{\r\n"ClassName" "func_door" "lip" "4units" "origin" "1 2" "x" "{//}"\r\n}\0junk'
    )
    (door,) = parse_entities(text)
    assert (door.classname, door.origin, door["x"]) == ("func_door", (1, 2, 0), "{//}")
    assert (door.number("lip"), door.number("speed", 100)) == (4, 100)


def test_a_number_after_a_control_character_is_zero():
    assert BspEntity(lip="\x1c1").number("lip") == 0


def site_with(*entities):
    level = Level("door")
    level.room(Box(0, 0, 0, 256, 256, 256))
    level.door(Box(128, 0, 0, 144, 256, 128))
    level.start((32, 32, 0))
    return site_of(dataclasses.replace(read_bsp(level.bsp()), entities=entities))


def test_a_teleporter_finds_its_target_in_any_letter_case_and_needs_one():
    pads = BspEntity(classname="misc_teleporter", target="Exit"), BspEntity(classname="misc_teleporter")
    site = site_with(*pads, BspEntity(targetname="EXIT", origin="1 2 3"), BspEntity(targetname=""))
    assert [teleporter.destination for teleporter in site.teleporters] == [(1, 2, 3)]


@pytest.mark.parametrize(("pairs", "message"), [(130, "over 16,384 switches"), (2049, "over 4,096 doors")])
def test_wiring_that_would_take_too_long_to_survey_is_refused(pairs, message):
    door = BspEntity(classname="func_door", model="*1", targetname="all")
    with pytest.raises(BadInput, match=message):
        site_with(*[door, BspEntity(classname="func_button", model="*1", target="all")] * pairs)
