import socket

import pytest

import cams
from tests.cams.agents import Abstainer, Acted, Counter, Endless, Faulty, Frame, Knock, Proposal, Terrain
from tests.cams.support import collect, node, society


def play(live, frames):
    tap = live.tap({"world": [Acted]})
    if isinstance(live, cams.Launched):
        live.resume()
    return [(each.tick, each.message.action) for each in collect(tap, lambda seen: len(seen) >= frames)]


def test_both_runners_give_the_same_actions():
    built = society(
        world={"lockstep": True, "frames": 200},
        low=Counter,
        high=node(Counter, 5, text="high"),
        mute=Abstainer,
    )
    with cams.Runner(built) as live:
        in_process = play(live, 200)
        assert not live.running
    with cams.launch(built, paused=True) as live:
        assert play(live, 200) == in_process
        assert live.wait(60)
    assert {(action.by, action.text) for _, action in in_process} == {(("high", "low"), "high")}


def test_an_endless_anytime_decider_ends_at_the_same_answer_every_time():
    def depths():
        with cams.Runner(society(world={"lockstep": True, "frames": 1}, endless=Endless)) as live:
            return [int(action.text) for _, action in play(live, 1)]

    assert depths() == depths() > [100]


def test_a_tap_begins_with_retained_messages_and_a_lossy_one_keeps_only_events_and_the_newest_state():
    with cams.Runner(society(world={"lockstep": True, "frames": 3})) as live:
        live.step()
        tap = live.tap({"relay": [Terrain, Frame, Knock]}, lossless=False)
        while live.running:
            live.step(1)
        assert [each.message for each in tap.receive()] == [
            Terrain("meadow"),
            Knock(1),
            Knock(2),
            Frame(3),
            Knock(3),
        ]


def test_a_watched_socket_drives_an_agent():
    ours, theirs = socket.socketpair()

    class Listener(cams.Agent):
        outputs = (Knock,)

        def start(self):
            self.watch(theirs, self.read)

        def read(self):
            self.emit(Knock(theirs.recv(1)[0]))
            self.unwatch(theirs)

    with ours, theirs, cams.Runner(cams.Society.of({"ear": Listener})) as live:
        tap = live.tap({"ear": [Knock]})
        ours.send(b"\7\10")
        assert tap.receive(10) == [cams.Seen("ear", None, Knock(7))]
        assert tap.receive() == []


def test_kept_state_reaches_the_next_run_unless_an_agent_failed():
    kept = cams.Society.of({"counter": Counter, "faulty": Faulty}).with_node("counter", keep=True)
    with cams.Runner(kept) as live:
        live.inject("counter", Knock(1))
    with pytest.raises(ZeroDivisionError), cams.Runner(kept) as live:
        live.inject("counter", Knock(2))
        live.inject("faulty", Frame(1))
    with cams.Runner(kept) as live:
        assert live.agent("counter").knocks == [1]
    with cams.Runner(kept.with_node("counter", keep=False)) as live:
        assert live.agent("counter").knocks == []
    assert cams.saved_state("society", "counter").state["knocks"] == [1]


def test_a_lone_agent_can_be_called_directly():
    assert Counter.create(Counter.Config(text="hello")).decide(Frame(3)) == Proposal(3, "hello")
