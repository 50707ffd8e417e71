"""A message that comes the long way round is not handled before its cause."""

import math
import time

import pytest

import cams
from cams._node.causal_order import CausalOrder
from cams._society.checks import check
from cams._society.wiring import Inlet, wire
from cams._wire.outlet import Outlet
from cams._wire.packets import ENDED, UNANSWERED
from tests.cams.agents import Acted, Action, Chooser, Counter, Frame, Relay, World
from tests.cams.support import PATIENT, collect, node
from tests.cams.test_core import BUDGET, Bench


class Effector(cams.Agent):
    frame = 0

    @cams.on(Frame)
    def see(self, frame: Frame) -> None:
        self.frame = frame.number

    @cams.on(Action)
    def act(self, action: Action) -> Action:
        return Action(action.number, text=f"with frame {self.frame}")


class Interrupted(Relay):
    """Loses the processor just before each send to the effector. Only for a process of its own."""

    def start(self):
        def post_late(outlet, reader, *packet):
            time.sleep(0.05 if reader.node == "effector" else 0)
            post(outlet, reader, *packet)

        post, Outlet._post = Outlet._post, post_late


class Hasty(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Action:
        return Action(frame.number)


class Sparing(Relay):
    """Tells the effector of even frames only."""

    @cams.on(Frame)
    def relay(self, frame: Frame) -> Frame | Action:
        self.emit(Action(frame.number))
        return None if frame.number % 2 else frame


class Repeater(cams.Agent):
    @cams.on(Action)
    def repeat(self, action: Action) -> Action:
        return action


def texts(nodes, *links):
    nodes |= {"world": node(World, lockstep=True), "effector": Effector}
    with cams.launch(cams.Society.of(nodes, links, budget=10 * PATIENT), paused=True) as live:
        tap = live.tap({"world": [Acted]})
        live.resume()
        return [each.message.action.text for each in collect(tap, lambda seen: len(seen) >= 4)[:4]]


@pytest.mark.parametrize(
    ("deciders", "way"),
    [({"counter": Counter, "action": Chooser}, "counter -> action"), ({"hasty": Hasty}, "hasty")],
)
def test_an_action_that_overtakes_its_frame_waits_for_it(deciders, way):
    links = f"world -> relay -> {way} -> effector -> world", "relay -> effector"
    assert texts({"relay": Interrupted, **deciders}, *links) == [f"with frame {n}" for n in (1, 2, 3, 4)]


def test_a_cause_that_has_nothing_to_say_in_a_tick_holds_nothing_up():
    links = "world -> relay -> repeater -> effector -> world", "relay -[Frame]-> effector"
    assert texts({"relay": Sparing, "repeater": Repeater}, *links) == [
        f"with frame {n}" for n in (0, 2, 2, 4)
    ]


def test_a_sender_follows_only_those_that_every_tick_must_pass():
    def follows(*links):
        nodes = {"w": World, "a": Relay, "b": Relay, "c": Relay, "d": Relay}
        built = cams.Society.of(nodes, links)
        wirings = wire(built, check(built)).items()
        return {
            (it.sender, name): it.follows for name, wiring in wirings for it in wiring.inlets if it.follows
        }

    assert follows("w -> a -> b -> c -> d", "a -> d") == {("c", "d"): ("a",)}
    assert follows("w -> a -> b -> d", "w, a -> d") == {("a", "d"): ("w",), ("b", "d"): ("w", "a")}
    assert follows("w -> a, b -> d") == {}
    assert ("b", "d") not in follows("w -> a -> b -> d", "a -> d", "w -> b")  # b may answer w before a does.


def ordered(deadline=BUDGET):
    inlets = Inlet("relay", ()), Inlet("action", (), deadline=deadline, follows=("relay",))
    bench = Bench(Effector, *inlets)
    bench.core.order = CausalOrder(bench.core.progress)
    bench.core.order.rewire(bench.core.wiring, frozenset())
    bench.give("relay", 1, Frame(1), ended=False)
    return bench


@pytest.fixture
def bench():
    bench = ordered()
    bench.give("action", 2, Action(2), elapsed=BUDGET / 2)
    assert not bench.sent
    assert not bench.core.is_between_ticks
    return bench


def test_the_wait_ends_with_the_first_word_of_the_cause(bench):
    bench.give("relay", 2, Frame(2), ended=False)
    assert bench.sent == [Action(2, text="with frame 2")]
    assert bench.core.due_at() == math.inf


def test_the_wait_ends_at_the_deadline_and_the_node_is_not_blamed_for_it(bench):
    assert bench.core.due_at() == pytest.approx(bench.now + BUDGET / 2)
    bench.wait(BUDGET)
    assert bench.sent == [Action(2, text="with frame 1")]
    assert bench.core.counts.late == 0


def test_the_wait_ends_when_the_cause_dies(bench):
    bench.core.order.rewire(bench.core.wiring, frozenset({"relay"}))
    bench.wait(0)
    assert bench.sent == [Action(2, text="with frame 1")]


def test_a_newer_action_waits_for_its_own_frame_but_only_until_the_first_deadline(bench):
    bench.give("action", 3, Action(3))
    bench.give("relay", 2, Frame(2))
    assert bench.core.due_at() == pytest.approx(bench.now + BUDGET / 2)
    bench.give("relay", 3, Frame(3))
    assert bench.sent == [Action(3, text="with frame 3")]


@pytest.mark.parametrize(("flags", "deadline"), [(ENDED | UNANSWERED, BUDGET), (ENDED, BUDGET / 4)])
def test_what_a_gatherer_sends_once_it_has_given_up_does_not_wait(flags, deadline):
    bench = ordered(deadline=deadline)
    bench.give("action", 2, Action(2), ended=flags, elapsed=BUDGET / 2)
    assert bench.sent == [Action(2, text="with frame 1")]


def test_a_cause_that_joins_in_mid_play_is_awaited_only_once_it_has_been_heard():
    bench = ordered()
    for absent in {"relay"}, set():
        bench.core.order.rewire(bench.core.wiring, frozenset(absent))
    bench.give("action", 2, Action(2))
    bench.give("relay", 3, Frame(3))
    bench.give("action", 4, Action(4))
    assert bench.sent == [Action(2, text="with frame 1")]
