"""Inputs that an agent cannot do without."""

import pytest
from msgspec.structs import replace

import cams
from cams._society.file import to_toml
from dca_nodes import messages
from tests.cams.agents import Counter, Frame, Knock, Proposal, Terrain, World
from tests.cams.support import command, next_action, node, society, until

MISSING = 'walker needs Terrain, which no link brings it; add the link "world -> walker"'


class Walker(Counter):
    @cams.on(Terrain, needed=True)
    def survey(self, terrain: Terrain) -> None:
        self.status = terrain.name


class Framer(cams.Agent):
    @cams.on(Frame)
    def relay(self, frame: Frame) -> Frame:
        return frame


class Knocker(cams.Agent):
    outputs = (Knock,)


class LoudKnock(Knock): ...


class Listener(cams.Agent):
    @cams.on(LoudKnock, needed=True)
    def hear(self, knock: LoudKnock) -> None: ...

    @cams.on(Knock)
    def ignore(self, knock: Knock) -> None: ...


class Teller(cams.Agent):
    @cams.gather(Proposal, needed=True)
    def count(self, answers: list[cams.Answer[Proposal]]) -> None: ...


class Recaller(cams.Agent):
    @cams.on(messages.Situation, needed=True)
    def see(self, seen: messages.Situation) -> None: ...


def unsurveyed():
    return society(world={"period": 0.02}, walker=Walker).with_agent("relay", Framer)


@pytest.fixture
def check(call, tmp_path):
    def check(built, code):
        (tmp_path / "my.toml").write_text(to_toml(built))
        return call("check", tmp_path / "my.toml", code=code)

    return check


def test_check_names_the_node_the_type_and_the_link_to_add(check):
    assert check(unsurveyed(), 2).endswith(f"my.toml: {MISSING}\n")
    mended = replace(unsurveyed(), links=(*unsurveyed().links, ("world", "walker")))
    assert "world -> walker: Frame, Knock, Terrain" in check(mended, 0)


def test_check_names_an_installed_agent_if_no_node_sends_the_type(check):
    complaint = check(cams.Society.of({"recaller": Recaller}), 2)
    assert "add a node that sends it (agent memory), and link it to recaller" in complaint


def test_a_gatherer_can_need_answers(check):
    built = cams.Society.of({"world": World, "counter": Counter, "teller": Teller}, ["world -> counter"])
    assert 'teller needs Proposal, which no link brings it; add the link "counter -> teller"' in check(
        built, 2
    )


def test_a_sender_that_may_send_the_type_raises_no_alarm(check):
    program = cams.Node(command=("true",), outputs=("Frame",))
    assert "is sound" in check(cams.Society.of({"program": program, "w": Walker}, ["program -> w"]), 0)
    assert "is sound" in check(cams.Society.of({"base": Knocker, "ear": Listener}, ["base -> ear"]), 0)
    hosts = {"here": cams.Host("here.test", local=True), "far": cams.Host("far.test")}
    nodes = {"absent": cams.Node("absent:Surveyor", host="far"), "w": node(Walker)}
    assert "is sound" in check(cams.Society("far", nodes, (("absent", "w"),), hosts=hosts), 0)


def test_a_runner_warns_and_runs(caplog):
    with cams.Runner(unsurveyed()) as live:
        assert next_action(live).by == ("walker",)
    assert caplog.messages == [MISSING]


def test_a_launch_warns_and_runs_and_the_problem_follows_the_links(caplog):
    with cams.launch(unsurveyed(), strict=True) as live:
        client = live.client
        assert caplog.messages == [MISSING]
        assert client.ps().problems == (MISSING,)
        client.link("world", "walker")
        until(lambda: client.ps().node("walker").status == "meadow")
        assert client.ps().problems == ()
        client.unlink("world", "walker")
        assert client.ps().problems == (MISSING,)


def test_run_warns_once(tmp_path):
    (tmp_path / "my.toml").write_text(to_toml(unsurveyed()))
    ran = command("run", tmp_path / "my.toml", "--for", 0)
    assert (ran.returncode, ran.stderr.count(MISSING)) == (0, 1)
