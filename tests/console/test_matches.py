"""Teams, flags and intents on the map, and people who join a match. The servers are real."""

import contextlib
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from playwright.sync_api import expect

import cams
from dca_nodes.console import Console
from dca_nodes.console.joining import entrance
from dca_nodes.console.joining.venue import Shown, venue_of
from dca_nodes.console.steering import Roles
from dca_nodes.console.topics import Mind, ScreenFrame
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.evaluation.duel.posting import Standing
from dca_nodes.evaluation.duel.results import read_scores, write_results
from dca_nodes.evaluation.played import GameSaver, read_result
from dca_nodes.games.api import Board, Hosting, Member, Mode, Object, Session
from dca_nodes.games.registry import find_game
from dca_nodes.games.traces import Author
from dca_nodes.match.lineup import Place
from dca_nodes.match.loop import Match
from dca_nodes.match.notices import posted
from dca_nodes.match.societies import in_game, on_session, without_past
from dca_nodes.match.tracer import Tracer
from dca_nodes.messages import Action, Flag, Intent, Kind, KnownFlag, Mate, Moved, Player, Proposal, Situation
from tests.browser_support import until_topic, without_webgl
from tests.console.test_browser import colours_in, press
from tests.console.test_intents import publish
from tests.console_support import line, patient, request
from tests.dca_support import wait_for

NAME = "Ada <b>L"
PLAYERS_TOPICS = {"role", "visit", "place", "frame"}


class Defender(cams.Agent):
    """Stands still, so that the test's people are in no danger."""

    @cams.on(Situation)
    def decide(self, seen: Situation) -> Proposal:
        return Proposal("guard", trigger=False, intent=Intent("defend"))


def defender(game, name, **body):
    society = without_past(in_game(patient("human"), game)).configure("body", name=name, **body)
    return society.with_agents({"human": f"{__file__}:Defender"})


@pytest.fixture(autouse=True)
def _patient_clients(monkeypatch):
    """So that a busy machine keeps nobody out."""
    for game in "openarena", "quake2":
        monkeypatch.setattr(f"dca_nodes.games.{game}.body.TIMEOUT", 240.0)


def topic(page, path):
    return page.evaluate(f"import('./link.js').then(({{ topics }}) => topics.{path})")


def use_every_control(page):
    press(page, "Take the controls")
    expect(page.locator("#visit")).to_be_hidden()
    me = topic(page, "frame.me")
    for key, weapon in ("3", "shotgun"), ("1", "machine gun"):  # This map gives everyone both.
        page.keyboard.press(key)
        expect(page.locator("#weapon")).to_have_text(weapon)
    for key, effect in [
        ("f", f"frame.me.shots[0] < {me['shots'][0]}"),
        ("PageUp", "frame.me.pitch > 5"),
        ("Space", "frame.me.velocity[2] > 0"),
        ("w", f"Math.hypot(...[0, 1].map((n) => frame.me.position[n] - {me['position']}[n])) > 20"),
    ]:
        page.keyboard.down(key)
        until_topic(page, "frame", effect)
        page.keyboard.up(key)


