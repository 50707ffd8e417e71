"""The commands on the real OpenArena server, and duels of sides in every game."""

import json
import re
import signal

import pytest
from typer.testing import CliRunner

from dca_nodes.cli import app
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.duel.results import read_scores
from dca_nodes.games.quake2.game import Quake2Session
from dca_nodes.match.conformance import check_game
from dca_nodes.match.lineup import Place, read_sides
from tests.dca_support import read_until, run, run_json, started

GAME = ("--game", "openarena")


def duel(folder, *arguments):
    """Run in this process."""
    words = ["duel", *map(str, arguments), f"--out={folder}"]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
    return read_scores(folder)


def check_against_the_log(scores, folder):
    log = (folder / "server.log").read_text()
    entered = re.findall(r"ClientBegin: (\d+)", log)
    bots = re.findall(r"Changed: (\d+) n\\\d+-builtin", log)
    assert entered == sorted(entered, key=lambda slot: slot in bots), "the bots had a head start"
    deaths = re.findall(
        r"(?m)^ *\d+:\d\d Kill: [\d ]+: (\S+) killed (\S+) by MOD_\w+$", log[log.rindex("ClientBegin") :]
    )
    for player in scores.players:
        enemies = {it.name for it in scores.players if it.team != player.team}
        assert player.kills == sum(killer == player.name and victim in enemies for killer, victim in deaths)
        killers = [killer for killer, victim in deaths if victim == player.name]
        assert player.deaths == len(killers) == len(player.death_times)
        assert player.suicides == sum(killer in ("<world>", player.name) for killer in killers)
        assert player.score == player.kills - player.deaths
    return log


def test_a_society_fights_built_in_bots_and_the_scores_are_those_of_the_servers_log(tmp_path):
    out = tmp_path / "out"
    scores = duel(out, "builtin:5", "planner", "--opponents", 3, *GAME, "--minutes", 0.8, "--map", "oa_dm1")
    assert [it.society for it in scores.players] == ["builtin:5", "planner", *["builtin:3"] * 3]
    assert [team.players for team in scores.teams] == [[it.name] for it in scores.players]
    assert [team.score for team in scores.teams] == [it.server_score for it in scores.players]
    assert scores.players[1].kills + scores.players[1].deaths > 0
    check_against_the_log(scores, out)
    report = ["report", str(out), f"--out={tmp_path}", "--map=oa_dm1", "--json"]
    assert json.loads(CliRunner().invoke(app, report).stdout)["manner"][0]["name"] == "planner"


def test_each_takes_its_side_in_capture_the_flag(tmp_path):
    sides = "reflex,builtin:5,builtin:5", "builtin:4,builtin:4"
    scores = duel(tmp_path, *sides, *GAME, "--mode", "ctf", "--minutes", 0.3, "--traced", 0)
    assert (scores.map, [it.team for it in scores.players]) == ("oa_ctf4ish", [0, 0, 0, 1, 1])
    log = check_against_the_log(scores, tmp_path)
    assert re.findall(r"n\\1-reflex\\t\\(\d)", log)[-1] == "1"
    captures = [log.count(f"captured the {flag} flag") for flag in ("BLUE", "RED")]
    assert [(it.name, it.score) for it in scores.teams] == list(zip(("red", "blue"), captures, strict=True))


def test_built_in_bots_alone_make_a_control(tmp_path):
    scores = duel(
        tmp_path,
        ",".join(["builtin:5"] * 8),
        ",".join(["builtin:1"] * 8),
        *GAME,
        "--mode=teams",
        "--minutes=0.3",
    )
    log = check_against_the_log(scores, tmp_path)
    assert scores.minutes == 0.3
    assert "ClientDisconnect" not in log
    before, after = log.rsplit("ClientBegin", 1)  # Some land on others as they enter.
    start, end = ([0, *map(int, re.findall(r"TeamScore: 1 (-?\d+)", it))][-1] for it in (before, after))
    assert scores.teams[0].score == end - start


def test_the_sides_of_quake2_score_the_servers_frags(tmp_path, monkeypatch):
    tables = []
    monkeypatch.setattr(Quake2Session, "log", lambda it: tables.append(it.server.command("status")))
    scores = duel(tmp_path, "planner,planner", "reflex,reflex", "--mode=teams", "--minutes=0.3", "--traced=0")
    frags = {name: int(score) for score, name in re.findall(r"(?m)^ *\d+ +(-?\d+) +\d+ (\S+)", tables[0])}
    assert {it.name: it.server_score for it in scores.players} == frags
    assert [it.score for it in scores.teams] == [sum(map(frags.get, it.players)) for it in scores.teams]
    assert 0 < sum(it.kills for it in scores.players[:2]) <= sum(it.deaths for it in scores.players[2:])


