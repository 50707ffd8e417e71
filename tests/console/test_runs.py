"""Games, duels and tournaments, started from the page."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

import cams
from cams._society.file import to_toml
from dca_nodes.cli.view.state import PlayState
from dca_nodes.console import Console
from dca_nodes.console.runs import runs
from dca_nodes.evaluation.played import GameSaver, read_result
from dca_nodes.evaluation.tournament import read_tournament
from dca_nodes.games.api import Session, Snapshot
from dca_nodes.games.openarena import install
from dca_nodes.games.referee import Referee
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from tests.browser_support import without_webgl
from tests.console_support import line, request
from tests.dca_support import alive, read_until, started, wait_for
from tests.map_support import zip_of
from tests.quake2_support import pak_of

SAMPLES = Path(__file__).parents[1] / "samples"
DUEL = {"kind": "duel", "game": "quake2", "players": ["reflex", "reflex"], "minutes": 1000}
HALVES = 0.25, 0.35, 0.45, 0.75, 926.25
"""The page must round them as the terminal does."""


def amend(file, **values):
    file.write_text(json.dumps(json.loads(file.read_text()) | values))


def ask(address, path, body=b""):
    status, text, _ = request(address, path, body)
    assert status == 200, text
    return json.loads(text)["result"]


def refusal(address, path, body=b""):
    status, text, _ = request(address, path, body)
    assert status in (400, 403, 409), text
    return json.loads(text)["error"]


def until_run(address, name, condition):
    with line(address) as page:
        listed = page.until("runs", lambda all: any(it["name"] == name and condition(it) for it in all))
    return next(it for it in listed if it["name"] == name)


def cells(page, caption):
    rows = page.get_by_role("table", name=caption).locator("tr:has(td)").all()
    return [row.locator("td").all_inner_texts() for row in rows]


def start(page, name):
    page.get_by_role("button", name="Start", exact=True).press("Enter")
    expect(page.locator("#run-title")).to_contain_text(name)


def is_refused_in_the_commands_words(page):
    page.locator("#run-players select").select_option(label="Another…")
    page.get_by_label("Society, typed").fill(" ")
    expect(page.locator("#run-players input:invalid")).to_have_count(1)
    page.get_by_label("Society, typed").fill("--help <b>$(id)")
    start(page, "game-1")
    expect(page.locator("#run-problem")).to_contain_text("unknown society '--help <b>$(id)'")
    expect(page.locator("#run-command pre")).to_contain_text("-- '--help <b>$(id)'")
    page.get_by_role("button", name="Remove", exact=True).press("Enter")
    expect(page.locator("#run-list a")).to_have_count(0)


def plays_a_game_in_this_console(page, folder):
    page.locator("#run-players select").select_option("human")
    page.locator("#run-maps select").select_option("foundry")
    start(page, "game-1: human")
    page.get_by_role("link", name="Play: human").press("Enter")
    expect(page.locator("#source option:checked")).to_contain_text("human")
    page.go_back()
    expect(page.locator("#run-results")).to_contain_text("0 kills, 0 deaths")
    page.get_by_role("button", name="Stop").press("Enter")
    expect(page.locator("#run-state")).to_have_text("stopped")
    assert json.loads((folder / "game.json").read_text())["society"] == "human"
    assert "Console:" not in (folder / "output.log").read_text()
    assert cams.running_societies() == []


def plays_a_duel_of_teams_in_openarena(page, folder):
    page.get_by_role("radio", name="Duel").press("Space")
    page.get_by_role("combobox", name="Game").select_option("openarena")
    page.get_by_role("combobox", name="Mode").select_option("teams")
    page.locator("#run-maps select").select_option("oa_dm1")
    page.get_by_label("Player 1", exact=True).select_option("builtin:5")
    page.get_by_label("Player 2", exact=True).select_option("builtin:4")
    page.get_by_role("button", name="Add a player").press("Enter")
    page.get_by_label("Game minutes").fill("1")
    start(page, "duel-1")
    expect(page.locator("#run-state")).to_have_text("ended")
    expect(page.locator("#run-results")).to_contain_text("1:00 of game time on oa_dm1")
    expect(page.locator("#run-command pre")).to_have_text(
        "dca duel builtin:5,builtin:4 builtin:4 --game openarena --map oa_dm1"
        " --mode teams --minutes 1 --seed 1"
    )
    scores = json.loads((folder / "scores.json").read_text())
    assert sum(it["kills"] for it in scores["players"]) > 0
    expect(page.locator("#run-results .note")).to_have_count(0)
    assert sorted(row[:4] for row in cells(page, "Scores")) == [
        [it["name"], side, str(it["kills"]), str(it["deaths"])]
        for it, side in zip(scores["players"], ("red", "red", "blue"), strict=True)
    ]
    expect(page.locator(".charts polyline")).to_have_count(6)


def stops_and_resumes_a_tournament(page, folder):
    page.get_by_role("radio", name="Tournament").press("Space")
    for number in 3, 2:
        page.get_by_label(f"Remove map {number}").press("Enter")
    page.get_by_label("Player 1", exact=True).select_option("builtin:5")
    page.get_by_label("Player 2", exact=True).select_option("builtin:1")
    for label, value in ("Game minutes", "0.3"), ("Seeds on each map", "2"), ("Games at once", "1"):
        page.get_by_label(label).fill(value)
    expect(page.locator("#run-size")).to_have_text("4 games")
    start(page, "tournament-1")
    page.get_by_role("button", name="Stop").press("Enter")
    page.get_by_role("button", name="Resume").press("Enter")
    expect(page.locator("#run-state")).to_have_text("ended")
    expect(page.locator("#run-results")).to_contain_text("4 of 4 games played")
    assert [row[:3] for row in cells(page, "Standings")] == [
        [it.name, f"{it.rating:.0f}", f"{it.low:.0f} to {it.high:.0f}"]
        for it in read_tournament(folder).ratings
    ]
    assert len(cells(page, "Pairings")) == 1
    with page.expect_popup() as report:
        page.get_by_role("link", name="Open the full report").press("Enter")
    expect(report.value.locator(".track").first).to_have_css("position", "relative")  # Its styles apply.
    report.value.close()


def test_each_kind_is_started_from_the_page_and_its_results_outlast_the_console(tabs, tmp_path):
    without_webgl(tabs)
    with Console(port=0, out=tmp_path) as console:
        page = tabs.open(console.address)
        page.locator("#nothing a[href='#start']").press("Enter")
        is_refused_in_the_commands_words(page)
        plays_a_game_in_this_console(page, tmp_path / "runs/game-1")
        plays_a_duel_of_teams_in_openarena(page, tmp_path / "runs/duel-1")
        stops_and_resumes_a_tournament(page, tmp_path / "runs/tournament-1")
        page.close()
    shutil.copytree(SAMPLES / "run-v1", tmp_path / "runs/game-7")
    halves = [{"title": "a level", "verdict": "found", "seconds": it, "health": 1} for it in HALVES]
    amend(tmp_path / "runs/game-1/game.json", changed=True, levels=halves)
    amend(tmp_path / "runs/duel-1/scores.json", visitors=["Ada <b>"], changed=["1-full"])
    with Console(port=0, out=tmp_path) as console:
        page = tabs.open(f"{console.address}#start")
        expect(page.locator("#run-list .chip")).to_have_text(["ended", "ended", "stopped", "ended"])
        page.locator("#run-list a", has_text="game-7").press("Enter")
        page.reload()
        expect(page.locator("#run-results")).to_contain_text("Found the CD in 1 of 1 level")
        assert cells(page, "Levels")[0][1] == "found the CD"
        page.locator("#run-list a", has_text="game-1").press("Enter")
        expect(page.locator("#run-results .note")).to_contain_text("steered or taken over")
        assert [row[2] for row in cells(page, "Levels")] == [f"{it:.1f}" for it in HALVES]
        page.locator("#run-list a", has_text="duel-1").press("Enter")
        expect(page.locator("#run-results .note")).to_contain_text(["alone: Ada <b>.", "own: 1-full."])


def test_a_killed_console_leaves_results_and_no_process(tmp_path):
    (tmp_path / "my bot.toml").write_text(to_toml(cams.load_society("reflex")))
    with (
        Console(port=0, out=tmp_path) as other,
        started("dca", "console", "--port", 0, "--out", ".", cwd=tmp_path) as own,
    ):
        address = re.search(r"http\S+/", read_until(own, "Console:")).group()
        name = ask(address, "runs", DUEL | {"players": ["my bot.toml", "reflex"]})
        seen = until_run(other.address, name, lambda it: it["progress"])
        assert seen["state"] == "elsewhere"
        assert "did not start" in refusal(other.address, f"runs/{name}/stop")
        processes = psutil.Process(own.pid).children(recursive=True)
        assert any("q2ded" in it.name() for it in processes)
        own.kill()
        wait_for(lambda: not alive(processes), "the duel to end")
        until_run(other.address, name, lambda it: it["state"] == "stopped")
        assert (tmp_path / "runs" / name / "curves.png").exists()
        assert "has results" in refusal(other.address, f"runs/{name}/remove")
        assert "only a tournament" in refusal(other.address, f"runs/{name}/resume")


def test_a_death_on_a_deathmatch_map_is_no_level_without_its_cd(tmp_path):
    game = find_game("quake2")
    for played, levels in (game.read_map("courtyard"), 0), (game.ladder_map(1, 1), 1):
        match = Match(Session())
        state = PlayState(game, "body", referee := Referee(match.session, played))
        with GameSaver(tmp_path, game, "reflex", match, referee) as saver:
            death = cams.Seen("body", 1, Snapshot(1, 5.0, 0, False, False, None))
            for observer in state, saver:
                observer.see([death], 5.0)
        assert len(read_result(tmp_path).levels) == state.summary().count("found the CD") == levels


def test_a_stop_that_python_drops_is_sent_again():
    script = """if True:
        import os, time
        from dca_nodes.cli.attached import run

        class Slow:
            def __del__(self):
                os.write(1, b".")
                time.sleep(1000)

        run(lambda: [bool(Slow()), time.sleep(1000)])"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as it:
        it.stdout.read(1)
    assert it.returncode == 130


