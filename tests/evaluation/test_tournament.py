"""Tournaments on the real server, with games of a few seconds."""

import csv
import json
import shutil
import signal
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

import cams
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.tournament import read_tournament, run_tournament
from dca_nodes.evaluation.tournament.folder import read_games, read_terms
from dca_nodes.evaluation.tournament.output import write_standings
from dca_nodes.evaluation.tournament.standings import standings_of
from tests.dca_support import alive, read_until, run, run_json, started, wait_for

SAMPLE = Path(__file__).parents[1] / "samples" / "tournament-v1"
SHORT = {"minutes": 0.01, "maps": ["courtyard"], "seeds": 1, "jobs": 1}
BOT = """
from pathlib import Path

import cams
from dca_nodes.messages import Look, Proposal, Situation
from helper import TURN

class Bot(cams.Agent):
    class Config(cams.Config):
        model: str = ""
        log: cams.HostPath = ""

    @cams.on(Situation)
    def decide(self, seen: Situation) -> Proposal:
        print("chatter on standard output")
        Path(self.config.log).write_text(str(seen.now.time))
        order = Path(self.config.model).read_text()
        if order == "raise":
            raise ZeroDivisionError("<a mistake>")
        if order == "train":
            Path(self.config.model).write_text("trained")
        return Proposal(layer="turn", look=Look(TURN * self.random.random(), 0))
"""


@pytest.fixture
def mine(tmp_path):
    """A society whose agent imports a module beside it, reads a model, and writes a log."""
    (tmp_path / "bot.py").write_text(BOT)
    (tmp_path / "helper.py").write_text("TURN = 90")
    (tmp_path / "model.onnx").write_text("play")
    config = f'config = {{ model = "{tmp_path}/model.onnx", log = "{tmp_path}/log" }}'
    text = cams.shipped_societies()["reflex"].read_text().replace('"reflex"', f'"bot.py:Bot"\n{config}')
    (tmp_path / "mine.toml").write_text(text)
    return tmp_path / "mine.toml"


def test_a_killed_tournament_resumes_and_only_one_runs_in_a_folder(tmp_path):
    command = "dca", "tournament", "reflex", "reflex", "--minutes", 0.01, "--map", "courtyard", "--jobs", 1
    with started(*command, "--seeds", 500, "--out", tmp_path) as first:
        read_until(first, "played: 1 of 1000")
        first.send_signal(signal.SIGSTOP)
        family = psutil.Process(first.pid).children(recursive=True)
        with pytest.raises(BadInput, match="another tournament is running"):
            run_tournament(["reflex", "reflex"], tmp_path, **SHORT)
    wait_for(lambda: not alive(family), "the workers and servers to end")
    assert "have not been played yet" in read_tournament(tmp_path).notes[0]
    before = {it: it.stat().st_mtime_ns for it in tmp_path.glob("games/*.json")}

    seeds = len(before) // 2 + 1
    report = run_json(*command, "--seeds", seeds, "--out", tmp_path)
    assert before == {it: it.stat().st_mtime_ns for it in before}
    assert [(it["first"], it["seed"]) for it in report["games"]] == [
        (name, seed + 1) for seed in range(seeds) for name in ("reflex", "reflex#2")
    ]
    for it in report["ratings"]:
        assert it["society"] == "reflex" and it["low"] < it["rating"] == 1500 < it["high"]
    assert [it["ticks"] >= 12 * seeds for it in report["lateness"]] == [True, True]
    with (tmp_path / "ratings.csv").open() as file:
        assert [float(row["low"]) for row in csv.DictReader(file)] == [it["low"] for it in report["ratings"]]


def test_changed_code_weights_or_terms_are_never_mixed_in(tmp_path, mine):
    out, players = tmp_path / "out", [mine, "reflex"]
    standings = run_tournament(players, out, **SHORT)
    own, shipped = standings.players
    assert {Path(it).name for it in own.files} == {"bot.py", "helper.py", "model.onnx"}
    assert own.code and own.weights and not shipped.files and standings.release.weights

    for name, more in ("helper.py", "\n"), ("model.onnx", "2"), ("mine.toml", "priority = 1\n"):
        text = (tmp_path / name).read_text()
        (tmp_path / name).write_text(text + more)
        with pytest.raises(BadInput, match="settings of mine" if name == "mine.toml" else name):
            run_tournament(players, out, **SHORT)
        (tmp_path / name).write_text(text)
    for change, complaint in (
        ({"minutes": 0.02}, "--minutes was 0.01"),
        ({"aim": "human"}, "had machine aim"),
        ({"maps": ["foundry"]}, "--map was courtyard"),
    ):
        with pytest.raises(BadInput, match=complaint):
            run_tournament(players, out, **SHORT | change)
    with pytest.raises(BadInput, match="player 1 was mine"):
        run_tournament(players[::-1], out, **SHORT)
    assert run_tournament(players, out, **SHORT) == standings

    terms = (out / "tournament.json").read_text()
    (out / "tournament.json").write_text(terms.replace(standings.release.code, "another"))
    with pytest.raises(BadInput, match="of cams-dca have changed"):
        run_tournament(players, out, **SHORT)


