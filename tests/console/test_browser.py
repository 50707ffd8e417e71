"""The page in a real Chromium, with the real Quake II server behind it."""

import re

from msgspec.structs import replace
from playwright.sync_api import expect

import cams
from dca_nodes.games.quake2.levels import ladder_level
from dca_nodes.games.quake2.server import Server
from tests.browser_support import colours_in, until_topic
from tests.console_support import line, origin_of, patient, write_trace
from tests.dca_support import wait_for

MARKUP = "<img src=x><b>bold"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_without_the_token_there_is_no_page(console, tabs):
    page = tabs.context.new_page()
    assert page.goto(origin_of(console.address)).status == 403
    expect(page.locator("body")).to_contain_text("lacks a valid token")
    expect(tabs.open(console.address).get_by_text("No society is running")).to_be_visible()


def test_watch_take_over_and_replay_a_live_society(console, tabs, tmp_path):
    with Server(lockstep=False) as server:
        server.load("level", ladder_level(5, 1).bsp())
        with cams.launch(patient("falcon", server=server.address)) as live:
            page = tabs.open(console.address)
            expect(page.locator("[data-node=behaviour]")).to_contain_text("all but weapon")
            with cams.Recorder(live.client, tmp_path / "play.mcap") as recorder:
                wait_for(lambda: recorder.record(0.2) and recorder.count > 100, "something to record")
            page.get_by_role("link", name="Learning").click()
            expect(page.locator("[data-network=behaviour] li").first).to_contain_text("THEN")
            page.get_by_role("link", name="Logs").click()
            expect(page.locator("#lines")).to_contain_text("entered")
            take_over_and_hand_back(page, live.client)
            page.get_by_role("link", name="Watch").click()
    expect(page.locator("#banner")).to_contain_text("has ended")

    page.locator("#file").set_input_files(tmp_path / "play.mcap")
    expect(page.locator("#timeline")).to_be_visible()
    page.locator("#slider").press("End")
    expect(page.locator("[data-node=weapon]")).to_have_attribute("data-state", "recorded")
    expect(page.locator("[data-part=move]")).to_contain_text("behaviour")


def take_over_and_hand_back(page, client):
    page.get_by_role("link", name="Play").click()
    with line(page.get_by_role("link", name="Guest's page").get_attribute("href")) as guest:
        guest.until_step("waiting")
        assert guest.topics["frame"] is None, "a guest sees nothing of the bot's play"
        press(page, "Take over")
        guest.until("frame")
        assert guest.topics.keys() == {"role", "phase", "place", "frame"}
    press(page, "Take the controls")
    until_topic(page, "mind", "mind.action.winners.move === 'human'")
    page.wait_for_function("() => document.pointerLockElement")
    page.mouse.move(200, 300)
    page.mouse.move(200, -2000)
    until_topic(page, "frame", "Math.abs(frame.me.pitch) > 80")
    assert client.society().is_paused("behaviour")
    page.keyboard.press("Escape")
    press(page, "Hand back to the bot")
    expect(page.get_by_text("A bot is playing")).to_be_visible()
    assert not client.society().is_paused("behaviour")


def test_delays_idle_links_and_problems_are_shown_and_a_new_figure_redraws_no_card(
    console, tabs, monkeypatch
):
    ps, far = cams.Client.ps, {"round_trip": 0.12, "problems": (MARKUP,)}

    def as_if_far(client):
        status = ps(client)
        return replace(
            status,
            hosts=[replace(host, round_trip=far["round_trip"]) for host in status.hosts],
            nodes=[replace(node, late=2, dropped=5) for node in status.nodes],
            links=[replace(link, idle=link.sender == "memory") for link in status.links],
            ticks=replace(status.ticks, age=0.165, round_trip=0.04),
            problems=far["problems"],
        )

    monkeypatch.setattr(cams.Client, "ps", as_if_far)
    nodes = {name: name for name in ("memory", "reflex", "action")}
    with cams.launch(cams.Society.of(nodes, ["memory -> reflex -> action"])):
        page = tabs.open(console.address)
        expect(page.locator(".host h3")).to_contain_text("round trip 120 ms")
        expect(page.locator("#delay")).to_have_text(re.compile("165 ms old.*game server takes 40 ms"))
        expect(page.locator("[data-node=reflex]")).to_contain_text("2 late, 5 dropped")
        expect(page.locator("#problems li")).to_have_text([MARKUP])
        expect(page.locator("#links .idle")).to_have_count(1)
        page.locator("[data-node=reflex]").click()
        expect(page.locator("#inspector li")).to_contain_text(["memory → reflexidle", "reflex → action"])

        far.update(round_trip=0.2, problems=())
        expect(page.locator(".host h3")).to_contain_text("round trip 200 ms")
        expect(page.locator("#problems")).to_be_hidden()
        expect(page.locator("[data-node=reflex]")).to_be_focused()


def test_a_trace_is_drawn_and_follows_the_slider_and_its_words_stay_text(console, tabs, tmp_path):
    console.hub.open(write_trace(tmp_path / "trace.jsonl", MARKUP), MARKUP)
    page = tabs.open(console.address)
    expect(page.locator("#health")).to_have_text("100")
    page.locator("#slider").fill("30")
    expect(page.locator("#health")).to_have_text("70")
    expect(page.locator("#proposals")).to_contain_text(MARKUP)
    expect(page.locator("#source")).to_have_text(MARKUP)
    page.locator("#hud").evaluate("hud => hud.style.opacity = 0")
    wait_for(lambda: colours_in(page.locator("#camera")) > 500, "the first-person view")
    page.locator("#source").select_option(console.hub.open(write_trace(tmp_path / "short.jsonl", frames=21)))
    expect(page.locator("#elapsed")).to_have_text("0:00 / 0:02")