def test_runs_are_limited_and_end_with_their_console(tabs, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "MAX_RUNNING", 1)
    (tmp_path / "runs/duel-4").mkdir(parents=True)
    with Console(port=0, out=tmp_path) as console:
        assert ask(console.address, "runs", DUEL) == "duel-5"
        assert "the limit" in refusal(console.address, "runs", DUEL)
        assert "is running" in refusal(console.address, "runs/duel-5/remove")
        page = tabs.open(f"{console.address}#start")
        expect(page.locator("#run-state")).to_have_text("running")
    expect(page.locator("#run-state")).to_have_text("stopped")
    expect(page.locator("#run-action")).to_be_hidden()
    assert json.loads((tmp_path / "runs/duel-5/run.json").read_text())["ending"] == "stopped"


def test_only_the_organiser_of_a_whole_console_starts_runs(console, tmp_path):
    shutil.copytree(SAMPLES / "run-v1", tmp_path / "studies/runs/game-1")
    link = ask(console.address, "trials", {"participant": "P01", "levels": "1"})
    for path in "runs", "runs/choices", "runs/game-1/stop", "runs/game-1/details":
        assert request(link, path, DUEL)[0] == 403
    assert request(link, "runs/game-1/report.html")[0] == 403
    assert "no run" in refusal(console.address, "runs/%2E%2E/details")
    assert "players" in refusal(console.address, "runs", DUEL | {"players": ["a\0"]})
    with Console("planner", port=0, out=tmp_path) as narrow:
        assert "planner alone" in refusal(narrow.address, "runs", DUEL)