def test_a_file_may_have_a_comma_in_its_name(tmp_path):
    (file := tmp_path / "fast, and calm.toml").touch()
    societies, places = read_sides([str(file), f"builtin:2,{file},full"])
    assert societies == [str(file), str(file), "full"]
    assert places == [Place(0, 0), Place(1, None, 2), Place(1, 1), Place(1, 2)]


def test_spaces_and_capitals_in_a_side_do_no_harm():
    assert read_sides(["full , Builtin: 2", " planner"]) == read_sides(["full,builtin:2", "planner"])


@pytest.mark.parametrize(
    ("command", "refusal"),
    [
        ("duel reflex reflex --mode ctf", "Quake II cannot play capture the flag"),
        ("duel reflex builtin:3", "Quake II cannot add built-in bots"),
        ("duel reflex,reflex reflex", "add --mode teams"),
        ("duel reflex,reflex --mode teams", "takes 2 to 8 sides, not 1"),
        ("duel reflex, reflex --mode teams", "has an empty place"),
        ("duel reflex reflex --mode tag", "one of deathmatch, teams, ctf"),
        ("duel reflex --server 127.0.0.1:9 --mode teams", "plays its own mode"),
        ("duel reflex builtin:3 --ut2004 127.0.0.1:9", "add them with --opponents"),
        ("duel reflex reflex --mode ctf --map aggressor --game openarena", "aggressor has no flags"),
        ("duel reflex builtin:6 --game openarena", "skill is 1 to 5, not 6"),
        ("duel reflex builtin --game openarena", "names no skill"),
        ("duel builtin:1 --game openarena", "cannot duel alone"),
        ("duel reflex reflex reflex --mode teams --game openarena", "takes 2 sides, not 3"),
        ("duel reflex reflex --mode teams --opponents 1 --game openarena", "have no side"),
        ("duel reflex builtin:3 --game openarena --server 127.0.0.1:9", "only to the duel's own server"),
        ("duel builtin:3 reflex --game openarena --set 1.body.name=x", "player 1 is a built-in bot"),
        ("play reflex --bots 2", "Quake II cannot add built-in bots"),
        ("play reflex --game openarena --level 3", "has no levels"),
        ("play reflex --game openarena --server 127.0.0.1:9 --bots 2", "leave out --bots"),
        ("server --game openarena --skill 2", "add --bots N"),
        ("server --game openarena --bots 1 --skill 0", "skill is 1 to 5, not 0"),
        ("doctor --game ut2004", "add --server"),
    ],
)
def test_what_cannot_be_played_is_refused(command, refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=refusal):
        CliRunner().invoke(app, command.split(), catch_exceptions=False)


def test_the_game_keeps_the_contract():
    check_game("openarena")


def test_the_doctor_and_a_duel_join_a_server_with_bots(tmp_path):
    with started("dca", "server", *GAME, "--port", 0, "--mode", "teams", "--bots", 2) as server:
        address = re.search(r"at (\S+)\. ", read_until(server, "Serving"))[1]
        assert run_json("dca", "doctor", *GAME, "--server", address)["works"]
        scores = duel(tmp_path, "reflex", *GAME, "--server", address, "--minutes", 0.02)
        assert (scores.minutes, scores.teams[0].players) == (0.02, ["1-reflex"])
        server.send_signal(signal.SIGINT)
        server.wait()


def test_play_starts_a_server_that_people_can_join():
    printed = run("dca", "play", "reflex", *GAME, "--mode", "ctf", "--for", 1).stdout
    assert re.search(r"(?s)/connect 127\.0\.0\.1:\d+.*entered oa_ctf4ish.*reflex: kills", printed)


def test_one_node_can_be_trained_as_a_team_against_built_in_bots(tmp_path):
    words = ["train", "falcon", "full", *GAME, "--mode=ctf", "--against=builtin:1,builtin:1", "--rounds=1"]
    trained = run_json("dca", *words, "--minutes=1.25", "--node=role", f"--out={tmp_path / 'out'}")
    assert trained["networks"] == [str(tmp_path / "out" / "role.safetensors")]
    scores = read_scores(tmp_path / "out" / "round-1" / "duel-1")
    assert (scores.map, [it.society for it in scores.players[:2]]) == ("oa_ctf4ish", ["full", "full"])
    assert (
        "choose from role, tactics, weapon"
        in run("dca", *words, "--node=legs", status=2, cwd=tmp_path).stderr
    )
