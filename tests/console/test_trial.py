import errno
import fcntl
import json
import math
import shutil
import tempfile
import unicodedata
from pathlib import Path

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

import cams
from dca_nodes.cli import app
from dca_nodes.console import Console
from dca_nodes.console.studies import seat
from dca_nodes.console.studies.trial import folder_name
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials import Done, Job, Result, ResultsFolder, run_job
from dca_nodes.evaluation.trials.participants import read_plan, stored_results
from dca_nodes.games.api import Map
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.registry import find_game
from dca_nodes.games.traces import Author, End
from dca_nodes.match.loop import Match
from tests.console_support import line, write_trace
from tests.dca_support import wait_for

SAMPLES = Path(__file__).parents[1] / "samples"


def store_as_last_release(folder, name, listed=(1,), traced=(1,)):
    """A folder with no plan. The digest of its terms is the one that the last release wrote."""
    (folder / "traces").mkdir(parents=True)
    for level in traced:
        trace = read_trace(write_trace(path := folder / f"traces/level-{level:03}.jsonl"))
        trace.header = replace(trace.header, player=Author("human", name), level=level, map_id=f"map {level}")
        trace.end = End("found", 50, 51)
        path.write_bytes(trace.encode())
    levels = [{"level": level, "completed": True, "verdict": "found"} for level in listed]
    if levels:
        results = {"version": 1, "society": "human", "seed": 1, "terms": "7c03c32dbe83a778", "levels": levels}
        (folder / "results.json").write_text(json.dumps(results))


def report(*paths, out):
    done = CliRunner().invoke(
        app, ["report", *map(str, paths), "--out", str(out), "--json"], catch_exceptions=False
    )
    return json.loads(done.stdout)


def walk_to_the_cd(page):
    goal = next(feature.position for feature in ladder_level(1, 1).features if feature.kind == "goal")
    page.say("ready")
    page.until_step("playing")
    while page.topics["phase"]["step"] == "playing":
        if frame := page.topics.get("frame"):
            x, y, _ = frame["me"]["position"]
            yaw = math.degrees(math.atan2(goal[1] - y, goal[0] - x))
            page.say("press", keys={"episode": frame["episode"], "yaw": yaw, "forward": 1})
        page.receive()


def test_names_never_leave_the_folder_or_share_one_and_a_person_has_one():
    names = ["P01", "p-01", "P 01", "../P01", "Zoë", "Zoé", "..", "名", "Weiß", "Weiss", "\ufdfa" * 40]
    folders = [folder_name(name) for name in names]
    assert folders[0] == "p01" and len(set(folders)) == len(names)
    assert all(it.isascii() and it.replace("-", "").isalnum() and len(it) < 100 for it in folders)
    for spellings in ("P01", "p01"), ("Zoë Li", "ZOE\u0308\u00a0 LI"):
        assert len(set(map(folder_name, spellings))) == 1


def test_names_that_are_only_alike_are_never_taken_for_one_person(console, tmp_path):
    trials, studies = tmp_path / "studies/trials", console.hub.studies
    for name in "P01", "P 01", "Weiß":
        store_as_last_release(trials / folder_name(name), name)
    store_as_last_release(trials / "ann", "Bo")
    assert {it["name"] for it in report(trials, out=tmp_path)["players"]} == {"P01", "P 01", "Weiß", "Bo"}
    studies.begin_trial("p 01")
    assert [it["participant"] for it in studies.topics()["trials"] if it["state"] == "open"] == ["P 01"]
    for name, words in [("WEISS", "like 'Weiß'"), ("\uff30\uff10\uff11", "like 'P"), ("Ann", "trial of Bo")]:
        with pytest.raises(BadInput, match=words):
            studies.begin_trial(name)
    assert len(list(trials.iterdir())) == 4


