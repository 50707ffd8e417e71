"""A new agent that fails in its first calls, and links that a new agent leaves idle."""

import pytest

import cams
from cams._society.file import to_toml
from tests.cams.agents import Action, Counter, Faulty, Frame, Proposal, Terrain
from tests.cams.support import command, is_unbroken, is_whole, knocks, next_action, society, until

FREE = {"period": 0.02}
BROKEN = {
    "counter": "class Counter(agents.Counter):\n    def decide(self, frame) -> agents.Proposal: 1 / 0",
    "relay": "class Relay(agents.Relay):\n    def relay(self, it) -> agents.Frame | agents.Knock: 1 / 0",
    "action": "class Chooser(agents.Chooser):\n    def choose(self, answers) -> agents.Action: 1 / 0",
    "world": "class World(agents.World):\n    def act(self, action) -> None: 1 / 0",
}


def test_an_agent_that_raises_in_a_handler_leaves_the_old_one_playing_with_its_state(tmp_path):
    with cams.launch(society(budget=1.0, world=FREE), strict=True) as live:
        client, pids = live.client, [each.pid for each in live.client.ps().nodes]
        for name, code in BROKEN.items():
            file = tmp_path / f"{name}.py"
            file.write_text(f"from tests.cams import agents\n{code}\n")
            swapped = command("swap", name, f"{file}:{code.split()[1].partition('(')[0]}")
            assert swapped.returncode == 1
            assert f"{name} failed in its first ticks: Traceback" in swapped.stderr
            assert f'{name}.py", line 3' in swapped.stderr
            assert swapped.stderr.endswith(f"ZeroDivisionError: division by zero\n{name} is as it was\n")
            acted = next_action(live, lambda action: action.by)
            assert next_action(live, lambda action, acted=acted: action.by and action.number > acted.number)
            if name != "world":  # Its successor knocked too.
                assert is_unbroken([0, *knocks(client)])
        until(lambda: is_whole(client))
        assert [(each.pid, each.restarts) for each in client.ps().nodes] == [(pid, 0) for pid in pids]
        assert client.society().nodes == live.society.nodes


def test_an_added_agent_that_raises_is_taken_out_again_and_a_restart_into_broken_code_fails(tmp_path):
    trigger, links = tmp_path / "crash", ("relay -> faulty -> action",)
    with cams.launch(society(budget=1.0, world=FREE)) as live:
        with pytest.raises(cams.CamsError, match=r"(?s)faulty .*fault in decide"):
            live.client.add("faulty", Faulty, links=links)
        assert live.client.society().nodes == live.society.nodes
        live.client.add("faulty", Faulty, links=links, config={"trigger": str(trigger)})
        trigger.touch()
        until(lambda: live.client.ps().node("faulty").state == "failed")
        with pytest.raises(cams.CamsError, match="fault in decide"):
            live.client.restart("faulty")


class Unsaveable(Counter):
    def save(self):
        return object()


def test_an_agent_that_cannot_save_fails_verification():
    with cams.launch(society(world=FREE)) as live, pytest.raises(cams.CamsError, match="must return plain"):
        live.client.swap("counter", Unsaveable)


class Surveyor(cams.Agent):
    outputs = (Terrain,)

    def start(self):
        self.emit(Terrain("surveyed"))


class Blind(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Proposal:
        return Proposal(frame.number, "blind")


def surveyed():
    nodes = society(world=FREE).without("relay").nodes | {"surveyor": Surveyor}
    return cams.Society.of(nodes, ["world, surveyor -> counter -> action -> world"], budget=30)


def test_a_link_idles_while_the_new_agent_has_no_use_for_it_and_carries_again_after_the_swap_back(tmp_path):
    with cams.launch(surveyed()) as live:
        client = live.client
        client.swap("counter", Blind)
        assert next_action(live, lambda action: action.text == "blind") != Action(0)
        assert [(it.sender, it.up) for it in client.ps().links if it.idle] == [("surveyor", True)]
        assert "link surveyor -> counter is idle" in command("ps").stdout
        (tmp_path / "shown.toml").write_text(to_toml(client.society()))
        assert cams.load_society(tmp_path / "shown.toml").idle == (("surveyor", "counter"),)
        client.swap("counter", Counter)
        assert (client.society().links, client.society().idle) == (live.society.links, ())
        assert not any(link.idle for link in client.ps().links)
        assert next_action(live, lambda action: action.text == "count")


def test_a_copy_with_another_agent_may_have_idle_links_but_no_node_that_is_cut_off():
    assert surveyed().with_agent("counter", Blind).without("surveyor").checked().idle == ()
    with pytest.raises(cams.SocietyError, match="no type in common"):
        surveyed().with_agent("counter", Surveyor)