def test_a_person_joins_either_side_of_capture_the_flag_beside_the_bot(console, tabs, tmp_path):
    game = find_game("openarena")
    hosting = Hosting(players=2, mode=Mode.CTF, password="sesame")
    played = game.read_map("oa_ctf4ish")
    with game.host(played, hosting) as session, Match(session) as match:

        def sides():
            """By the server's own log."""
            return {it.name: it.team for it in list(session.server.log.players.values())}

        tracer = Tracer(game, played)
        saver = match.enter_context(GameSaver(tmp_path, game, "defender", match, None))
        bot = match.seat(defender(game, "Bot", team="red"), tracer, saver, processes=True, lossless=False)
        match.join()
        match.play(lambda: match.seconds > 0.5)
        organiser = tabs.open(console.address)
        expect(organiser.locator("#sides li")).to_have_text(["red0at home", "blue0at home"])
        expect(organiser.locator("#overhead")).to_have_accessible_name(re.compile("defend: guard our base"))
        expect(organiser.locator("#legend")).to_contain_text("base")
        expect(organiser.locator("#legend")).not_to_contain_text("told")
        expect(organiser.locator("#legend")).to_contain_text("jump pad")
        wait_for(lambda: colours_in(organiser.locator("#camera")) > 100, "the first-person view")

        organiser.get_by_role("link", name="Play").click()
        press(organiser, "Invite a player")
        link = organiser.locator("#join-guests a").get_attribute("href")
        with line(link) as guest:
            assert "named BOT already" in refusal_to(guest, "BOT")
            assert "password" in refusal_to(guest, "Bea", password="wrong")
        organiser.locator("#join").get_by_label("Your name").fill(NAME)
        without_webgl(tabs)  # For the player's page, whose picture nobody looks at.
        with tabs.context.expect_page() as opened:
            press(organiser, "Join blue")
        page = opened.value
        organiser.get_by_role("link", name="Logs").click()  # Drawing takes time.
        page.on("pageerror", lambda error: tabs.faults.append(error.stack))
        expect(page.locator("#visit-heading")).to_have_text(f"{NAME}, you play for blue")
        wait_for(lambda: sides() == {"Bot": "red", NAME: "blue"}, "the server to have them on blue")
        expect(page.locator("#standings .ours")).to_have_text("blue0at home")
        assert [topic(page, name) for name in ("mind", "status", "sources", "mates")] == [None] * 4
        assert bot.live.client.ps().changes == 0
        match.step()

        with line(link) as guest:
            assert "is full" in refusal_to(guest, "Bea", "red")

        use_every_control(page)
        page.keyboard.press("Escape")
        press(page, "Join red")  # The server has no other place than the one that they leave.
        wait_for(lambda: sides() == {"Bot": "red", NAME: "red"}, "the server to have them on red")
        expect(page.locator("#team")).to_have_text("red")
        organiser.get_by_role("link", name="Watch").click()
        expect(organiser.locator("#mates li")).to_have_text([NAME])

        with cams.Recorder(bot.live.client, tmp_path / "match.mcap") as recorder:
            wait_for(lambda: recorder.record(0.2) and recorder.count > 100, "something to record")

        page.close()
        wait_for(lambda: sides() == {"Bot": "red"}, "the player to leave with their page")
        expect(organiser.locator("#mates li")).to_have_count(0)
        match.step()
    assert [it.name for it in read_result(tmp_path).players] == ["Bot", NAME]
    check_recording(organiser, tmp_path / "match.mcap")
    (trace,) = tracer.traces(Author("society", "defender"))
    (tmp_path / "trace.jsonl").write_bytes(trace.encode())
    check_trace(organiser, tmp_path / "trace.jsonl")
    check_marks(organiser)


def check_recording(page, file):
    page.locator("#file").set_input_files(file)
    until_topic(page, "timeline", "timeline.about.includes('recording')")
    page.locator("#slider").press("End")
    expect(page.locator("#sides li")).to_have_text([re.compile("^red0at home"), re.compile("^blue0")])
    expect(page.locator("#mates li")).to_have_text([NAME])
    expect(page.locator("#overhead")).to_have_accessible_name(re.compile("defend: guard our base"))


def check_trace(page, file):
    page.locator("#file").set_input_files(file)
    until_topic(page, "timeline", "timeline.period === 0.05 && timeline.about.includes('trace')")
    until_topic(page, "place", "place.title === 'oa_ctf4ish' && place.mesh")
    expect(page.locator("#sides li")).to_have_text(["red"])
    # Far from every platform there is only the sky below, which is no floor to be sent to.
    assert page.evaluate("""async () => {
        const { pointedAt } = await import("./game/scene.js");
        await new Promise(requestAnimationFrame);
        const { width, height } = document.getElementById("overhead").getBoundingClientRect();
        const at = (n) => pointedAt((width * (n % 10)) / 10, (height * n) / 100).place;
        const places = [...Array(100).keys()].map(at);
        return places.includes(null) && places.some(Boolean) && places.every((it) => !it || it[2] > 500);
    }""")


