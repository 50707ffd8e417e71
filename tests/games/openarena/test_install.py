"""Fetching OpenArena, from packages that are laid out as Debian's but hold a few bytes."""

import os

import pytest

from dca_nodes.errors import Failure
from dca_nodes.games import packages
from dca_nodes.games.openarena import install
from tests.apt_support import needs_apt, offer

pytestmark = needs_apt

DATA = "usr/share/games/openarena/baseoa"
FILES = {
    "ioquake3-server": "usr/lib/ioquake3/ioq3ded",
    "openarena-server": "usr/lib/openarena-server/baseoa/qagamex86_64.so",
    "openarena-data": f"{DATA}/pak0.pk3",
    "openarena-081-maps": f"{DATA}/pak1-maps.pk3",
    "openarena-081-misc": f"{DATA}/pak6-misc.pk3",
    "openarena-081-players": f"{DATA}/pak2-players.pk3",
    "openarena-085-data": f"{DATA}/pak6-patch085.pk3",
    "openarena-088-data": f"{DATA}/pak6-patch088.pk3",
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Offers packages to a machine with no setting, no system game and an empty cache."""
    for name in ("DCA_IOQ3DED", "DCA_BASEOA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DCA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(install, "SYSTEM_ROOT", tmp_path)
    monkeypatch.setattr(packages, "APT_FOLDER", tmp_path / "apt")
    (tmp_path / "apt").mkdir()

    def fill(files):
        for package, path in files.items():
            (file := tmp_path / package / path).parent.mkdir(parents=True)
            file.write_text(package)
            file.chmod(0o755)
        offer([tmp_path / package for package in files], ("main", "universe"))

    return fill


def test_the_program_the_rules_and_the_data_are_fetched_once_into_the_cache(mirror, tmp_path):
    mirror(FILES)
    program = install.find_server()
    assert program.is_relative_to(tmp_path / "cache") and os.access(program, os.X_OK)
    (tmp_path / "apt/sources.list").unlink()
    assert install.data_folder() == install.served_folder()
    assert {it.read_text() for it in (program, *install.served_folder().iterdir())} == set(FILES)
    assert not list((tmp_path / "cache").rglob("*.deb"))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"ioquake3-server": FILES["ioquake3-server"]}, "apt could not fetch"),
        (FILES | {"openarena-server": "usr/lib/qagame.so"}, "not laid out as Debian's"),
        (FILES | {"ioquake3-server": "usr/bin/ioq3ded"}, "not laid out as Debian's"),
    ],
)
def test_packages_that_will_not_do_leave_nothing_and_say_what_to_install(mirror, tmp_path, files, words):
    mirror(files)
    with pytest.raises(Failure, match=f"(?s){words}.*set DCA_IOQ3DED"):
        install.find_server()
    assert [it.name for it in (tmp_path / "cache/openarena").iterdir()] == ["lock"]