def test_a_folder_that_cannot_be_used_is_named(console, tmp_path):
    (tmp_path / "studies").mkdir(exist_ok=True)
    (root := tmp_path / "studies/runs").touch()
    assert f"cannot write to {root}" in refusal(console.address, "runs", DUEL)
    root.unlink()
    for name, file in ("game-1", "run.json"), ("game-2", "game.json"):
        (shutil.copytree(SAMPLES / "run-v1", root / name) / file).write_text('{"version": 2}')
    assert "upgrade" in until_run(console.address, "game-1", lambda it: it["state"] == "failed")["problem"]
    assert "upgrade" in ask(console.address, "runs/game-2/details")["problem"]


@pytest.fixture
def maps(tmp_path):
    (folder := tmp_path / "maps").mkdir()
    (folder / "loose.bsp").touch()
    (folder / "two.pak").write_bytes(pak_of({"maps/a.bsp": b"", "maps/b.bsp": b"", "pics/c.pcx": b""}))
    (folder / "mine.pk3").write_bytes(zip_of({"maps/d.bsp": b""}))
    (folder / "torn.pkz").write_bytes(b"PK")
    return folder


def test_the_maps_on_offer_and_a_game_that_is_not_installed(maps, tmp_path, monkeypatch):
    with Console(port=0, out=tmp_path, maps=[maps]) as console:
        quake, arena, unreal = ask(console.address, "runs/choices")["games"]
        assert list(quake["files"].values()) == ["loose.bsp", "two.pak:a", "two.pak:b"]
        assert ["torn.pkz" in it for it in quake["notes"]] == [True]
        assert list(arena["files"]) == [f"{maps}/mine.pk3:maps/d.bsp"]
        assert len(arena["shipped"]) > len(arena["arenas"] + arena["flag_arenas"]) and not arena["notes"]
        assert "host" not in unreal["abilities"]
        monkeypatch.setattr(install, "SYSTEM_ROOT", tmp_path)
        monkeypatch.setenv("DCA_CACHE", str(tmp_path / "cache"))
        for name in "DCA_BASEOA", "DCA_IOQ3DED":
            monkeypatch.delenv(name, raising=False)
        _, arena, _ = ask(console.address, "runs/choices")["games"]
        assert "dca setup --game openarena" in arena["notes"][0]