def check_marks(page):
    """States of the flags that a short match does not reach."""
    me = Player((0, 0, 24), id=0, name="Bot", team="red")
    board = Board((Member(1, "Mate", "red"), Member(2, "Foe", "blue")), {"red": 2, "blue": 1})
    ours, theirs = (
        Flag("red", (-900, 0, 24), "dropped"),
        Flag("blue", (900, 0, 24), "carried", (500, 0, 24), 1),
    )
    figures = [Object(2, Kind.PLAYER, "player", (0, 600, 24), seen=True, label="Foe", team="blue")]
    mind = Mind(
        Action(intent=Intent("escort")),
        mates=(Mate("Mate", 1, (500, 0, 24), 0, intent=Intent("attack")),),
        flags=(KnownFlag(Flag("red", ours.base, "dropped", (-300, 300, 24)), 0),),
    )
    frame = ScreenFrame(7, 0, 0.05, me, figures, (), flags=(ours, theirs), board=board)
    publish(page, place=None, timeline=None, frame=frame, mind=mind)
    expect(page.locator("#sides li")).to_have_text(["red2dropped", "blue1carried by Mate"])
    expect(page.locator("#overhead")).to_have_accessible_name(
        "The level from above. Mate: attack. red flag, dropped. blue flag, carried by Mate. "
        "escort: stay with Mate"
    )
    expect(page.locator("#legend li")).to_have_text(["in sight", "told", "base", "flag", "last known"])
    shapes = page.locator("#sides .side path").evaluate_all("all => all.map((it) => it.getAttribute('d'))")
    assert len(set(shapes)) == 2
    assert page.locator("#overhead").evaluate("""(canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height / 2 - 20);
        return data.some((red, at) => at % 4 === 0 && red < 110 && data[at + 2] > 240);
    }"""), "the enemy, alone in the north, is blue"

    skins = Board((Member(1, "Foe", "major"),))
    frame = ScreenFrame(9, 0, 0.1, Player((0, 0, 24), team="grunt"), [], (), board=skins)
    publish(page, frame=frame, mind=None, duel_scores={"grunt": 3, "major": 5})
    expect(page.locator("#sides li")).to_have_text(["grunt3", "major5"])

    publish(page, frame=ScreenFrame(8, 0, 0.1, Player((0, 0, 24), team="co-op"), [], ()), mind=None)
    expect(page.locator("#sides li, #mates li, #legend li")).to_have_count(0)


def refusal_to(page, name, side="", **more):
    page.until("visit")
    page.say("leave")
    page.until("visit", lambda visit: not visit["note"])
    page.say("join", name=name, side=side, **more)
    return page.until("visit", lambda visit: visit["note"])["note"]


def join(page, name, side=""):
    page.say("join", name=name, side=side)
    page.until("visit", lambda visit: visit["step"] == "playing" and visit["side"] == side)
    return page.until("frame", lambda frame: frame and frame["me"]["name"] == name)


@contextlib.contextmanager
def duel_of_teams(folder, monkeypatch):
    """Two on grunt and one on major, in real time. Gives the server's session, and then writes the scores."""
    game, sessions, is_over = find_game("quake2"), [], threading.Event()
    host = game.host

    @contextlib.contextmanager
    def noting_host(*terms):
        with host(*terms) as session:
            sessions.append(session)
            yield session

    monkeypatch.setattr(game, "host", noting_host)
    societies, lineup = [defender(game, "Bot")] * 3, [Place(0, 0), Place(0, 1), Place(1, 2)]
    duel = Duel(game, societies, game.read_map("courtyard"), real_time=True, mode=Mode.TEAMS, lineup=lineup)
    with ThreadPoolExecutor() as pool:
        results = pool.submit(run_duel, duel, lambda _: not is_over.is_set())
        try:
            yield wait_for(lambda: sessions or (results.done() and results.result()), "the server")[0]
        finally:
            is_over.set()
    assert results.result().failure is None
    write_results(results.result(), folder, curves=False)


