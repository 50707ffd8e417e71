import subprocess
import sys
from pathlib import Path

import pytest

SOCIETIES = Path(__file__).parents[2] / "dca_nodes" / "societies"


def check(society):
    command = [Path(sys.executable).with_name("cams"), "check", society]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("society", sorted(it.stem for it in SOCIETIES.glob("*.toml")))
def test_every_shipped_society_brings_each_node_what_it_needs(society):
    assert "is sound" in check(society).stdout


@pytest.mark.parametrize(
    ("link", "cut", "complaint"),
    [
        ("surveyor -> planner -> memory", 'surveyor", "planner -> memory', "planner needs Terrain"),
        ("memory -> reflex -> action", "reflex -> action", "reflex needs Situation"),
    ],
)
def test_check_names_a_decider_that_would_wait_for_ever(tmp_path, link, cut, complaint):
    (tmp_path / "cut.toml").write_text((SOCIETIES / "planner.toml").read_text().replace(link, cut))
    done = check(tmp_path / "cut.toml")
    assert done.returncode == 2
    assert complaint in done.stderr
