import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games import packages
from dca_nodes.games.quake2 import install
from dca_nodes.games.quake2.server import Server
from tests.apt_support import needs_apt, offer


@pytest.fixture
def real_server():
    return install.find_server()


@pytest.fixture
def bare_machine(real_server, tmp_path, monkeypatch):
    """No setting, no system server and an empty cache."""
    monkeypatch.delenv("DCA_Q2DED", raising=False)
    monkeypatch.setenv("DCA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setattr(install, "SYSTEM_FOLDERS", ())
    monkeypatch.setattr(packages, "APT_FOLDER", tmp_path / "apt")
    (tmp_path / "apt").mkdir()


@pytest.fixture
def mirror(real_server, bare_machine, tmp_path):
    """An apt repository on disk, which offers the real server in its game component only."""
    package = tmp_path / install.PACKAGE
    shutil.copytree(real_server.parent / "baseq2", package / "usr/lib/yamagi-quake2/baseq2")
    shutil.copy(real_server, package / "usr/lib/yamagi-quake2")
    offer([package], ("contrib", "multiverse"))


@needs_apt
def test_the_package_is_unpacked_once_for_all_who_ask_at_once(mirror, tmp_path, monkeypatch):
    unpack, unpacked = install._unpack, []
    monkeypatch.setattr(install, "_unpack", lambda *folders: unpacked.append(unpack(*folders)))
    (tmp_path / "cache/server/unpacking/lists/partial").mkdir(parents=True)  # left by a killed attempt
    with ThreadPoolExecutor(4) as pool:
        (found,) = set(pool.map(lambda _: install.find_server(), range(4)))
    assert len(unpacked) == 1
    assert found.is_relative_to(tmp_path / "cache")
    with Server() as server:
        assert "8." in server.command("version")


@needs_apt
def test_a_failed_download_says_what_to_install(bare_machine):
    with pytest.raises(Failure, match=r"(?s)apt could not fetch.*set DCA_Q2DED"):
        install.find_server()


def test_a_machine_without_apt_is_told_what_to_install(bare_machine, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Failure, match=r"no Quake II server was found\. Install Yamagi Quake II"):
        install.find_server()


def test_the_system_comes_before_the_cache(real_server, bare_machine, tmp_path, monkeypatch):
    (tmp_path / "q2ded").symlink_to(real_server)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert install.find_server() == real_server.resolve()


def test_the_setting_names_the_program_or_its_folder(real_server, bare_machine, tmp_path, monkeypatch):
    for setting in (real_server, real_server.parent):
        monkeypatch.setenv("DCA_Q2DED", str(setting))
        assert install.find_server() == real_server.resolve()
    monkeypatch.setenv("DCA_Q2DED", shutil.copy(real_server, tmp_path))
    with pytest.raises(BadInput, match=r"baseq2/game\.so beside it"):
        install.find_server()


@pytest.mark.parametrize(("system", "component"), [("debian", "contrib"), ("ubuntu", "multiverse")])
def test_both_formats_of_sources_are_narrowed_to_the_game(system, component, monkeypatch):
    monkeypatch.setattr(install.platform, "freedesktop_os_release", lambda: {"ID": system})
    sources = "deb [a=b c=d] file:/main stable {}\n# deb file:/x stable main\nComponents: {}\n"
    assert install.game_sources(sources.format("main non-free", "main")) == sources.format(*[component] * 2)
