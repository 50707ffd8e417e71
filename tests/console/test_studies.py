"""Trials and contests in a real Chromium: what is dropped, what is kept, and what a restart leaves."""

import json
import math
import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

import cams
from dca_nodes.console import Console
from dca_nodes.console.studies import seat
from dca_nodes.console.studies.botprize.ratings import read_ratings
from dca_nodes.evaluation.trials.participants import stored_results
from tests.browser_support import without_webgl
from tests.console.test_orders import steer
from tests.console.test_trial import report, store_as_last_release, walk_to_the_cd
from tests.console_support import line, request
from tests.dca_support import alive, read_until, started, wait_for

MARKUP = "<img src=x><b>bold"
SAMPLES = Path(__file__).parents[1] / "samples"


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def panel_of(organiser, name):
    return organiser.get_by_role("region", name=name, exact=True)


def link_of(organiser, name):
    return organiser.get_by_label(f"Open the page of {name}").get_attribute("href")


def change(organiser, panel, **fields):
    press(panel, "Change…")
    for label, text in fields.items():
        organiser.get_by_role("dialog").get_by_label(label).fill(text)
    press(organiser, "Save and go on")


def test_a_trial_outlasts_absences_a_second_console_a_kill_and_a_failed_save(tabs, tmp_path, monkeypatch):
    out = tmp_path / "studies"
    folder = out / "trials/p01"
    with started("dca", "console", "--port", 0, "--out", out, "--trial", "P01", "--levels", 1) as first:
        link, address = re.findall(r"http://\S+/", read_until(first, "Ctrl-C"))
        organiser = tabs.open(address + "#studies")
        panel = panel_of(organiser, "P01")
        onlooker = close_the_page_that_plays(tabs, link, panel)
        refuse_a_second_console(tabs, out)

        with line(link) as page:
            page.until_step("briefing")
            page.say("ready")
            page.until_step("playing")
            family = psutil.Process(first.pid).children(recursive=True)
            first.kill()
            first.wait()
    wait_for(lambda: not alive(family), "the game's server to end")
    stored = b"".join(it.read_bytes() for it in tmp_path.rglob("*") if it.is_file())
    assert urlsplit(address).path.strip("/").encode() not in stored

    store_as_last_release(out / "trials/p02", "P02")
    (out / "trials/p03").mkdir()
    (out / "trials/p03/results.json").write_text("{")
    with Console(port=urlsplit(address).port, out=out) as console:
        expect(onlooker.locator("#outdated")).to_contain_text("earlier run of the console. Ask whoever")
        expect(organiser.locator("#outdated")).to_contain_text("earlier run of the console. Open the new")
        assert [request(it)[0] for it in (link, address, link[:-2] + "x/")] == [410, 410, 403]
        onlooker.close()
        organiser.close()

        organiser = tabs.open(console.address + "#studies")
        expect(panel_of(organiser, "P02")).to_contain_text("1 of 100 levels played")
        expect(panel_of(organiser, "p03")).to_contain_text("is not a results file")
        panel = panel_of(organiser, "P01")
        expect(panel.locator(".dropped td:last-child")).to_have_text([seat.CLOSED, "the console was killed"])
        begin(organiser, "P 01")
        expect(organiser.locator("#new-trial .error")).to_contain_text("is very like 'P01'")
        begin(organiser, "p01")
        leave_the_controls(tabs, link_of(organiser, "P01"), panel, monkeypatch)
        with line(link_of(organiser, "P01")) as page:
            keep_a_result_until_it_is_saved(page, panel, folder)
            change(organiser, panel, Levels="1-2")
            assert page.until_step("briefing")["title"] == "Level 2"
            press(panel, "Cancel")
            page.until_step("closed")
            expect(panel).to_contain_text(re.compile("cancelled.*1 of 2 levels played"))
            press(panel, "Resume")
            page.until_step("briefing")
        shutil.rmtree(out / "trials/p03")
        begin(organiser, "P04")
        expect(organiser.locator("#trials h2")).to_have_text(["P01", "P02", "P04"])

        told = report(*sorted(out.glob("trials/*")), out=tmp_path)
        assert {it["name"] for it in told["players"]} == {"scripted browser (P01)", "P02"}
        with without_webgl(tabs).open(link_of(organiser, "P04")) as blind:
            expect(blind.locator("#overlay")).to_contain_text("This browser cannot show the game")
            expect(blind.locator("#overlay button")).to_have_count(0)
    with tabs.open((tmp_path / "report.html").as_uri()) as page:
        expect(page.get_by_text("P04 has not played any level")).to_be_visible()
        expect(page.get_by_text("P01 has 4 dropped attempts")).to_be_visible()


