"""`dca play human` on the ladder, in a real Chromium."""

import re
import signal
from contextlib import suppress

from playwright.sync_api import expect

import cams
from cams._society.file import to_toml
from dca_nodes.console.studies.seat import NOBODY
from dca_nodes.evaluation.played import read_result
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials.participants import read_plan
from dca_nodes.evaluation.trials.results import read_results
from dca_nodes.games.traces import Author
from tests.browser_support import until_topic
from tests.cli.test_console import address_in
from tests.console.test_trial import report
from tests.console_support import line, patient
from tests.dca_support import read_until, run, started


def refusal_of_play(out):
    return run("dca", "play", "human", "--out", out, status=2).stderr


def test_each_level_waits_for_the_controls_and_is_told_saved_and_marked(tabs, tmp_path):
    (file := tmp_path / "human.toml").write_text(to_toml(patient("human")))
    arguments = "--levels", "1-2", "--name", "Ann", "--out", (out := tmp_path / "ann")
    with started("dca", "play", file, *arguments, cwd=tmp_path) as process:
        page = tabs.open(address_in(read_until(process, "Console: "), "Console") + "#play")
        expect(page.locator("#overlay")).to_contain_text("The clock starts when you take the controls")
        until_topic(page, "frame", "frame.time > 2 && (window.waited = frame)")
        page.get_by_role("button", name="Take the controls").click()
        until_topic(page, "frame", "frame.episode !== waited.episode")
        # The CD lies by the wall ahead, to the left. Sliding along that wall finds it at any frame rate.
        page.keyboard.down("w")
        until_topic(page, "frame", "frame.me.position[1] < -190")
        page.keyboard.down("a")
        expect(page.locator("#overlay")).to_contain_text(re.compile("Next: level 2.*You found the CD in"))
        told = re.search(r"CD in (\S+) s", page.locator("#overlay").inner_text())[1]
        assert f"found the CD after {told} s" in (
            output := read_until(process, "(Round the corner) begins when")
        )
        assert f"saved in {out}" in output
        assert not read_result(out).changed
        assert "another game is being played into" in refusal_of_play(out)
        page.get_by_role("button", name="Take the controls").click()
        until_topic(page, "attempt", "attempt.step === 'playing'")
        cams.connect("human").priority("human", 3)
        process.send_signal(signal.SIGINT)
        assert f"traces are in {out}" in process.communicate()[0]

    trace, (result,) = read_trace(out / "traces/level-001.jsonl"), read_results(out / "results.json").levels
    assert (trace.header.player.name, trace.touches[-1].feature) == ("scripted browser (Ann)", "cd-1")
    assert result.frames == round(10 * float(told))
    assert read_result(out).changed
    told = report(out, out=tmp_path)
    assert [it["name"] for it in told["players"]] == ["scripted browser (Ann)"]
    assert "Ann has 1 dropped attempt, left out: the game was stopped (1)." in told["notes"]


def test_monsters_wait_too_and_only_a_persons_own_play_is_saved_as_human(tmp_path):
    (file := tmp_path / "human.toml").write_text(to_toml(patient("human")))
    with started("dca", "play", file, "--levels", "60-61", "--limit", 3, cwd=tmp_path) as process:
        with line(address_in(read_until(process, "Console: "), "Console"), "source=live/human") as page:

            def play(until, **keys):
                while until not in page.topics["attempt"].get("note", ""):
                    page.say("press", keys={"episode": page.topics["frame"]["episode"], **keys})
                    page.receive()

            page.until("attempt")
            before = page.until("frame")
            after = page.until("frame", lambda frame: frame["time"] > before["time"] + 1.5)
            assert after["figures"] == before["figures"]
            assert not after["me"]["on_ground"], "the player has yet to drop from where it appeared"
            play("Nobody was at the controls")
            assert not list(tmp_path.glob("results/*/traces"))
            play("Time ran out after", grip=1, fire=True)
        with suppress(cams.CamsError):  # The last level may be over before the swap has settled.
            cams.connect("human").swap("human", "reflex")
        folder = tmp_path / re.search(r"traces are in (\S+)", read_until(process, "traces are in"))[1]
    authors = [read_trace(folder / f"traces/level-0{level}.jsonl").header.player for level in (60, 61)]
    assert authors == [Author("human", "player"), Author("society", "scripted society (player)")]
    assert {(it.level, it.reason) for it in read_plan(folder).dropped} == {(60, NOBODY)}
    assert "holds the results of another game" in refusal_of_play(folder)
