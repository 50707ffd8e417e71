import os

import pytest

from dca_nodes.games.quake2 import mapstore
from dca_nodes.games.quake2.protocol import map_checksum
from tests.quake2_support import hall, pak_of


def test_the_cache_keeps_the_newest_maps_and_spares_downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("DCA_CACHE", str(tmp_path))
    monkeypatch.setattr(mapstore, "MAPS_KEPT", 2)
    store = mapstore.MapStore()
    store.keep(b"downloaded")
    for bsp in (b"one", b"two", b"three"):
        for older in tmp_path.rglob("*.bsp"):
            os.utime(older, (0, older.stat().st_mtime - 10))
        mapstore.cache_map(bsp)
    maps = (b"downloaded", b"one", b"two", b"three")
    found = [store.find("maps/x.bsp", map_checksum(bsp)) for bsp in maps]
    assert found == [b"downloaded", None, b"two", b"three"]


def test_a_damaged_copy_is_ignored_and_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("DCA_CACHE", str(tmp_path))
    mapstore.cache_map(b"whole")
    next(tmp_path.rglob("*.bsp")).write_bytes(b"who")
    assert mapstore.MapStore().find("maps/x.bsp", map_checksum(b"whole")) is None
    mapstore.cache_map(b"whole")
    assert mapstore.MapStore().find("maps/x.bsp", map_checksum(b"whole")) == b"whole"


@pytest.mark.parametrize("name", ["MAPS/Hall.BSP", "Pak0.PAK"])
def test_a_map_in_a_game_folder_is_found_in_any_letter_case(tmp_path, monkeypatch, name):
    monkeypatch.setenv("DCA_CACHE", str(tmp_path / "cache"))
    file = tmp_path / "baseq2" / name
    file.parent.mkdir(parents=True)
    file.write_bytes(pak_of({"Maps/HALL.bsp": hall()}) if file.suffix == ".PAK" else hall())
    assert mapstore.MapStore([tmp_path / "baseq2"]).find("maps/hall.bsp", map_checksum(hall())) == hall()