def begin(organiser, name):
    organiser.get_by_label("Participant").fill(name)
    press(organiser, "Begin the trial")


def leave_the_controls(tabs, link, panel, monkeypatch):
    for name in "MAX_SILENT_SECONDS", "MAX_IDLE_SECONDS":
        monkeypatch.setattr(seat, name, math.inf)
    with tabs.open(link) as player:
        for limit, reason in ("MAX_IDLE_SECONDS", seat.NOBODY), ("MAX_SILENT_SECONDS", seat.SILENT):
            press(player, "Start")
            expect(panel).to_contain_text("playing")
            if reason == seat.SILENT:
                player.keyboard.press("Escape")
            with monkeypatch.context() as patch:
                patch.setattr(seat, limit, 0.3)
                expect(player.locator("#overlay")).to_contain_text(f"{reason.capitalize()}, so the level")
            expect(panel.locator(".dropped td").last).to_have_text(reason)


def close_the_page_that_plays(tabs, link, panel):
    onlooker, player = (tabs.open(link) for _ in range(2))
    press(player, "Start")
    expect(panel).to_contain_text("playing")
    player.close()
    expect(panel).to_contain_text("1 dropped attempt")
    expect(onlooker.locator("#overlay")).to_contain_text("The page was closed, so the level starts again.")
    return onlooker


def refuse_a_second_console(tabs, out):
    with Console(port=0, out=out) as second, tabs.open(second.address + "#studies") as page:
        expect(panel_of(page, "P01")).to_contain_text("open in another console")
        begin(page, "p01")
        expect(page.locator("#new-trial .error")).to_contain_text("another console or trial is writing")


def keep_a_result_until_it_is_saved(page, panel, folder):
    page.until_step("briefing")
    (folder / "results.csv").mkdir()
    walk_to_the_cd(page)
    expect(panel.locator(".alarm")).to_contain_text("Not saved: cannot write to")
    (folder / "results.csv").rmdir()
    expect(panel.locator(".alarm")).to_be_empty()
    assert [it.verdict for it in stored_results(folder)] == ["found"]
    page.until_step("done")


def test_a_game_counts_once_both_have_played_and_the_judge_is_never_told_who_the_bot_is(
    console, tabs, tmp_path, monkeypatch
):
    for name in "MAX_SILENT_SECONDS", "LAST_SILENT_SECONDS", "MAX_IDLE_SECONDS":
        monkeypatch.setattr(seat, name, math.inf)  # A busy machine may stall a page.
    path = tmp_path / "studies/botprize-1/ratings.json"
    organiser = tabs.open(console.address + "#studies")
    fields = {"Judges": MARKUP, "Confederates": "helper", "Bots": "human", "Minutes": "60"}
    for label, text in fields.items():
        organiser.locator("#new-contest").get_by_label(label).fill(text)
    press(organiser, "Draw up the rounds")
    expect(organiser.locator("#new-contest .error")).to_contain_text("human is no bot")
    organiser.locator("#new-contest").get_by_label("Bots").fill("reflex")
    organiser.get_by_role("button", name="Draw up the rounds").dblclick()
    panel, updates = panel_of(organiser, "botprize-1"), []
    judge = tabs.open(link_of(organiser, MARKUP), on_update=updates.append)
    with line(link_of(organiser, "helper")) as confederate:
        change_the_bot(console, judge, confederate)
        expect(panel.locator(".dropped")).to_contain_text("the bot was changed during the game")
        change(organiser, panel, Minutes="0.025")
        expect(judge.locator("#overlay")).to_contain_text("You have 2 seconds")
        assert play(judge, confederate) == "briefing"
        expect(panel.locator(".dropped")).to_contain_text("confederate: nobody was at the controls")
        # On a busy machine a page may miss so short a game.
        wait_for(lambda: play(judge, confederate, forward=1) == "done", "a game that counts")
    rate(judge, panel, path)
    assert [it.name for it in path.parent.parent.iterdir()] == ["botprize-1"]

    assert {name for update in updates for name in update} == {"role", "phase", "place", "frame"}
    assert any(update.get("frame") for update in updates)
    told = json.dumps([update | {"place": None} for update in updates])
    assert not re.search(r"bot|reflex|helper|confederate|human", told)

    organiser.locator("#file").set_input_files(SAMPLES / "ratings-v1.json")
    expect(panel_of(organiser, "ratings-v1.json")).to_contain_text("confederate script")
    change_a_stored_contest(organiser, path.parent.with_name("botprize-2"))


