"""Timers and deadlines in simulated time."""

import math
from collections.abc import Iterator

import pytest

import cams
from tests.cams.agents import Action, Chooser, Counter, Endless, Frame, Knock, Proposal
from tests.cams.support import node


class Metronome(cams.Agent):
    class Config(cams.Config):
        hertz: float = 10.0

    outputs = (Frame,)
    opens_ticks = True
    number = 0

    @cams.every(rate="hertz")
    def beat(self) -> None:
        self.number += 1
        self.open_tick(Frame(self.number))


class Stamper(cams.Agent):
    class Config(cams.Config):
        period: float = 0.25

    @cams.every("period")
    def stamp(self) -> Knock:
        return Knock(round(1000 * self.now()))


class Improver(cams.Agent):
    is_cut_off = False

    @cams.on(Frame)
    def decide(self, frame: Frame) -> Iterator[Proposal]:
        try:
            for depth in range(1, 10):
                yield Proposal(frame.number, f"depth {depth}")
        except GeneratorExit:
            self.is_cut_off = True


class Spinner(cams.Agent):
    @cams.on(Frame)
    def decide(self, frame: Frame) -> Proposal:
        while self.remaining() > 0.01:
            pass
        return Proposal(frame.number)


def society(**deciders):
    nodes = {"world": Metronome, **deciders, "action": Chooser}
    return cams.Society.of(nodes, [f"world -> {', '.join(deciders)} -> action"], budget=0.08)


def next_action(live, tap):
    [seen] = tap.receive(1.0)
    return round(live.now, 6), seen.message.number, seen.message.text


@pytest.mark.parametrize(("period", "count"), [(0.25, 4), (0.1, 10), (3, 0)])
def test_a_timer_fires_at_the_period_of_its_setting_and_at_the_very_end_too(period, count):
    with cams.SimulatedRunner(cams.Society.of({"a": node(Stamper, period=period)})) as live:
        tap = live.tap({"a": [Knock]})
        live.advance(1.0)
        assert [it.message.number for it in tap.receive()] == [
            round(1000 * period * (n + 1)) for n in range(count)
        ]
        assert live.now == 1.0


def test_a_timer_that_outlasts_its_period_makes_up_for_no_beats():
    with cams.SimulatedRunner(cams.Society.of({"a": Stamper}), {"a": 0.6}) as live:
        tap = live.tap({"a": [Knock]})
        live.advance(2.1)
        assert [it.message.number for it in tap.receive()] == [250, 850, 1450]


def test_a_late_answer_is_counted_and_the_gatherer_falls_back_at_the_deadline():
    built = society(quick=node(Counter, text="quick"), wise=node(Counter, 5, text="wise"))
    with cams.SimulatedRunner(built.with_node("wise", deadline=0.05), {"wise": 0.03, "quick": 0.03}) as live:
        tap = live.tap({"action": [Action]})
        assert next_action(live, tap) == (0.13, 1, "wise")
        live.charge("wise", 0.06)
        assert next_action(live, tap) == (0.25, 2, "quick")
        live.charge("wise", 0)
        assert next_action(live, tap) == (0.33, 3, "wise")
        assert (live.counts("wise").late, live.counts("action").stale) == (1, 1)
        assert live.lateness() == cams.Lateness(3, 1, pytest.approx(0.06), {"wise": 1})


def test_a_node_that_is_busy_for_several_ticks_skips_to_the_newest():
    with cams.SimulatedRunner(society(slow=Counter), {"slow": 0.25}) as live:
        tap = live.tap({"slow": [Proposal]})
        live.advance(0.9)
        assert [each.message.number for each in tap.receive()] == [1, 3, 6]
        assert live.counts("action").missed == 8
        assert (live.lateness().late, live.lateness().nodes) == (8, {"slow": 8})


def test_an_anytime_generator_is_cut_off_and_its_last_answer_in_time_counts():
    with cams.SimulatedRunner(society(improver=Improver), {"improver": 0.03}) as live:
        assert next_action(live, live.tap({"action": [Action]})) == (0.18, 1, "depth 2")
        live.advance(0.015)
        assert live.agent("improver").is_cut_off
        assert live.counts("improver").late == live.lateness().late == 0


def test_handlers_that_use_all_their_time_end_without_a_cost():
    with cams.SimulatedRunner(society(spinner=Spinner)) as live:
        assert next_action(live, live.tap({"action": [Action]}))[0] == pytest.approx(0.17, abs=0.001)
    with cams.SimulatedRunner(society(endless=Endless).with_node("endless", deadline=0.001)) as live:
        assert next_action(live, live.tap({"action": [Action]}))[0] == pytest.approx(0.101)


def test_an_injected_message_is_handled_at_once_and_its_answer_leaves_when_paid_for():
    with cams.SimulatedRunner(cams.Society.of({"a": Counter}), {"a": 2}) as live:
        tap = live.tap({"a": [Proposal]})
        live.inject("a", Frame(1))
        assert (tap.receive(1.5), live.now) == ([], 1.5)
        assert (len(tap.receive(60)), live.now) == (1, 2.0)
        with pytest.raises(cams.SocietyError, match="for ever"):
            tap.receive(math.inf)


def test_mistakes_are_named():
    class Misspelt(Stamper):
        @cams.every(rate="perod")
        def other(self) -> None: ...

    class Thinker(cams.Agent):
        @cams.think(Frame)
        def ponder(self, frame) -> None: ...

    with pytest.raises(cams.SocietyError, match="did you mean 'period'"):
        cams.Society.of({"a": Misspelt})
    for hertz in (0, -1, math.inf, math.nan):
        with pytest.raises(cams.SocietyError, match=r"nodes.a.config.hertz: .* will not do for a timer"):
            cams.Society.of({"a": node(Metronome, hertz=hertz)})
    with pytest.raises(ValueError, match="not both"):
        cams.every(1, rate=1)
    with pytest.raises(cams.SocietyError, match="unknown node"):
        cams.SimulatedRunner(society(a=Counter), {"b": 1})
    with pytest.raises(cams.SocietyError, match="zero seconds or more"):
        cams.SimulatedRunner(society(a=Counter), {"a": -1})
    with (
        pytest.raises(cams.SocietyError, match="simulated time"),
        cams.SimulatedRunner(cams.Society.of({"a": Thinker})),
    ):
        pass