def test_where_there_are_no_locks_a_folder_is_usable_and_that_is_said(tmp_path, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with ResultsFolder(tmp_path, [Job(cams.load_society("reflex"), 1)]) as folder:
        folder.add(Done(Result(1, True, "found")))
    assert f"{tmp_path} cannot be locked (No locks available)" in caplog.text


def test_a_level_in_which_the_bot_was_changed_is_no_result(monkeypatch):
    def change_and_join(match):
        cams.connect("trial").priority("reflex", 3)
        join(match)

    join = Match.join
    monkeypatch.setattr(Match, "join", change_and_join)
    done = run_job(Job(cams.load_society("reflex"), 1, time_limit=0.2, processes=True))
    assert "changed from outside" in done.result.error and not done.trace


def test_a_folder_has_one_writer(console, tmp_path):
    folder, jobs = tmp_path / "studies/trials/p07", [Job(cams.load_society("reflex"), 1)]
    console.hub.studies.begin_trial("P07", "1", 1)
    with Console(port=0, out=tmp_path / "studies") as second:
        assert second.hub.studies.topics()["trials"][0]["state"] == "elsewhere"
        for write in lambda: second.hub.studies.begin_trial("p07", "2"), lambda: ResultsFolder(folder, jobs):
            with pytest.raises(BadInput, match="another console or trial is writing"):
                write()
        console.hub.studies.cancel(str(folder))
        with pytest.raises(BadInput, match="holds a participant's trial"):
            ResultsFolder(folder, jobs)
        second.hub.studies.begin_trial("p07")
    assert (read_plan(folder).participant, read_plan(folder).levels) == ("P07", "1")

    with ResultsFolder(folder.with_name("bot"), jobs) as first:
        first.add(Done(Result(1, True, "found")))
        with pytest.raises(BadInput, match="another console or trial is writing"):
            ResultsFolder(first.path, jobs)
    with pytest.raises(BadInput, match="a trial of the society reflex"):
        console.hub.studies.begin_trial("bot")


def test_opening_a_folder_with_other_levels_or_maps_removes_nothing(tmp_path):
    def folder_of(*levels):
        return ResultsFolder(tmp_path, [Job(cams.load_society("reflex"), level) for level in levels])

    def stored():
        return [it["level"] for it in json.loads((tmp_path / "results.json").read_text())["levels"]]

    with folder_of(1, Map("m", "m", "m", b"one")) as folder:
        folder.add(Done(Result(1, True, "found")))
        folder.add(Done(Result("m", True, "found"), b"on the first map"))
    with folder_of(2, Map("m", "m", "m", b"two")) as folder:
        folder.forget_untraced()
        folder.add(Done(Result(2, True, "found"), b"trace"))
        assert stored() == [1, 2, "m"]
    with folder_of(Map("m", "m", "m", b"two")) as folder:
        assert folder.to_do() == folder.jobs
        folder.add(Done(Result("m", False, "died"), b"on the second map"))
    assert [it.read_bytes() for it in tmp_path.glob("traces/*.replaced")] == [b"on the first map"]


def test_folders_of_the_last_release_are_listed_resumed_and_reported(console, tmp_path):
    trials, studies = tmp_path / "studies/trials", console.hub.studies
    store_as_last_release(trials / "zoe-123abc", unicodedata.normalize("NFD", "Zoë"), traced=(1, 2))
    store_as_last_release(trials / "zo-456def", "ZOË", (3,), (3,))
    store_as_last_release(trials / "p02", "", (), ())
    with pytest.raises(BadInput, match=r"nobody has played .*\(p02\)"):
        report(trials / "p02", out=tmp_path)
    (trials / "p01/traces").mkdir(parents=True)
    shutil.copy(SAMPLES / "trial-v1.json", trials / "p01/trial.json")

    for paths in sorted(trials.iterdir()), [trials.parent]:
        told = report(*paths, out=tmp_path)
        assert [(it["name"], it["finished"]["of"]) for it in told["players"]] == [("ZOË", 3)]
        assert [(it["name"], len(it["dropped"])) for it in told["participants"]] == [("P01", 2), ("p02", 0)]
        assert sum("has not played" in note for note in told["notes"]) == 2
    assert "the page was closed (1); the console was killed (1)" in (tmp_path / "report.html").read_text()

    shutil.rmtree(trials / "zo-456def")
    assert [(it["state"], it["played"]) for it in studies.topics()["trials"]][1:] == [
        ("stopped", 0),
        ("stopped", 1),
    ]
    with pytest.raises(BadInput, match="has played with seed 1"):
        studies.begin_trial("zoë", "1-3", 2)
    with line(studies.begin_trial("zoë", "1-3")) as page:
        assert page.until_step("briefing")["title"] == "Level 3"
    assert [it.level for it in stored_results(trials / "zoe-123abc")] == [1, 2], "level 2 had only its trace"
    studies.begin_trial("P02", "1", 5)
    assert (read_plan(trials / "p02").participant, read_plan(trials / "p02").seed) == ("P02", 5)


def test_each_dropped_attempt_leaves_its_reason_and_no_result(tmp_path, monkeypatch):
    game, level = find_game(), find_game().ladder_map(1, 1)

    def attempt(seconds, presses=math.inf, keys=(), **limits):
        with monkeypatch.context() as patch:
            patch.setattr(type(game), "ladder_map", lambda *_: level.within(seconds))
            for name in "MAX_SILENT_SECONDS", "LAST_SILENT_SECONDS", "MAX_IDLE_SECONDS":
                patch.setattr(seat, name, limits.get(name, math.inf))
            page.say("ready")
            page.until("phase", lambda phase: phase["step"] != "briefing")
            while page.topics["phase"]["step"] != "briefing":
                if (frame := page.receive().get("frame")) and (presses := presses - 1) >= 0:
                    page.say("press", keys={"episode": frame["episode"], **dict(keys)})
        return page.topics["phase"]["note"]

    def fail(*_):
        raise ZeroDivisionError("a mistake")

    with (
        Console(port=0, out=tmp_path) as console,
        line(link := console.hub.studies.begin_trial("P01", "1")) as page,
    ):
        page.until_step("briefing")
        assert "Nobody was at the controls" in attempt(0.5)
        attempt(0.8, presses=2, keys={"fire": True}, LAST_SILENT_SECONDS=0.0)
        with monkeypatch.context() as patch:
            patch.setattr(type(game), "host", fail)
            page.say("ready")
            page.until("phase", lambda phase: "Something went wrong" in phase.get("note", ""))
        page.say("ready")
        episode = page.until("frame")["episode"]
        with line(link) as other:
            assert "another page is playing" in other.refusal_of("press", keys={"episode": episode})
        console.__exit__()  # While the page is still open.
    assert [it.reason for it in read_plan(tmp_path / "trials/p01").dropped] == [
        seat.NOBODY,
        seat.SILENT,
        "a fault: a mistake",
        "the console was stopped",
    ]
    assert [it.name for it in tmp_path.glob("trials/p01/**/*.json*")] == ["trial.json"]


def test_a_result_that_was_never_saved_is_put_elsewhere_and_counts_once_it_is_back(tmp_path, monkeypatch):
    folder = tmp_path / "trials/p01"
    monkeypatch.setattr(tempfile, "tempdir", str(spare := tmp_path / "t"))
    spare.mkdir()
    with (
        Console(port=0, out=tmp_path) as console,
        line(console.hub.studies.begin_trial("P01", "1"), "") as page,
    ):
        page.until_step("briefing")
        (folder / "traces").rmdir()
        (folder / "traces").touch()
        with line(console.hub.studies.topics()["trials"][0]["link"], "scripted"):
            walk_to_the_cd(page)
        wait_for(lambda: console.hub.studies.topics()["trials"][0]["unsaved"], "the failure")
        with pytest.raises(Failure, match="so that no result is lost"):
            console.hub.studies.cancel(str(folder))
    assert not console.hub.studies.are_saved
    (folder / "traces").unlink()
    shutil.copytree(*spare.glob("dca-unsaved-*"), folder, dirs_exist_ok=True)
    assert read_trace(folder / "traces/level-001.jsonl").header.player == Author("human", "P01")
    with Console(port=0, out=tmp_path) as console:
        console.hub.studies.begin_trial("P01")
    assert [it.verdict for it in stored_results(folder)] == ["found"] and not read_plan(folder).dropped
