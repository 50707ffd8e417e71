"""Links that carry some types only, and what a handler learns of a message's origin."""

import json
import sys
import time

import pytest

import cams
from cams._society.file import to_toml
from tests.cams.agents import Counter, Frame, Knock, Proposal, Relay, Terrain, World
from tests.cams.support import code_blocks, collect, node, society, until


class KeyFrame(Frame):
    pass


class Heard(cams.Event):
    kind: str
    sender: str
    sent_at: float
    now: float


class Sensor(cams.Agent):
    @cams.every(0.01)
    def sense(self) -> list[Frame | KeyFrame | Knock]:
        return [Frame(1), KeyFrame(2), Knock(3)]


class Listener(cams.Agent):
    @cams.on(Frame, Knock)
    def listen(self, message) -> Heard:
        return Heard(type(message).__name__, self.sender(), self.sent_at(), self.now())


class Needy(Listener):
    @cams.on(Terrain, needed=True)
    def survey(self, terrain) -> None: ...


def sensors(*links):
    return cams.Society.of({"left": Sensor, "right": Sensor, "ear": Listener}, links)


def heard(live):
    tap = live.tap({"ear": [Heard]})
    seen = collect(
        tap, lambda seen: min(sum(it.message.sender == name for it in seen) for name in ("left", "right")) > 6
    )
    tap.close()
    return {(each.message.sender, each.message.kind) for each in seen}


@pytest.mark.parametrize("run", [cams.Runner, cams.launch])
def test_a_link_carries_only_the_types_in_its_arrow_and_their_subclasses(run):
    with run(sensors("left -[Frame]-> ear", "right -[KeyFrame, Knock]-> ear")) as live:
        assert heard(live) == {
            ("left", "Frame"),
            ("left", "KeyFrame"),
            ("right", "KeyFrame"),
            ("right", "Knock"),
        }


def test_a_filter_is_changed_live_and_shown(call):
    with cams.launch(sensors("left, right -[Knock]-> ear")) as live:
        call("link", "left", "ear", "KeyFrame")
        assert heard(live) == {("left", "KeyFrame"), ("right", "Knock")}
        assert "did you mean 'Knock'" in call("link", "left", "ear", "Frame", "knock", code=2)
        assert "left -> ear carries only KeyFrame" in call("ps")
        live.client.link("right", "ear")
        links = json.loads(call("ps", "--json"))["links"]
        assert [(it["only"], len(it["types"])) for it in links] == [(["KeyFrame"], 1), ([], 3)]
        assert '"left -[KeyFrame]-> ear"' in call("show")
        live.client.unlink("left", "ear")
        assert live.client.society().filters == ()


class Reader(cams.Agent):
    @cams.on(Proposal, Knock)
    def read(self, message) -> None:
        self.status = "has read"


def test_a_filter_holds_for_a_program_that_sends_more_than_it_is_asked_for(tmp_path):
    (tmp_path / "doubler.py").write_text(code_blocks("wire-protocol.md", "python")[0])
    command = (sys.executable, str(tmp_path / "doubler.py"))
    program = cams.Node(command=command, inputs=("Frame",), outputs=("Proposal", "Knock"))
    nodes = {"world": node(World, period=0.01), "doubler": program, "all": Reader, "some": Reader}
    links = ["world -> doubler -> all", "doubler -[Knock]-> some"]
    with cams.launch(cams.Society.of(nodes, links)) as live:
        until(lambda: live.client.ps().node("all").status)
        live.client.pause("some")  # It reports anew.
        assert not live.client.ps().node("some").status


def test_a_message_that_waited_tells_when_it_was_sent_also_after_a_swap():
    with cams.launch(sensors("left -[Knock]-> ear").paused(["ear"], True)) as live:
        until(lambda: live.client.ps().node("left").sent)
        waiting_since = time.time()
        live.client.swap("ear")
        tap = live.tap({"ear": [Heard]})
        live.client.resume("ear")
        first = collect(tap, bool)[0].message
        assert first.sender == "left"
        assert waiting_since - 60 < first.sent_at < waiting_since < first.now


def test_in_simulated_time_a_message_is_sent_when_its_cost_is_paid():
    with cams.SimulatedRunner(sensors("left -[Knock]-> ear"), {"left": 0.002, "ear": 0.015}) as live:
        tap = live.tap({"ear": [Heard]})
        live.advance(0.045)
        times = [(round(it.message.sent_at, 6), round(it.message.now, 6)) for it in tap.receive()]
        assert times == [(0.012, 0.012), (0.022, 0.027)]


def test_ticks_end_along_a_filtered_link():
    built = society(world={"lockstep": True, "frames": 3}).linked(["relay -[Frame]-> counter"])
    with cams.Runner(built) as live:
        while live.running:
            live.step(1)
        assert (live.agent("counter").knocks, live.counts("action").missed) == ([], 0)


def test_filters_survive_a_file_and_links_stay_pairs(tmp_path):
    built = sensors("left-[Frame]->ear", "left -[ Knock ]-> ear", "right -[Knock]-> ear", "right → ear")
    assert built.links == (("left", "ear"), ("right", "ear"))
    assert built.filters == (("left", "ear", ("Frame", "Knock")),)
    (tmp_path / "a.toml").write_text(to_toml(built))
    assert cams.load_society(tmp_path / "a.toml").filters == built.filters


@pytest.mark.parametrize(
    "link", ["left -[]-> ear", "left -[Frame-> ear", "left [Frame] -> ear", "left -[Frame,]-> ear"]
)
def test_a_malformed_arrow_is_refused_with_the_right_form(link):
    with pytest.raises(cams.SocietyError, match=r"a -\[Type\]-> b"):
        sensors(link)


def test_check_names_the_filter_that_keeps_a_needed_type_out(tmp_path, call):
    built = cams.Society.of({"relay": Relay, "ear": node(Needy), "c": Counter}, ["relay -[Frame]-> ear"])
    (tmp_path / "a.toml").write_text(to_toml(built))
    assert "add Terrain to the types of the link relay -> ear" in call("check", tmp_path / "a.toml", code=2)