def test_failed_games_are_told_and_lose_no_others_and_a_mended_player_goes_on(tmp_path, mine):
    out, options = tmp_path / "out", ("--minutes", 0.01, "--map", "courtyard", "--seeds", 1, "--jobs", 1)
    (tmp_path / "model.onnx").write_text("raise")
    done = run("dca", "tournament", mine, "reflex", "reflex", *options, "--out", out, "--json", status=1)
    report = json.loads(done.stdout)
    assert "4 of 6 games failed" in done.stderr and "<a mistake>" in done.stderr
    assert [it["name"] for it in report["ratings"]] == ["reflex", "reflex#2"]
    assert "&lt;a mistake&gt;" in (out / "report.html").read_text()

    (tmp_path / "model.onnx").write_text("train")
    with pytest.warns(UserWarning, match="model.onnx changed after the tournament began"):
        standings = run_tournament([mine, "reflex", "reflex"], out, **SHORT)
    assert [it.counted for it in standings.games] == [False] * 4 + [True] * 2


def test_a_repeated_game_and_one_whose_return_game_failed_do_not_count():
    terms = read_terms(SAMPLE)

    def again(seed, play=""):
        for it in read_games(SAMPLE, terms):
            scores = replace(it.scores, play=it.scores.play + play)
            yield replace(it, fixture=it.fixture._replace(seed=seed), scores=scores)

    good, bad = again(4, "other")
    games = [*again(1), *again(2), *again(3, "new"), good, replace(bad, scores=None, error="it broke")]
    standings = standings_of(replace(terms, seeds=4), games)
    assert [it.same_as for it in standings.games] == [None, None, 1, 1, None, None, None, None]
    assert [it.seed for it in standings.games if it.counted] == [1, 1, 3, 3]
    assert (standings.rounds, standings.identical, standings.ratings[0].games) == (2, 2, 4)
    assert "seeds 1 and 2" in standings.notes[1]


def test_the_sample_opens_and_a_newer_or_damaged_one_is_refused(tmp_path):
    standings, stored = read_tournament(SAMPLE), json.loads((SAMPLE / "results.json").read_text())
    winner, loser = standings.ratings
    assert (winner.name, winner.rating, winner.wins) == ("planner", stored["ratings"][0]["rating"], 2)
    assert 0 < winner.accuracy < 1 and winner.damage_dealt > loser.damage_dealt
    write_standings(standings, tmp_path)
    assert "2–0–0" in (tmp_path / "report.html").read_text()  # noqa: RUF001

    for number, (name, old, new, complaint) in enumerate(
        [
            ("tournament.json", '"version": 1', '"version": 2', "version 2"),
            ("games/seed1-1v2.json", '"seed":1', '"seed":5', "not of this tournament"),
            ("games/seed1-1v2.json", "}", "", "remove it to play that game again"),
        ]
    ):
        folder = shutil.copytree(SAMPLE, tmp_path / str(number))
        (folder / name).write_text((folder / name).read_text().replace(old, new))
        with pytest.raises(BadInput, match=complaint):
            read_tournament(folder)


@pytest.mark.parametrize(
    ("players", "options", "complaint"),
    [
        (["reflex"], {}, "2 to 24 players"),
        (["reflex,reflex", "reflex"], {}, "is a team"),
        (["reflex", "reflex", "builtin:3"], {}, "cannot add built-in bots"),
        (["reflex"] * 2, {"game": "ut2004"}, "a tournament needs that"),
        (["reflex"] * 2, {"seeds": 0}, "--seeds must be"),
        (["reflex"] * 2, {"minutes": float("nan")}, "--minutes must be"),
        (["reflex"] * 2, {"maps": ["courtyard"] * 2}, "the same name"),
        (["reflex"] * 24, {"seeds": 100}, "over the limit"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, players, options, complaint):
    with pytest.raises(BadInput, match=complaint):
        run_tournament(players, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
