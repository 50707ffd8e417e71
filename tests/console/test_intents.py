"""Intents on the page, in a real Chromium."""

import math
import re

import msgspec
from playwright.sync_api import expect

import cams
from dca_nodes.console.topics import Mind, ScreenFrame
from dca_nodes.games.api import Hosting, Object
from dca_nodes.games.registry import find_game
from dca_nodes.match.aim import with_aim
from dca_nodes.messages import Action, Intent, IntentReport, Kind, Player, Proposal
from tests.browser_support import labels_cut_off, until_topic
from tests.console_support import patient
from tests.dca_support import wait_for

MARKUP = "<img src=x><b>bold"
RULE = "IF not opponent weak THEN fight WITH reward 0.900"
ROUTE = ((50.0, 0.0, 24.0), (100.0, 0.0, 24.0))


def publish(page, **topics):
    script = """async (news) => {
        (await import("./link.js")).publish(JSON.parse(news));
        await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    }"""
    page.evaluate(script, msgspec.json.encode(topics).decode())


def pixel_of(page, place):
    """Where a place is on the map, worked out from what the page finds at two pixels."""
    script = """async ([x, y]) => {
        const { pointedAt } = await import("./game/scene.js");
        const { width, height } = document.getElementById("overhead").getBoundingClientRect();
        const floors = [-60, -50, -40, 40, 50, 60].map((step) => width / 2 + step)
            .map((left) => [left, pointedAt(left, height / 2)?.place]).filter(([, place]) => place);
        if (floors.length < 2) return null;
        const [[left, a], [right, b]] = [floors[0], floors.at(-1)];
        const scale = (right - left) / (b[0] - a[0]);
        return { x: left + (x - a[0]) * scale, y: height / 2 - (y - a[1]) * scale };
    }"""
    return wait_for(lambda: page.evaluate(script, list(place)), "the map")


def click(page, place, choice="Go"):
    """Returns what the page asked for."""
    page.get_by_label(choice, exact=True).check()
    with page.expect_request("**/societies/*") as asked:
        page.locator("#overhead").click(position=pixel_of(page, place))
    return asked.value.post_data_json


def is_marked(page, place):
    script = """(canvas, { x, y }) => {
        const box = [x - 16, y - 16, 32, 32].map((length) => length * devicePixelRatio);
        const { data } = canvas.getContext("2d").getImageData(...box);
        return data.some((red, at) => at % 4 === 0 && red > 200 && data[at + 2] > data[at + 1] + 50);
    }"""
    return page.locator("#overhead").evaluate(script, pixel_of(page, place))


def test_intents_and_clicks_in_a_society_with_no_game(console, tabs):
    """Only the test gives the page frames."""
    nodes = {name: name for name in ("memory", "reflex", "action")}
    with cams.launch(cams.Society.of(nodes, ["memory -> reflex -> action"])):
        page = tabs.open(console.address)
        expect(page.locator("[data-node=reflex]")).to_be_visible()
        the_chain_tells_what_is_absent_and_who_has_the_move_instead(page)
        a_click_asks_for_what_is_under_it_and_a_society_without_a_planner_says_so(page)
        a_click_means_the_highest_floor_that_is_not_overhead(page)


def the_chain_tells_what_is_absent_and_who_has_the_move_instead(page):
    def chain(action, **proposals):
        publish(page, mind=Mind(action, proposals), frame=ScreenFrame(1, 0, 0.1, Player((0, 0, 24)), [], ()))
        return page.locator("#chain p").all_text_contents()

    assert chain(Action()) == ["none"] * 4
    own = Action(winners={"move": "planner"}, layer="explore", why="no CD yet", route=ROUTE)
    assert chain(own) == [
        "none",
        "none: planner follows its own goal",
        "2 points, to explore",
        "explore: no CD yet",
    ]
    assert not is_marked(page, (600, 300))

    intent = Intent("go", (600.0, 300.0, 24.0), why=RULE, sender="tactics")
    planned = Proposal("go", why="on the way", route=ROUTE, intent=intent)
    dodge = Action(winners={"move": "reflex", "look": "planner"}, layer="dodge", why=MARKUP)
    assert chain(dodge, planner=planned) == [
        RULE,
        "go to (600, 300, 24), weight 1",
        "2 points, to go",
        f"reflex has the move instead. dodge: {MARKUP}",
    ]
    expect(page.locator("#chain b")).to_have_text(["tactics", "tactics", "planner", "reflex"])
    expect(page.locator("#chain .outvoted")).to_have_count(3)
    assert is_marked(page, (600, 300))

    publish(
        page, endings=[IntentReport(intent, "met", "arrived"), IntentReport(intent, "failed", MARKUP, 61)]
    )
    expect(page.locator("#endings .chip")).to_have_text(["failed", "met"])
    expect(page.locator("#endings li").first).to_contain_text(f"tactics go to (600, 300, 24): {MARKUP}1:01")


