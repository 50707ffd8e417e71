"""`dca duel` and `dca rules`, on the real server."""

import json
import re
import signal
import socket
from itertools import pairwise

import pytest
from PIL import Image
from typer.testing import CliRunner

import cams
from dca_nodes.cli import app
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.duel.results import read_scores
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.learning.falcon import load
from tests.dca_support import read_until, run_json, started, wait_for


def dca(*arguments):
    """The command's standard output, run in this process."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def lessons(*source):
    networks = json.loads(dca("rules", *source, "--node", "behaviour", "--json"))["networks"]
    return sum(rule["updates"] for rule in networks[0]["rules"])


def test_a_duel_leaves_scores_curves_and_networks_whose_rules_can_be_read(tmp_path):
    out = tmp_path / "out"
    report = run_json("dca", "duel", "falcon", "falcon-script", "reflex", "--minutes", 0.5, "--out", out)
    assert [player["society"] for player in report["players"]] == ["falcon", "falcon-script", "reflex"]
    assert all(player["score"] == player["kills"] - player["deaths"] for player in report["players"])
    assert 0 < sum(it["kills"] for it in report["players"]) <= sum(it["deaths"] for it in report["players"])
    assert read_scores(out).minutes == 0.5
    with Image.open(out / "curves.png") as curves:
        assert curves.width > 800

    players = run_json("dca", "report", out, "--out", tmp_path / "report.html")["players"]
    assert [player["name"] for player in players] == ["falcon", "falcon-script", "reflex"]
    trace = read_trace(out / "traces" / "3-reflex.jsonl")
    lives = [frame.player.alive for frame in trace.frames]
    assert sum(a and not b for a, b in pairwise(lives)) == report["players"][2]["deaths"]
    assert {it.label for frame in trace.frames for it in frame.objects} == {"", "1-falcon", "2-falcon-script"}

    network = load(out / "1-falcon-behaviour.safetensors")
    printed = dca("rules", out / "1-falcon-behaviour.safetensors")
    assert printed.count("\nIF ") == len(network) > 5
    network.insert(printed)
    assert dca("rules", out, "--node", "behaviour", "--top", 2).splitlines() == printed.splitlines()[:3]
    with pytest.raises(BadInput, match="another duel"):
        dca("duel", "falcon", "reflex", "--out", out)


def test_traces_hold_as_much_as_was_asked_for_and_tell_twins_apart(tmp_path):
    dca("duel", "reflex", "reflex", "--minutes", 0.1, "--traced", 0.05, "--out", tmp_path / "some")
    traces = [read_trace(path) for path in sorted(tmp_path.glob("some/traces/*"))]
    assert [(it.header.player.name, it.frames[-1].time) for it in traces] == [
        ("1-reflex", 3),
        ("2-reflex", 3),
    ]
    dca("duel", "reflex", "reflex", "--minutes", 0.01, "--traced", 0, "--out", tmp_path / "none")
    assert not (tmp_path / "none" / "traces").exists()


def test_duels_start_empty_and_keep_nothing_unless_asked(tmp_path):
    def duel(name, *options):
        dca("duel", "falcon-paper", "reflex", "--minutes", 0.1, "--out", tmp_path / name, *options)
        return lessons(tmp_path / name)

    fresh = duel("first")
    with pytest.raises(BadInput, match="has kept no network"):
        dca("rules", "falcon-paper")
    assert duel("second", "--keep") == fresh == lessons("falcon-paper")
    assert duel("third", "--keep") == lessons("falcon-paper") > fresh
    assert duel("fourth") == fresh

    dca("rules", "falcon-paper", "--save", tmp_path / "saved")
    start = f"1.behaviour.network={tmp_path}/saved/behaviour.safetensors"
    assert duel("fifth", "--set", start, "--set", "1.behaviour.frozen=true") == lessons("falcon-paper")


def test_the_rules_of_a_society_that_has_kept_nothing_are_those_that_it_ships_with(tmp_path):
    shipped = lessons("falcon")
    assert shipped == lessons() > 1000
    dca("duel", "falcon", "reflex", "--minutes", 0.5, "--keep", "--out", tmp_path / "out")
    assert lessons("falcon") > shipped


def test_in_real_time_rules_are_read_live_and_ctrl_c_keeps_the_results(tmp_path):
    with started(
        "dca", "duel", "falcon-paper", "reflex", "--real-time", "--out", tmp_path / "out"
    ) as process:
        wait_for(lambda: {"falcon-paper", "reflex"} <= set(cams.running_societies()), "both societies")
        wait_for(lambda: lessons("--society", "falcon-paper") >= 3, "some learning")
        client = cams.connect("falcon-paper")
        for change in (client.restart, client.swap):
            before = lessons("falcon-paper")
            change("behaviour")
            assert lessons("falcon-paper") >= before
        process.send_signal(signal.SIGINT)
        assert "not the bots' own: 1-falcon-paper\n" in "".join(filter(None, process.communicate()))
        assert process.returncode == 130
    assert 0 < read_scores(tmp_path / "out").minutes < 10
    assert read_scores(tmp_path / "out").changed == ["1-falcon-paper"]
    authors = {read_trace(it).header.player.name for it in tmp_path.glob("out/traces/*")}
    assert authors == {"falcon-paper (changed)", "reflex"}
    assert lessons(tmp_path / "out") >= before
    assert not cams.running_societies()


def test_a_duel_can_be_played_on_a_server_that_is_already_running(tmp_path):
    with started("dca", "server", "--map", "courtyard", "--players", 2, "--port", 0) as server:
        address = re.search(r"127\.0\.0\.1:\d+", read_until(server, "Serving")).group()
        dca("duel", "reflex", "--server", address, "--minutes", 0.02, "--out", tmp_path / "out")
        with socket.socket(type=socket.SOCK_DGRAM) as unused:
            unused.bind(("127.0.0.1", 0))
            elsewhere = "--server", f"127.0.0.1:{unused.getsockname()[1]}", f"--set=1.body.server={address}"
            dca("duel", "reflex", *elsewhere, "--minutes", 0.01, "--out", tmp_path / "set")
    scores = read_scores(tmp_path / "out")
    assert (scores.minutes, [player.name for player in scores.players]) == (0.02, ["1-reflex"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("falcon", "2 to 8 societies"),
        ("reflex " * 9, "2 to 8 societies"),
        ("falcon falkon", "falcon"),
        ("falcon reflex --minutes nan", "--minutes"),
        ("falcon reflex --minutes 2 --shuffle 3", "between minute 0 and the end"),
        ("falcon reflex --map foundri", "foundry"),
        ("falcon reflex --map missing.bsp", "missing.bsp"),
        ("falcon reflex --set 3.behaviour.skill=1", "player from 1 to 2"),
        ("falcon reflex --set 1.behaviour.skil=1", "skill"),
        ("falcon reflex --set 1.behaviour.skill=2", "skill"),
        ("falcon falcon --keep", "rename one"),
        ("falcon reflex --opponents 2", "Quake II cannot add built-in bots"),
        ("falcon reflex --speed 2", "--ut2004"),
        ("falcon reflex --traced 121", "0 to 120"),
        ("falcon reflex --ut2004 127.0.0.1 --demos demos", "UT2004 cannot record demos"),
        ("falcon reflex --game ut2004", "add --server"),
        ("falcon reflex --server 127.0.0.1 --map foundry", "its own map"),
        ("falcon reflex --server 127.0.0.1 --ut2004 127.0.0.1", "one or the other"),
        ("falcon reflex --server 127.0.0.1 --shuffle 1", "duel's own"),
        ("falcon reflex --server 127.0.0.1:http", "HOST:PORT"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message, tmp_path):
    with pytest.raises((BadInput, cams.SocietyError), match=message):
        dca("duel", *arguments.split(), "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
