"""Duels over several seeds, and the seeds that reach their nodes."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import cams
from dca_nodes.evaluation.duel.fighting import Fighting
from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.evaluation.duel.results import read_scores
from dca_nodes.evaluation.duel.series import Series
from dca_nodes.evaluation.trials import Job, run_job
from dca_nodes.games.registry import find_game
from dca_nodes.messages import Fired, Hit, Hurt
from dca_nodes.nodes.reflex import Reflex
from tests.dca_support import run_json

SAMPLES = Path(__file__).parents[1] / "samples"
DRAWN = []


class Drawing(Reflex):
    def start(self):
        super().start()
        DRAWN.append(self.random.random())


def test_a_duel_over_seeds_keeps_the_keys_of_one_and_gives_means(tmp_path):
    report = run_json("dca", "duel", "planner", "reflex", "--seeds", 2, "--minutes", 0.2, "--out", tmp_path)
    games = [read_scores(tmp_path / f"seed-{seed}") for seed in report["seeds"]]
    assert report["seeds"] == [1, 2] and games[0].play != games[1].play
    for sample in "duel-v1/scores.json", "duel-summary-v1.json":
        stored = json.loads((SAMPLES / sample).read_text())
        assert stored.keys() <= report.keys() and stored["players"][0].keys() <= report["players"][0].keys()
    planner = report["players"][0]
    assert planner["low"] < planner["score"] == sum(it.players[0].score for it in games) / 2 < planner["high"]
    assert 0 < planner["hits"] <= planner["shots"]
    assert planner["damage_dealt"] == pytest.approx(report["players"][1]["damage_taken"], rel=0.5)
    assert all(0 <= it["late"] <= it["ticks"] >= 240 for it in report["lateness"]) and report["lateness"]


def test_games_of_equal_play_count_once_and_those_of_equal_scores_do_not():
    game, series = read_scores(SAMPLES / "duel-v1"), Series()
    for seed, play in enumerate("aab", 1):
        series.add(replace(game, seed=seed, play=play))
        assert (series.summary()["players"][0]["low"] is None) == (seed < 3)
    assert (series.summary()["identical"], series.summary()["counted"]) == ([[1, 2]], 2)


def test_the_seed_reaches_a_node_with_no_setting_for_it_and_differs_by_seat():
    society, game = cams.load_society("reflex").with_agent("reflex", Drawing), find_game()
    DRAWN.clear()
    for seed in 1, 2, 1:
        run_duel(Duel(game, [society] * 2, game.read_map("courtyard"), 0.002, seed))
    assert DRAWN[:2] == DRAWN[4:] and len(set(DRAWN)) == 4
    DRAWN.clear()
    ends = [run_job(Job(society, 1, seed, time_limit=0.2)) for seed in (1, 2)]
    assert len(set(DRAWN)) == 2 and all(it.lateness.ticks for it in ends)


def test_a_shot_that_hurts_twice_is_one_hit():
    events = Fired(1, 0), Fired(2, 0), Hit(2, 0, 1, damage=10), Hit(3, 0, 1, damage=5), Hurt(3, 7, (0, 0, 0))
    seen = Fighting()
    seen.see([cams.Seen("percept", 1, it) for it in events], 3)
    assert (seen.shots, seen.hits, seen.damage_dealt, seen.damage_taken) == (2, 1, 15, 7)