def a_click_asks_for_what_is_under_it_and_a_society_without_a_planner_says_so(page):
    figures = [
        Object(7, Kind.PLAYER, "player", (500, 0, 24), seen=True),
        Object(8, Kind.HEALTH, "medkit", (-500, 0, 16), seen=True),
        Object(9, Kind.PLAYER, "player", (0, 500, 24)),
    ]
    publish(page, mind=None, frame=ScreenFrame(3, 0, 0.1, Player((0, 0, 24)), figures, ()))
    for place, choice, kind, thing in [
        ((500, 0), "Go", "fight", 7),
        ((-500, 0), "Go", "fetch", 8),
        ((0, 500), "Go", "go", None),
        ((500, 0), "Keep away", "keep away", 7),
        ((-500, 0), "Hold", "hold", None),
    ]:
        asked = click(page, place, choice)
        assert (asked["kind"], asked.get("thing"), asked["episode"]) == (kind, thing, 3)
        expect(page.locator("#outcome")).to_contain_text("takes intents; play a society such as planner")


def a_click_means_the_highest_floor_that_is_not_overhead(page):
    script = """async () => {
        const { floorAt } = await import("./game/floorplan.js");
        const floor = (low, high) => [[0, 0, low], [0, 100, low], [100, 0, high]]
            .flatMap((at) => [...at, 0, 0, 1, 0, 0]);
        const vertices = new Float32Array([...floor(0, 50), ...floor(200, 200)]);
        const mesh = { vertices, batches: [{ model: 0, first: 0, count: 6 }] };
        return [[[40, 10], 31], [[40, 10], 255], [[40, 10], -500], [[90, 90], 31]]
            .map((at) => floorAt(mesh, [], ...at));
    }"""
    assert page.evaluate(script) == [20, 200, 20, None]


def record_some_ticks(live, recorder):
    with live.client.tap({"action": [Action]}) as tap:
        for _ in range(10):
            wait_for(lambda: tap.receive(0.1), "a tick")
            recorder.record(0.1)


def test_full_shows_its_chain_and_obeys_the_map_with_human_aim(console, tabs, tmp_path):
    game, spot = find_game(), (250, 280)
    with game.host(game.read_map("courtyard"), Hosting(players=2)) as session:
        full = patient("full", **session.settings).configure("tactics", rules=[RULE], frozen=True)
        with cams.launch(with_aim(full, "human")) as live:
            page = tabs.open(console.address)
            check_the_graph(page)
            with cams.launch(patient("reflex", **session.settings)):
                page.get_by_role("link", name="Learning").click()
                expect(page.locator("[data-network=tactics] .firing")).to_contain_text("THEN fight")
                expect(page.locator("[data-network=tactics] [aria-current=true]")).to_have_count(1)
                page.get_by_role("link", name="Watch").click()
                expect(page.locator("#chain")).to_have_text(
                    re.compile("ruletacticsIF .* THEN fight.*intenttacticsfight.*actionplanner")
                )
            until_topic(page, "frame", "frame.me.health > 0")

            with cams.Recorder(live.client, tmp_path / "play.mcap") as recorder:
                # A backlog is written node by node, and would put later reports before the first frame.
                record_some_ticks(live, recorder)
                place = click(page, spot, "Hold")["place"]
                assert math.dist(place, (*spot, 24)) < 16 and place[2] == 24
                until_topic(
                    page,
                    "frame",
                    f"Math.hypot(frame.me.position[0] - {place[0]}, frame.me.position[1] - {place[1]}) < 64",
                )
                expect(page.locator("#outcome")).to_have_text("hold: under way")
                page.get_by_role("button", name="Cancel").click()
                expect(page.locator("#outcome")).to_have_text("cancelled")
                expect(page.locator("#endings")).to_contain_text("withdrawn")
                until_topic(page, "mind", "!mind.remembered.some(({ thing }) => thing.kind === 'player')")
                click(page, (-250, -280))
                expect(page.locator("#outcome")).to_have_text("go: met, arrived")
                click(page, spot, "Hold")
                expect(page.locator("[data-link=intent]")).to_contain_text("guidehold")
                record_some_ticks(live, recorder)
            page.locator("#overhead").click(position={"x": 2, "y": 2})
            expect(page.locator("#outcome")).to_contain_text("no floor there")

    page.locator("#file").set_input_files(tmp_path / "play.mcap")
    expect(page.locator("#timeline")).to_be_visible()
    page.locator("#slider").press("End")
    expect(page.locator("[data-link=intent]")).to_contain_text("guidehold")
    expect(page.locator("#endings")).to_contain_text("arrived")
    expect(page.locator("#orders")).to_be_hidden()
    page.locator("#slider").press("Home")
    expect(page.locator("#endings")).not_to_contain_text("arrived")


def check_the_graph(page):
    ranks = "ranks => ranks.map((rank) => [...rank.children].map((node) => node.dataset.node).join(' '))"
    expect(page.locator("[data-node=bpnn]")).to_have_attribute("data-state", "paused")
    assert page.locator(".rank").evaluate_all(ranks) == [
        "body",
        "percept surveyor",
        "memory",
        "reflex role tactics weapon bpnn",
        "planner",
        "focus action",
        "effector",
    ]
    expect(page.locator("#links .back")).to_have_count(8)
    expect(page.locator("#links .resting")).to_have_count(2)
    expect(page.locator("#links .down")).to_have_count(0)
    expect(page.locator("#problems")).to_be_hidden()
    small = page.viewport_size
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.locator(".node.winning").first).to_be_visible()
    assert labels_cut_off(page) == []
    page.set_viewport_size(small)
