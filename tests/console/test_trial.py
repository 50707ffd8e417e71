import math

from dca_nodes.console.studies.trial import folder_name
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.registry import find_game
from dca_nodes.games.traces import Author
from tests.console_support import line


def test_names_never_leave_the_folder_or_share_one():
    names = ["P01", "p-01", "P 01", "../P01", "Zoë", "Zoé", "..", "名"]
    folders = [folder_name(name) for name in names]
    assert folders[0] == "p01" and len(set(folders)) == len(names)
    assert all(folder.isascii() and folder.replace("-", "").isalnum() for folder in folders)


def test_a_page_that_repeats_idle_keys_until_time_runs_out_has_not_played(console, tmp_path, monkeypatch):
    short = find_game().ladder_map(1, 1).within(0.8)
    monkeypatch.setattr(type(find_game()), "ladder_map", lambda *_: short)
    with line(console.hub.studies.begin_trial("P01", "1", 1)) as page:
        page.until_step("briefing")
        page.say("ready")
        while "note" not in page.topics["phase"]:
            if frame := page.receive().get("frame"):
                page.say("press", keys={"episode": frame["episode"]})
        assert "Nobody was at the controls" in page.topics["phase"]["note"]
    assert not list(tmp_path.glob("studies/**/*.json*"))


def test_an_abandoned_level_leaves_nothing_and_a_finished_one_is_not_played_again(console, tmp_path):
    link, trace = (
        console.hub.studies.begin_trial("P01", "1", 1),
        tmp_path / "studies/trials/p01/traces/level-001.jsonl",
    )
    goal = next(feature.position for feature in ladder_level(1, 1).features if feature.kind == "goal")
    with line(link, query="") as page:
        page.until_step("briefing")
        page.say("ready")
        page.until_step("playing")
    with line(console.address) as organiser:
        organiser.until("trials", lambda trials: trials[0]["step"] == "away")

    with line(link, query="") as page:
        assert "starts again" in page.until_step("briefing")["note"]
        assert not trace.exists()
        page.say("ready")
        while frame := page.until_step("playing") and page.until("frame"):
            x, y, _ = frame["me"]["position"]
            yaw = math.degrees(math.atan2(goal[1] - y, goal[0] - x))
            page.say("press", keys={"episode": frame["episode"], "yaw": yaw, "forward": 1})
            if page.until("frame", lambda newer, shown=frame: newer != shown) is None:
                break
        assert "You found the CD" in page.until_step("done")["note"]
    assert read_trace(trace).header.player == Author("human", "P01")

    with line(console.hub.studies.begin_trial("p01", "1-2", 1)) as page:
        assert page.until_step("briefing")["title"] == "Level 2"
