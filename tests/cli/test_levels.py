import json
import subprocess
import sys
from pathlib import Path

import pytest

from dca_nodes.games.quake2.levels import ladder_level


def dca_levels(*options, cwd):
    command = [Path(sys.executable).with_name("dca"), "levels", *options]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def test_it_writes_each_level_and_lists_the_files(tmp_path):
    done = dca_levels(
        "--levels", "2,23", "--arena", "foundry", "--seed", "7", "--out", "my maps", "--json", cwd=tmp_path
    )
    written = json.loads(done.stdout)["levels"]
    assert [(level["level"], level["name"]) for level in written] == [
        (2, "ladder002_s7"),
        (23, "ladder023_s7"),
        (None, "foundry"),
    ]
    assert (tmp_path / written[1]["map"]).read_bytes() == ladder_level(23, 7).bsp()
    assert all(
        (tmp_path / level[role]).stat().st_size
        for level in written
        for role in ("source", "picture", "features")
    )
    assert (tmp_path / "my maps/textures/dca/door_blue.wal").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--levels", "1,101"], "no level 101"), (["--levels", "1", "--out", "taken"], "choose another folder")],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, options, message):
    (tmp_path / "taken").write_text("a file")
    done = dca_levels(*options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
