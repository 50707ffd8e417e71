import struct

import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.maps import load_map
from tests.quake2_support import hall, pak_of


@pytest.fixture
def pak(tmp_path):
    path = tmp_path / "PAK0.PAK"
    path.write_bytes(pak_of({"Maps\\Hall.bsp": hall(), "maps/long.bsp": hall("cd"), "pics/a.pcx": b"?"}))
    return path


@pytest.mark.parametrize("member", ["maps/hall.bsp", "MAPS\\HALL.BSP", "hall.bsp", "hall"])
def test_a_member_is_found_however_it_is_spelt(pak, member):
    assert load_map(f"{pak}:{member}") == ("hall", hall())


def test_a_loose_map_and_a_pak_with_one_map_need_no_member(tmp_path):
    (tmp_path / "my map.BSP").write_bytes(hall())
    (tmp_path / "one.pak").write_bytes(pak_of({"maps/only.bsp": hall()}))
    assert load_map(tmp_path / "my map.BSP") == ("my map", hall())
    assert load_map(tmp_path / "one.pak") == ("only", hall())


def test_a_wrong_or_missing_member_gets_a_suggestion(pak):
    with pytest.raises(BadInput, match=r"has no map 'hlal'.*PAK0\.PAK:maps/hall\.bsp"):
        load_map(f"{pak}:hlal")
    with pytest.raises(BadInput, match=r"has no map 'lnog'.*PAK0\.PAK:maps/long\.bsp"):
        load_map(f"{pak}:lnog")
    with pytest.raises(BadInput, match="holds 2 maps; name one"):
        load_map(pak)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\3\4 a zip file", "not a pak archive"),
        (pak_of({"a.bsp": b"x"})[:-9], "directory is cut short"),
        (struct.pack("<4sII", b"PACK", 12, 2**31), "the limit for a pak"),
        (pak_of({"a.bsp": b"x"})[:-4] + struct.pack("<I", 999), "ends inside a.bsp"),
        (pak_of({"a.bsp": b"x"})[:-4] + struct.pack("<I", 2**31), "the limit for a map"),
        (pak_of({"a.bsp": b"not a map"}), "not a Quake II map"),
        (pak_of({"a.wav": b"x"}), "holds no maps"),
        (pak_of({"\x1b[2J.bsp": b"x"}), "holds no maps"),
    ],
    ids=range(8),
)
def test_a_damaged_pak_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "bad.pak").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        load_map(tmp_path / "bad.pak")


@pytest.mark.parametrize("name", ["gone.bsp", "gone.pak:hall"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(BadInput, match=r"cannot read .*gone\..*check the path"):
        load_map(tmp_path / name)
