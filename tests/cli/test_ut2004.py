"""The commands, as processes and in real time, against the GameBots double."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.dca_support import BIN, run_json
from tests.gamebots_double import GameBotsDouble

# Run in a new network namespace: the double gets a second one, and a cable joins the two.
ACROSS_A_CABLE = """
set -e
coproc unshare --net bash -c '
    echo $$ && read
    ip address add 10.75.0.1/24 dev wire && ip link set wire up
    exec "$0" -m tests.gamebots_double 10.75.0.1' "$PYTHON"
read game <&"${COPROC[0]}"
ip link add wire type veth peer name wire netns "$game"
ip address add 10.75.0.2/24 dev wire && ip link set wire up && ip link set lo up
echo >&"${COPROC[1]}"
read address _ <&"${COPROC[0]}"
"$@" --ut2004 "$address"
exit  # only now does the double's input close
"""


@pytest.mark.skipif(
    not (os.environ.get("CI") or (os.geteuid() == 0 and shutil.which("ip"))),
    reason="namespaces need root and iproute2",
)
def test_falcon_plays_from_another_network_namespace():
    play = [BIN / "dca", "play", "falcon", "--for", "6"]
    done = subprocess.run(
        ["unshare", "--net", "bash", "-c", ACROSS_A_CABLE, "-", *play],
        env=os.environ | {"PYTHON": sys.executable},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    ticks, missed = map(int, re.search(r"falcon: kills .*; (\d+) ticks, (\d+) missed", done.stdout).groups())
    assert ticks > missed


def test_a_duel_sets_the_server_up_and_clears_up(tmp_path):
    with GameBotsDouble(password="Secret", opponents=0) as double:
        server = "--ut2004", double.address, "--control", double.control_address, "--password", "Secret"
        match = (
            "--map",
            "DM-Double-Again",
            "--opponents",
            1,
            "--speed",
            2,
            "--minutes",
            0.1,
            "--out",
            tmp_path / "duel",
        )
        report = run_json("dca", "duel", "reflex", "reflex", *server, *match)
        assert double.world.level == "DM-Double-Again"
        assert not any(pawn.built_in for pawn in double.world.pawns)
        assert {"ADDBOT", "SETGAMESPEED", "INIT", "MOVE", "KICK"} <= {
            order.split()[0] for order in double.orders
        }
    assert [player["society"] for player in report["players"]] == ["reflex", "reflex", "ut2004"]
