import re
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.cams.support import code_blocks
from tests.dca_support import run

EXAMPLES = Path(__file__).parents[2] / "examples"


def printed(name, folder, *arguments):
    return run(sys.executable, EXAMPLES / name, *arguments, cwd=folder).stdout


def test_deathmatch_kills_and_saves_a_video(tmp_path):
    assert re.match(r"[1-9]\d* kills", printed("deathmatch.py", tmp_path))
    with Image.open(tmp_path / "deathmatch.gif") as video:
        assert video.size == (320, 180) and video.n_frames > 50


def test_two_learners_play_on_one_side(tmp_path):
    assert re.findall(r"(?m)^(\w+) \((\w+)\)", printed("capture_the_flag.py", tmp_path)) == [
        ("player_0", "red"),
        ("player_1", "red"),
    ]


def test_a_function_is_swapped_for_another(tmp_path):
    assert printed("hot_swap.py", tmp_path).splitlines() == ["the player holds its fire", "the player fires"]


def test_ppo_trains_and_plays_as_a_node(tmp_path):
    lines = printed("ppo.py", tmp_path, 1024).splitlines()
    assert lines[0].startswith("1024 steps")
    assert {line.split(":")[0] for line in lines[1:]} == {"policy", "reflex"}
    assert (tmp_path / "policy.onnx").exists()


def test_self_play_meets_its_own_checkpoint(tmp_path):
    lines = printed("self_play.py", tmp_path, 1, 1024).splitlines()
    assert lines[0].startswith("generation 1 has met generation-0")
    assert {line.split(":")[0] for line in lines[1:]} == {"generation-0", "generation-1", "reflex"}
    assert (tmp_path / "generation-0.onnx").read_bytes() != (tmp_path / "generation-1.onnx").read_bytes()


@pytest.mark.parametrize(("page", "count"), [("environments.md", 4), ("policies.md", 1)])
def test_the_code_of_the_manual_runs(page, count):
    blocks = code_blocks(page, "python")
    assert len(blocks) == count
    for code in blocks:
        exec(code, {})
