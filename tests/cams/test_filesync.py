"""Agents that are packages, and which of a node's files go with it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import cams
from cams._filesync import packing, store
from cams._filesync.unpacking import clear, relocated, unpack
from cams._society.file import to_toml
from cams._society.loading import load_agent, reference_to
from cams._wire.control import Packing
from tests.cams.support import PACKAGE, next_action, society, started, write_files


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    write_files(folder, PACKAGE)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    for name in [name for name in sys.modules if name.startswith(("mybot", "beside", "lone"))]:
        del sys.modules[name]


def word_of(reference, folder):
    return load_agent(reference_to(reference, folder)).word()


@pytest.mark.parametrize("has_init", [True, False])
@pytest.mark.parametrize("agent", ["mybot/agent.py:Hunter", "mybot.agent:Hunter"])
def test_a_package_beside_the_society_file_loads_from_anywhere(agent, has_init, project, monkeypatch):
    if not has_init:
        (project / "mybot/__init__.py").unlink()
    file = project / "society.toml"
    file.write_text(to_toml(society(world={"period": 0.02}).edited("counter", agent=agent)))
    monkeypatch.chdir("/")
    with cams.launch(cams.load_society(file)) as live:
        assert next_action(live, lambda action: action.by).text == "one table beside"


def test_an_edit_within_the_same_second_and_a_second_version_are_each_loaded_as_they_are(
    project, monkeypatch
):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    assert word_of("mybot.agent:Hunter", project) == "one"
    stamp = (helper := project / "mybot/helper.py").stat()
    helper.write_text("WORD = 'two'\n")
    os.utime(helper, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert word_of("mybot.agent:Hunter", project) == "two"
    write_files(project / "v2", PACKAGE | {"mybot/helper.py": "WORD = 'six'"})
    assert [word_of("mybot.agent:Hunter", each) for each in (project / "v2", project)] == ["six", "two"]


def test_a_package_named_like_a_library_does_not_replace_it(project):
    (project / "mybot").rename(project / "msgspec")
    library = sys.modules["msgspec"]
    assert word_of("msgspec/agent.py:Hunter", project) == "one"
    assert sys.modules["msgspec"] is library


def packed(agent, **config):
    node = cams.Node(reference_to(agent, Path.cwd()), config)
    digest = packing.pack(Packing(node))
    return node, digest


def names_in(digest, folder):
    return sorted(os.path.relpath(path, folder) for path in store.manifest_of(digest).files)


def test_a_package_takes_its_data_its_imports_and_its_settings_and_nothing_else(project):
    write_files(project, {"runs/a.bin": "a", "runs/.token": "x", "out.log": "", "mybot/.git/config": ""})
    (project / "mybot/linked.txt").symlink_to(project / "mybot/.env")
    _, digest = packed("mybot.agent:Hunter", weights=str(project / "runs"), log="out.log", text=".")
    assert names_in(digest, project) == [
        "beside.py", "mybot/__init__.py", "mybot/agent.py", "mybot/data/table.txt", "mybot/helper.py",
        "runs/a.bin",
    ]  # fmt: skip


def test_a_lone_file_takes_only_what_it_imports_or_names(project):
    code = "import beside\nA = 'weights.bin', 'runs', '.env', here / 'maps' / 'one.txt', Path('all')"
    write_files(project, {"lone.py": code, "maps/one.txt": "", "maps/two.txt": "", ".env": ""})
    write_files(project, {"runs/a.bin": "", "all/b.bin": "", "all/venv/pyvenv.cfg": "", "__init__.py": ""})
    assert names_in(packed("lone.py:Any")[1], project) == [
        "__init__.py",
        "all/b.bin",
        "beside.py",
        "lone.py",
        "maps/one.txt",
        "weights.bin",
    ]


@pytest.mark.parametrize("agent", ["reflex", "dca_nodes.nodes.reflex:Reflex", "absent.py:Agent"])
def test_what_is_installed_or_absent_does_not_travel(agent, project):
    assert packed(agent)[1] == ""


def test_files_are_laid_out_where_they_are_absent_and_what_the_node_writes_there_is_left(project, tmp_path):
    node, digest = packed("mybot.agent:Hunter", weights=str(project / "weights.bin"), text="unused.bin")
    assert relocated(node.config, unpack(digest, tmp_path / "tree", node.agent)) == node.config
    shutil.rmtree(project)
    paths = unpack(digest, tmp_path / "tree", node.agent)
    config = relocated(node.config, paths)
    assert (Path(config["weights"]).read_text(), Path(config["text"]).read_text()) == ("light", "unused")
    assert load_agent(paths[node.agent]).word() == "one"
    Path("written.csv").write_text("mine")
    assert not clear(tmp_path / "tree")
    assert [each.name for each in (tmp_path / "tree").rglob("*.*")] == ["written.csv"]


def test_what_cannot_travel_is_refused_with_the_reason_unless_the_host_has_its_own(project, tmp_path):
    with (project / "weights.bin").open("wb") as file:
        file.truncate(packing.SIZE_LIMIT + 1)
    for path, reason in [("weights.bin", "over the 256 MiB that can travel"), ("mybot/.env", "it is hidden")]:
        node, digest = packed("mybot.agent:Hunter", weights=str(project / path))
        assert path not in names_in(digest, project)
        unpack(digest, tmp_path / "tree", node.agent)
        (project / path).rename(
            project / "mybot" / "large.bin" if path == "weights.bin" else tmp_path / "away"
        )
        with pytest.raises(cams.SocietyError, match=f"{path} does not travel, since .*{reason}"):
            unpack(digest, tmp_path / "tree", node.agent)
        if path == "weights.bin":
            with pytest.raises(cams.SocietyError, match=r"code and data are 256 MiB .*large.bin"):
                packed("mybot.agent:Hunter")
            (project / "mybot/large.bin").unlink()


def test_a_relative_setting_is_found_even_outside_the_working_folder(project, tmp_path):
    (tmp_path / "outside.bin").write_text("far")
    write_files(project, {"lone.py": ""})
    node, digest = packed("lone.py:Any", weights="../outside.bin")
    (tmp_path / "outside.bin").unlink()
    assert (
        Path(relocated(node.config, unpack(digest, tmp_path / "tree", node.agent))["weights"]).read_text()
        == "far"
    )


def test_a_file_with_a_dot_in_its_name_loads_even_inside_a_package(project):
    write_files(project, {"mybot/bot.v2.py": "import cams\nclass Bot(cams.Agent): ..."})
    assert load_agent(reference_to("mybot/bot.v2.py:Bot", project)).__name__ == "Bot"


def test_a_relative_setting_starts_from_the_folder_in_which_it_was_given(project, monkeypatch):
    write_files(project, {"sub/weights.bin": "other"})
    with cams.launch(society(world={"period": 0.02})) as live:
        monkeypatch.chdir("sub")
        for settings in ({"weights": "weights.bin"}, {}):
            live.client.swap("counter", "../mybot/agent.py:Hunter", **settings)
            assert next_action(live, lambda action: action.by).text == "one table beside other"


def test_watch_follows_a_helper_module_and_a_weights_file(project):
    arguments = ("counter", "mybot.agent:Hunter", "--set", f"weights={project}/weights.bin", "--watch")
    with cams.launch(society(world={"period": 0.02})) as live, started("swap", *arguments):
        next_action(live, lambda action: action.text == "one table beside light")
        (project / "mybot/helper.py").write_text("WORD = 'two'")
        next_action(live, lambda action: action.text == "two table beside light")
        (project / "weights.bin").write_text("heavy")
        next_action(live, lambda action: action.text == "two table beside heavy")
        live.client.configure("counter", weights=str(project / "unused.bin"))
        (project / "mybot/helper.py").write_text("WORD = 'six'")
        assert next_action(live, lambda action: action.text.startswith("six")).text.endswith("unuse")