def change_the_bot(console, judge, confederate):
    press(judge, "I am ready")
    confederate.say("ready")
    confederate.until_step("playing")
    assert "playing in a BotPrize game" in steer(console, "reflex", "takeover")
    with suppress(cams.CamsError):  # The game may be over before the change has settled.
        cams.connect("reflex").pause("reflex")
    confederate.until_step("briefing")
    expect(judge.locator("#overlay")).to_contain_text("That round was interrupted")


def play(judge, confederate, **keys):
    """Returns the confederate's step after the game."""
    press(judge, "I am ready")
    expect(judge.get_by_text("Waiting for the others")).to_be_visible()
    judge.keyboard.down("w")
    confederate.say("ready")
    confederate.until_step("playing")
    while confederate.topics["phase"]["step"] == "playing":
        if frame := confederate.receive().get("frame"):
            confederate.say("press", keys={"episode": frame["episode"], **keys})
    judge.keyboard.up("w")
    return confederate.topics["phase"]["step"]


def rate(judge, panel, path):
    humanness = panel.get_by_role("table", name="Humanness ratings").locator("td")
    aliases = read_ratings(path).games[0].aliases
    judge.get_by_role("group", name=aliases["bot"]).get_by_text("4").click()
    expect(judge.locator("[aria-pressed=true]")).to_have_text("4")
    assert read_ratings(path).games[0].ratings == {"bot": 4}
    path.rename(path.with_suffix(".old"))
    path.mkdir()
    judge.get_by_role("group", name=aliases["confederate"]).get_by_text("1").click()
    expect(panel.locator(".alarm")).to_contain_text("Not saved")
    expect(humanness).to_have_text(["reflex", "\N{EN DASH}", "0"])
    press(judge, "Finish the round")
    expect(humanness).to_have_text(["reflex", "4.0", "1"])
    path.rmdir()
    expect(panel.locator(".alarm")).to_be_empty()
    (game,) = read_ratings(path).games
    assert game.judged and game.scripted
    expect(panel.get_by_role("table", name="Game scores").locator("td").last).to_have_text(
        str(game.scores["bot"])
    )


def change_a_stored_contest(organiser, folder):
    folder.mkdir()
    shutil.copy(SAMPLES / "ratings-v2.json", folder / "ratings.json")
    panel = panel_of(organiser, folder.name)
    expect(panel).to_contain_text("2 dropped games")
    change(organiser, panel, Judges="Cy\nBo")
    expect(organiser.get_by_role("dialog")).to_contain_text("Ann, Di and reflex have played in round 1")
    organiser.get_by_role("dialog").get_by_label("Judges").fill("ANN\nCy")
    press(organiser, "Save and go on")
    expect(panel.locator(".invitation b")).to_have_text(["ANN", "Cy", "Di", "Ed"])
    press(panel, "Cancel")
    expect(panel.locator("header .chip")).to_have_text("cancelled")
    ratings = read_ratings(folder / "ratings.json")
    assert ratings.cancelled and ratings.games[0].judged and len(ratings.dropped) == 2
