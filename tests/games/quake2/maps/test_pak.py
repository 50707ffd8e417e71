import struct
import zipfile

import pytest

from dca_nodes.errors import BadInput
from dca_nodes.games.bsp import archives
from dca_nodes.games.quake2.maps import load_map
from tests.map_support import zip_of
from tests.quake2_support import hall, pak_of


@pytest.fixture(
    params=[("PAK0.PAK", pak_of), ("Maps.PkZ", zip_of), ("zip.pak", zip_of)], ids=lambda it: it[0]
)
def pak(tmp_path, request):
    name, pack = request.param
    path = tmp_path / name
    path.write_bytes(pack({"Maps\\Hall.bsp": hall(), "maps/long.bsp": hall("cd"), "pics/a.pcx": b"?"}))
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
    with pytest.raises(BadInput, match=rf"has no map 'hlal'.*{pak.name}:maps/hall\.bsp"):
        load_map(f"{pak}:hlal")
    with pytest.raises(BadInput, match=rf"has no map 'lnog'.*{pak.name}:maps/long\.bsp"):
        load_map(f"{pak}:lnog")
    with pytest.raises(BadInput, match="holds 2 maps; name one"):
        load_map(pak)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Rar! another archive", "neither a pak nor a zip archive"),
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


@pytest.mark.parametrize("member", ["", ":hall", ":maps/hall.bsp"])
@pytest.mark.parametrize("folder", ["", "baseq2/maps/"])
def test_a_map_is_found_as_people_zip_it(tmp_path, folder, member):
    members = {f"{folder}hall.bsp": hall(), f"__MACOSX/{folder}._hall.bsp": b"?", "readme.txt": b""}
    (tmp_path / "hall.zip").write_bytes(zip_of(members, zipfile.ZIP_STORED))
    assert load_map(f"{tmp_path}/hall.zip{member}") == ("hall", hall())


def test_between_two_maps_of_one_name_nothing_is_guessed(tmp_path):
    (tmp_path / "two.pkz").write_bytes(zip_of({"new/hall.bsp": hall(), "old/hall.bsp": hall("cd")}))
    with pytest.raises(BadInput, match="holds 2 maps called 'hall'; name one"):
        load_map(f"{tmp_path}/two.pkz:hall")
    assert load_map(f"{tmp_path}/two.pkz:old/hall")[1] == hall("cd")


def listed_with(offset, value):
    """A zip of a megabyte of zeros, with one field of its directory changed."""
    data = zip_of({"a.bsp": bytes(2**20)})
    at = data.rindex(b"PK\1\2") + offset
    return data[:at] + value + data[at + len(value) :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zip_of({"a.bsp": b"x"})[:-30], "damaged: it is cut short"),
        (zip_of({"a.bsp": b"x"}, zipfile.ZIP_BZIP2), "a.bsp is compressed by method 12, not by deflate"),
        (listed_with(8, b"\1"), "a.bsp is encrypted"),
        (listed_with(16, b"0000"), "damaged: Bad CRC"),
        (listed_with(24, struct.pack("<I", 2**31)), "the limit for a map"),
        (listed_with(24, struct.pack("<I", 100)), "damaged: Bad CRC"),
        (listed_with(42, b"\7"), "damaged: Bad magic number"),
        (zip_of({"a.bsp": b"x"}).replace(b"a.bsp\xab", b"a.bsp\xff"), "damaged: Error -3"),
        (zip_of({f"{number}.wav": b"" for number in range(2000)}), "over 70,000 bytes, the limit for"),
        (zip_of({}), "holds no maps"),
    ],
    ids=range(10),
)
def test_a_zip_that_cannot_be_read_is_refused_with_the_cause(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(archives, "MAX_ZIP_DIRECTORY_BYTES", 70_000)  # zipfile may read the last 65,557.
    (tmp_path / "bad.pkz").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        load_map(tmp_path / "bad.pkz")


@pytest.mark.parametrize("name", ["gone.bsp", "gone.pak:hall", "gone.pkz"])
def test_a_missing_file_is_named(tmp_path, name):
    with pytest.raises(BadInput, match=r"cannot read .*gone\..*check the path"):
        load_map(tmp_path / name)