def test_a_guest_joins_a_quake_ii_duel_is_named_and_leaves_when_the_console_stops(tmp_path, monkeypatch):
    monkeypatch.setattr(entrance, "MAX_GUESTS", 1)
    with duel_of_teams(tmp_path, monkeypatch) as session:
        wait_for(lambda: len(cams.running_societies()) == 3, "the societies")
        with contextlib.ExitStack() as pages, Console(port=0, out=tmp_path) as console:
            organiser = pages.enter_context(line(console.address, "source=live/human"))
            offer = organiser.until("joining", lambda it: not it["refusal"])
            assert offer["own"]["sides"] == ["grunt", "major"]
            organiser.until(
                "mates", lambda mates: [(it["name"], it["doing"]) for it in mates] == [("2-human", "defend")]
            )
            assert organiser.until("duel_scores").keys() == {"grunt", "major"}
            assert {it.laddr.ip for it in psutil.Process(session.server.pid).net_connections()} == {
                "127.0.0.1"
            }

            link = json.loads(request(console.address, "societies/human/guests", {})[1])["result"]
            assert "which is the limit" in request(console.address, "societies/human/guests", {})[1]
            assert request(link, "societies/human/guests", {})[0] == 403
            guest = pages.enter_context(line(link))
            assert "begin it with a letter" in refusal_to(guest, "1-full")
            assert refusal_to(guest, 'a";quit').startswith("a Quake II player name is at most 15 ASCII")
            assert "choose grunt or major" in refusal_to(guest, "Bea", "red")

            assert join(guest, "Bea", "major")["me"]["team"] == "major"
            assert "male/major" in session.server.command("dumpuser Bea")
            assert guest.topics.keys() == PLAYERS_TOPICS
            organiser.until(
                "joining", lambda it: it["guests"] and it["guests"][0]["visit"]["step"] == "playing"
            )
            client = cams.connect("human")
            wait_for(lambda: posted(client, Standing).scores.visitors, "the duel to notice")
            change = {"do": "priority", "node": "action", "priority": 3}
            assert request(console.address, "societies/human", change)[0] == 200
            wait_for(lambda: posted(client, Standing).scores.changed, "the duel to notice the steering")
        wait_for(lambda: session.admitted() == 3, "the guest to leave the server")
    assert read_scores(tmp_path).visitors == ["Bea"]
    assert read_scores(tmp_path).changed == ["1-human"]


def test_nobody_joins_a_study(console):
    game, words = find_game("quake2"), "a BotPrize game, and its result is kept"
    with game.host(game.read_map("courtyard"), Hosting(players=3)) as session, Match(session) as match:
        match.seat(defender(game, "One"), processes=True, lossless=False, purpose="a BotPrize game")
        with line(console.address, "source=live/human") as organiser:
            organiser.until("joining", lambda it: words in it["refusal"])
            assert words in request(console.address, "societies/human/guests", {})[1]
            with line(organiser.topics["own_link"]) as own:
                assert words in refusal_to(own, "Ada")
        assert session.admitted() <= 1


@pytest.mark.parametrize(
    ("session", "places", "words"),
    [
        (Session("127.0.0.1:1", lockstep=True), 3, "runs in lockstep"),
        (Session("127.0.0.1:1"), 1, "for one player"),
        (Session(), 3, "a server of its own"),
    ],
)
def test_why_else_a_match_is_closed(session, places, words):
    game = find_game("quake2")
    roles = Roles(on_session(defender(game, "One"), session, True, ()), {"body": {cams.id_of(Moved)}}, {})
    with pytest.raises(BadInput, match=words):
        venue_of("", roles, game, Shown(Player((0, 0, 0)), Board(places=places)))
